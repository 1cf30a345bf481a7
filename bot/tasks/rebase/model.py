"""What was found out about each of the fork's commits, and what to do with it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from bot.changes import Origin
from bot.git.objects import Commit
from bot.git.patches import FileChange
from bot.git.run import EMPTY_TREE
from bot.project.conventions import DEFAULT_CONVENTION
from bot.project.conventions.model import Claim, Convention, Reading
from bot.project.deps.vendoring import is_hand_patch
from bot.tasks.validate.model import Judgement


class Action(StrEnum):
    KEEP = "keep"
    DROP = "drop"
    REVIEW = "review"


ActionBasis = Literal[
    "marked-drop",
    "empty",
    "undone",
    "undoes",
    "undoes-rebase",
    "same-content",
    "released",
    "twin",
    "passed",
    "carry",
    "unreleased",
    "unmerged",
    "other-repository",
    "no-prefix",
    "unsure-drop",
    "merge",
    "miscited",
    "closed",
    "reverted",
    "adapted",
    "patched-bump",
    "similar",
    "gone-again",
    "comes-back",
    "undone-for-now",
    "unpaired-revert",
    "unchecked",
]


@dataclass(frozen=True)
class Attempt:
    """The commit, applied to the target with the commits kept before it."""

    conflicts: tuple[str, ...] = ()
    # It changes nothing there.
    is_no_op: bool = False
    # Made without a full search for renames, because a clone lacks a file.
    rough: bool = False
    problem: str | None = None
    # The commit's own files in which it changes nothing there, without a conflict.
    idle: frozenset[str] = frozenset()

    @property
    def applies(self) -> bool:
        return not (self.conflicts or self.is_no_op or self.problem)


@dataclass
class CommitFacts:
    """Filled in step by step."""

    commit: Commit
    reading: Reading
    # What `check` makes of a pick.
    judgement: Judgement | None = None
    cites_other_repository: bool = False
    # The target has the cited pull request, in its history or in its files.
    released: bool = False
    # The target had the cited change, and has since taken some of it out again.
    repeats_history: bool = False
    # The target has every module that the commit raises, at that version or a later one.
    bump_covered: bool = False
    # A change in the target's history that is like this one.
    origin: Origin | None = None
    # Applying the commit where that change landed changes nothing.
    origin_is_twin: bool = False
    origin_reverted: bool = False
    undone_by: "CommitFacts | None" = None
    undoes: tuple[Commit, ...] = ()
    # The target has what this commit undoes, so dropping the revert would bring it back.
    undoes_targets: bool = False
    trial: Attempt = Attempt()
    # The target has all of the commit.
    is_in_target: bool = False
    # The vendored files that it patches while it raises their module, as far as a trusted copy shows.
    patched: tuple[str, ...] = ()
    # The merge of an earlier rebase, which this commit reverts.
    undoes_rebase: Commit | None = None
    files: tuple[FileChange, ...] = ()
    # It does nothing but raise modules, and the target has those versions or later ones.
    is_passed: bool = False
    is_empty: bool = False
    # The policy takes a commit without a prefix for the fork's own.
    may_lack_prefix: bool = False

    @property
    def claim(self) -> Claim | None:
        """What the subject claims, as written or as meant by a subject that is nearly right."""
        return self.reading.claim

    @property
    def patches_vendor(self) -> bool:
        return bool(self.patched) or is_hand_patch(self.files)

    @property
    def well_formed(self) -> bool:
        return self.reading.well_formed

    @property
    def marked_drop(self) -> bool:
        return bool(self.well_formed and self.claim and self.claim.kind == "drop" and not self.claim.revert)

    @property
    def problem(self) -> str | None:
        return self.trial.problem or (self.judgement.evidence.problem if self.judgement else None)


@dataclass(frozen=True)
class Item:
    facts: CommitFacts
    action: Action
    basis: ActionBasis
    # The conflicts at which `rebase` would stop. Until these are known, those of the trial stand for them.
    stops: tuple[str, ...] | None = None

    @property
    def commit(self) -> Commit:
        return self.facts.commit

    @property
    def conflicts(self) -> tuple[str, ...]:
        if self.action is Action.DROP:
            return ()
        return self.facts.trial.conflicts if self.stops is None else self.stops


@dataclass(frozen=True)
class Revision:
    # As it was typed.
    name: str
    sha: str

    def __str__(self) -> str:
        return self.sha[:10] if self.name == self.sha else self.name


@dataclass(frozen=True)
class Audit:
    branch: Revision
    onto: Revision
    items: tuple[Item, ...]
    # Commits of earlier rebases, which a `merge -s ours` left behind.
    superseded: int
    # Upstream's own commits that the branch has and the target lacks.
    upstream_only: int
    fork: str | None
    upstream: str | None
    server_url: str
    # Where to fetch the target from, if the clone lacks it.
    fetch_from: str | None
    made_at: float
    convention: Convention = DEFAULT_CONVENTION
    # The commit of upstream's whose files the branch has.
    base: str = EMPTY_TREE

    def count(self, action: Action) -> int:
        return sum(item.action is action for item in self.items)

    @property
    def problem(self) -> str | None:
        return next((item.facts.problem for item in self.items if item.basis == "unchecked"), None)
