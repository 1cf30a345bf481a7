"""The security fixes that moving a branch to its target brings in."""

from bot.changes import Locator
from bot.git.objects import iter_commits
from bot.tasks.advisories.flaw_words import advisories_named_in
from bot.tasks.validate.advisories import Catalogue


def security_fixes(locator: Locator, catalogue: Catalogue | None, tip: str, target: str) -> list[str]:
    """The advisories that upstream's new commits name, or whose records name one of those commits."""
    commits = list(iter_commits(locator.bench.git, [target, f"^{tip}"]))
    named = {name for commit in commits for name in advisories_named_in(commit.message)}
    recorded = catalogue.fixed_by(None, {commit.sha for commit in commits}) if catalogue else []
    others = (name for name in named if not any(advisory.is_named(name) for advisory in recorded))
    return sorted({*others, *(advisory.usual_name for advisory in recorded)})
