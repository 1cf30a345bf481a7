"""How a commit cites its origin. Other packages go through `Convention`, and spell no form themselves."""

from bot.project.config.policy import Policy
from bot.project.conventions.model import Convention
from bot.project.conventions.prefix import PrefixConvention
from bot.project.conventions.trailer import TrailerConvention

DEFAULT_CONVENTION: Convention = PrefixConvention()


def convention_of(policy: Policy) -> Convention:
    if policy.convention == "trailer":
        return TrailerConvention(policy.prefixes, policy.pick_prefix or "")
    return PrefixConvention(policy.prefixes, policy.upstream)
