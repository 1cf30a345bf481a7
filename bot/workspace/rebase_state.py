"""A rebase under way, as it is kept in the clone. It is saved before each move, so that a kill loses nothing."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from bot.base.errors import BotError
from bot.git.run import Git
from bot.rebase.plan import RebaseStep


@dataclass
class RebaseState:
    # The new branch, and where the person was before.
    name: str
    came_from: str | None
    came_from_sha: str
    # The old branch, as it was typed and by its commit.
    old_name: str
    old: str
    onto: str
    target: str
    # Where the new branch stands, before the first of `steps`.
    head: str
    steps: list[RebaseStep]
    total: int
    # What `--continue` needs in order to find upstream and the policy again.
    upstream: str | None = None
    upstream_dir: str | None = None
    config: str | None = None
    generated: list[str] = field(default_factory=list)
    regenerate: str | None = None
    regenerated_subject: str = ""
    # `applying`: the files may be half written. `stopped`: they wait for a person.
    phase: Literal["ready", "applying", "stopped"] = "ready"
    # Whether `head` is the commit that the next step would fold into.
    may_fold: bool = False
    untracked: list[str] = field(default_factory=list)
    # Generated files that conflicted, and were left as they stood.
    stale: list[str] = field(default_factory=list)
    # For the end: what happened, and to which commits.
    notes: dict[str, list[str]] = field(default_factory=dict)
    version: int = 1
    convention: str | None = None

    def note(self, heading: str, step: RebaseStep, detail: str = "") -> None:
        self.notes.setdefault(heading, []).append(f"{step.sha[:10]} {step.subject}{detail}")


class StateFile:
    def __init__(self, git: Git) -> None:
        self._path = git.directory / "backport-bot-rebase.json"

    def load(self) -> RebaseState | None:
        try:
            saved = json.loads(self._path.read_bytes())
            return RebaseState(**saved | {"steps": [RebaseStep(**step) for step in saved["steps"]]})
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            raise BotError(f"{self._path} is damaged; delete it, switch to your branch, and start again") from None

    def save(self, state: RebaseState) -> None:
        draft = self._path.with_suffix(".tmp")
        draft.write_text(json.dumps(asdict(state)))
        draft.replace(self._path)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
