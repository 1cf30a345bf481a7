"""How a commit cites its origin. Other packages go through `Convention`, and spell no form themselves."""

from bot.config.policy import Policy
from bot.conventions.model import Convention
from bot.conventions.prefix import PrefixConvention
from bot.conventions.trailer import TrailerConvention

DEFAULT_CONVENTION: Convention = PrefixConvention()


def convention_of(policy: Policy) -> Convention:
    if policy.convention == "trailer":
        return TrailerConvention(policy.prefixes)
    return PrefixConvention(policy.prefixes, policy.upstream)
