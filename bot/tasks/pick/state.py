"""A pick or a rebase that is under way, as it is kept in the clone. It is saved before each move."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from bot.base.errors import BadArgument, BotError
from bot.base.locks import file_lock
from bot.git.objects import existing, read_commits, resolve
from bot.git.run import Git
from bot.tasks.pick.steps import Step

LEFT_OUT = "Left out, since they change nothing any more"

RunCommand = Literal["pick", "rebase"]
# `moving`, `applying` and `regenerating` are seen only after an interruption, when files may be half written.
Phase = Literal["ready", "moving", "applying", "stopped", "regenerating"]


@dataclass(frozen=True)
class PlannedStep:
    """Apply the clone's commit `sha`, with its author and this message."""

    sha: str
    message: str
    # Squash into the previous commit, and use this message.
    folds: bool = False
    # It edits vendored code by hand, so a conflict there is a conflict in source.
    patches_vendor: bool = False
    # In these files it only repeats what the branch has from upstream, so at a conflict the branch's file stays.
    yields: Sequence[str] = ()
    # Its whole change is in generated files, so nothing would be left of it to generate them from.
    is_all_generated: bool = False
    # It is the last commit of one of the changes that are picked.
    ends_change: bool = False

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def steps_to_apply(git: Git, planned: Sequence[PlannedStep]) -> list[Step]:
    shas = {step.sha for step in planned}
    if existing(git, shas) != shas:
        raise BadArgument(
            "git has pruned the commits that are still to be applied; give up with --abort, and start again",
            correct=("--continue", "--abort"),
        )
    commits = read_commits(git, shas)
    return [
        Step(
            commits[step.sha],
            step.message,
            folds=step.folds,
            patches_vendor=step.patches_vendor,
            yields=tuple(step.yields),
            is_all_generated=step.is_all_generated,
        )
        for step in planned
    ]


@dataclass
class End:
    """Where a rebase is going: git's merge, onto the target, of all that the fork keeps."""

    tree: str
    # The commit of upstream's that the old branch has.
    base: str
    # Paths whose content after the rebase cannot be predicted.
    unknown: list[str]
    # Paths that a commit which is left out touches too. Their end counts only once a step has conflicted there.
    approximate: list[str]
    # Paths that get their end from the last step that touches them: where one conflicted, and generated files that go.
    settled: list[str] = field(default_factory=list)


@dataclass
class RebaseDetails:
    # The old branch and the target, as they were typed and by their commits.
    old_name: str
    old: str
    onto: str
    target: str
    end: End | None = None
    # What `--continue` needs in order to find upstream and the policy again.
    upstream: str | None = None
    upstream_dir: str | None = None
    config: str | None = None
    convention: str | None = None
    generated: list[str] = field(default_factory=list)
    regenerate: str | None = None
    regenerated_subject: str = ""
    # The untracked files from before that command first ran.
    untracked: list[str] | None = None
    # The message for a last commit, with what only the old branch's merges changed.
    rest_message: str = ""
    # Generated files that conflicted, and were left as they stood.
    stale: list[str] = field(default_factory=list)
    # With `--open`: the branch that gets the pull request, and the remote to push to if it is not that branch's.
    opens_into: str | None = None
    remote: str | None = None


@dataclass
class PickDetails:
    generated: list[str] = field(default_factory=list)
    # Generated files that conflicted, and were left as they stood.
    stale: list[str] = field(default_factory=list)
    # The commands to run after each change, and those of them that the change just made still awaits.
    regenerate: str | None = None
    test: str | None = None
    due: list[str] = field(default_factory=list)
    # The commit that they last ran on.
    ran_on: str = ""
    # The untracked files from before the command to regenerate first ran.
    untracked: list[str] | None = None


