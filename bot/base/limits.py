"""The most that is read. Each stands well above real use; docs/operations.md lists them."""

from bot.base.errors import BotError

YAML_BYTES = 1 << 20
# Counted with every alias written out.
YAML_VALUES = 50_000
YAML_DEPTH = 100
OWNERS_NAMES = 500_000
MESSAGE_BYTES = 1 << 20
RANGE_COMMITS = 200_000
# These two leave out upstream's own commits, which are only recognised.
OWN_COMMITS = 10_000
COMMIT_FILES = 50_000
# What `missing` looks at.
GAP_CHANGES = 5_000
# The records about one upstream, and the parts of one record.
ADVISORIES = 3_000
ADVISORY_POINTS = 2_000


class TooLarge(BotError):
    """The message names the limit. Trying again would not help."""
