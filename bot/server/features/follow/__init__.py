"""Keeping up with upstream: one pull request for each followed branch, and a digest of what else to take."""

from bot.server.features.feature import Feature
from bot.server.features.follow import digest, pulls
from bot.server.features.follow.not_needed import NOT_NEEDED, not_needed
from bot.threads.needs import Needs

FEATURE = Feature(
    "follow",
    commands={NOT_NEEDED: not_needed},
    needs=Needs({"contents": "write"}, ("push",)),
    opens_backports=lambda policy: policy.follow.issue,
    jobs=[pulls.JOB, digest.JOB],
)