@dataclass
class RunState:
    command: RunCommand
    # The branch that gets the commits; and where the person was before.
    branch: str | None
    came_from: str | None
    start: str
    # The commit on which the first of `steps` goes.
    head: str
    steps: list[PlannedStep]
    total: int = 0
    # Whether HEAD has been at `head`.
    has_begun: bool = False
    phase: Phase = "ready"
    # The paths that this phase writes, those of them that conflict, and trees with what it writes there.
    paths: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    ours: list[str] = field(default_factory=list)
    # The state that holds once HEAD has moved to its `head`.
    next: "RunState | None" = None
    # Whether `head` is the commit that the next step would fold into.
    may_fold: bool = False
    # Paths about which a person has decided, by a resolution, a commit or a skip.
    by_hand: list[str] = field(default_factory=list)
    # For the end: what happened, and to which commits.
    notes: dict[str, list[str]] = field(default_factory=dict)
    rebase: RebaseDetails | None = None
    # The policy's patterns for changelogs.
    note_patterns: list[str] = field(default_factory=list)
    pick: PickDetails = field(default_factory=PickDetails)
    version: int = 2

    def advance(self, count: int) -> None:
        """The first steps are done."""
        if any(step.ends_change for step in self.steps[:count]):
            self.pick.due = ["regenerate", "test"]
        self.steps = self.steps[count:]

    def note(self, heading: str, step: Step, detail: str = "") -> None:
        line = f"{step.commit.sha[:10]} {step.subject}{detail}" if self.rebase else f"{step.subject}{detail}"
        if line not in self.notes.setdefault(heading, []):
            self.notes[heading].append(line)

    def note_left_out(self, steps: Sequence[Step]) -> None:
        for step in steps:
            self.note(LEFT_OUT, step)


class StateFile:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._path = git.directory / "backport-bot-state.json"

    @contextmanager
    def locked(self) -> Iterator["StateFile"]:
        with ExitStack() as held:
            try:
                held.enter_context(file_lock(self._path.with_suffix(".lock"), wait=False))
            except BlockingIOError:
                raise BotError("another backport-bot is picking or rebasing in this clone; let it finish") from None
            yield self

    def load(self, command: RunCommand) -> RunState | None:
        """Earlier releases kept a file for each command, which is read until the state is next saved."""
        earlier = self._path.with_name(f"backport-bot-{command}.json")
        for path, read in ((earlier, _of_a_pick if command == "pick" else _of_a_rebase), (self._path, _current)):
            try:
                state = read(json.loads(path.read_bytes()), self._git)
            except FileNotFoundError:
                continue
            except (ValueError, TypeError, KeyError):
                remedy = "delete it, run `git cherry-pick --abort` if that is under way, and start again"
                raise BotError(f"{path} is damaged; {remedy}") from None
            return state if state.command == command else None
        return None

    def save(self, state: RunState) -> None:
        draft = self._path.with_suffix(".tmp")
        with draft.open("w") as file:
            json.dump(asdict(state), file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._path)
        self._path.with_name(f"backport-bot-{state.command}.json").unlink(missing_ok=True)

    def remove(self, command: RunCommand) -> None:
        earlier = self._path.with_name(f"backport-bot-{command}.json")
        (earlier if earlier.exists() else self._path).unlink(missing_ok=True)


def _current(saved: dict[str, Any], git: Git) -> RunState:
    state = RunState(**saved)
    state.steps = [PlannedStep(**step) for step in saved["steps"]]
    state.next = _current(saved["next"], git) if saved["next"] else None
    state.pick = PickDetails(**saved.get("pick", {}))
    if details := saved["rebase"]:
        state.rebase = RebaseDetails(**details | {"end": details["end"] and End(**details["end"])})
    return state


def _of_a_pick(saved: dict[str, Any], git: Git) -> RunState:
    """Read a pick's state as release 192ddde wrote it. Each pending commit has its final message."""
    commits = read_commits(git, existing(git, saved["pending"]))
    steps = [PlannedStep(sha, commits[sha].exact_message if sha in commits else "") for sha in saved["pending"]]
    phase: Phase = "stopped" if saved["stopped"] else "applying"
    return RunState(
        "pick", saved["branch"], saved["branch"], saved["start"], saved["head"], steps, len(steps), True, phase
    )


def _of_a_rebase(saved: dict[str, Any], git: Git) -> RunState:
    """Read a rebase's state as release 8ef2516 wrote it."""
    steps = [PlannedStep(**step) for step in saved["steps"]]
    return RunState(
        "rebase",
        *(saved[key] for key in ("name", "came_from", "came_from_sha", "head")),
        steps=steps,
        total=saved["total"],
        has_begun=bool(resolve(git, f"refs/heads/{saved['name']}")),
        phase="ready" if not steps else saved["phase"],
        may_fold=saved["may_fold"],
        notes=saved["notes"],
        rebase=RebaseDetails(
            **{key: saved[key] for key in saved.keys() & RebaseDetails.__annotations__.keys() - {"untracked"}}
        ),
    )  # type: ignore[misc]
