"""Running the command line. Each run is a fork of a process that has imported it, which saves Python's start-up."""

import gc
import json
import os
import resource
import signal
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from bot.cli import COMMANDS, load_command, main
from tests.accuracy.repository import neutral_environment

Answer = dict[str, Any]
TRAILER = ("--convention", "trailer")
RELATED = ("--content", "related")
# The command line exits with these when it has an answer, good or bad.
ANSWERED = (0, 1)
# Python's own status for an exception is 1, which would pass for an answer.
_CRASHED = 70


def preload() -> None:
    """Import the commands once, so that each run need not."""
    for name in COMMANDS:
        load_command(name)
    gc.freeze()


@dataclass(frozen=True)
class Product:
    """The command line, as somebody would run it in this folder."""

    folder: Path
    upstream: Path | None
    cache: Path
    seconds: int | None

    def ask(self, *words: str) -> Answer | None:
        """The command's JSON, or None if it failed."""
        status, output = self.run(*words, "--format", "json")
        if status not in ANSWERED:
            return None
        try:
            answer: Answer = json.loads(output)
        except ValueError:
            _complain(words, "It printed no JSON.")
            return None
        return answer

    def check(self, commit: str, *options: str) -> Answer | None:
        """What `check` says of one commit."""
        answer = self.ask("check", f"{commit}^!", *options)
        return answer["commits"][0] if answer and answer["commits"] else None

    def where(self, change: str, tips: list[str], *options: str) -> list[str] | None:
        """The state of a change at each tip."""
        answer = self.ask("where", change, *tips, *options)
        states = [branch["state"] for branch in answer["branches"]] if answer else []
        return states if len(states) == len(tips) else None

    def run(self, *words: str) -> tuple[int, bytes]:
        """The exit status and the output. A failure is also told on standard error."""
        arguments = [*words, *(("--upstream-dir", str(self.upstream)) if self.upstream else ())]
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            output, errors = scratch / "output", scratch / "errors"
            output.touch()
            errors.touch()
            if not (child := os.fork()):
                self._become_command(arguments, scratch, output, errors)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == -signal.SIGXCPU:
                _complain(words, f"It needed over {self.seconds} seconds of processor time.")
            elif status not in ANSWERED:
                last_words = errors.read_text(errors="replace").strip().rpartition("\n")[2]
                _complain(words, last_words or f"Its exit status was {status}.")
            return status, output.read_bytes()

    def _become_command(self, arguments: list[str], scratch: Path, output: Path, errors: Path) -> NoReturn:
        status = _CRASHED
        try:
            sys.stdin = Path(os.devnull).open()  # noqa: SIM115
            # Lines are written at once, because os._exit flushes nothing.
            sys.stdout, sys.stderr = (file.open("w", buffering=1, encoding="utf-8") for file in (output, errors))
            for number, stream in enumerate((sys.stdin, sys.stdout, sys.stderr)):
                os.dup2(stream.fileno(), number)
            os.chdir(self.folder)
            # No exit handler runs here, so the command's temporary files go where the parent removes them.
            tempfile.tempdir = str(scratch)
            env = neutral_environment() | {"BACKPORT_BOT_CACHE_DIR": str(self.cache)}
            os.environ.clear()
            os.environ.update(env)
            if self.seconds:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                resource.setrlimit(resource.RLIMIT_CPU, (self.seconds, self.seconds + 1))
            main(arguments, prog_name="backport-bot")
        except SystemExit as end:
            sys.stdout.flush()
            status = end.code if isinstance(end.code, int) else int(end.code is not None)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)


def _complain(words: tuple[str, ...], reason: str) -> None:
    print(f"  `backport-bot {' '.join(words)}` failed: {reason}", file=sys.stderr, flush=True)
