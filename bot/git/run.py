"""Starting git so that nothing in a repository can run code or change an answer."""

import atexit
import os
import re
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import IO

from bot.base.errors import BotError, Unavailable
from bot.base.scratch import scratch_folder
from bot.git.partial import partial_clones, to_complete

TIMEOUT_SECONDS = 600
_MOST_CAUSES = 20
_LONGEST_COMPLAINT = 1000
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

_SAFE_CONFIG = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.quotePath": "true",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "log.showSignature": "false",
}
# Secrets, tracing that would print them, and whatever points git at another repository.
_NOT_INHERITED = re.compile(
    r"GITHUB_|GH_|BACKPORT_BOT_|GIT_(TRACE|CURL_VERBOSE|DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|PREFIX"
    r"|OBJECT_DIRECTORY|ALTERNATE_OBJECT|DIFF_OPTS|EXTERNAL_DIFF|ASKPASS|\w+_PATHSPECS)"
)


class GitError(Unavailable):
    def __init__(self, *args: object, directory: Path | None = None, read_files: bool = True) -> None:
        super().__init__(*args)
        # Where to look for damage: the repository, and whether git got further than its refs and commits.
        self.directory = directory
        self.read_files = read_files
        # The mirror that a look then found damaged.
        self.damaged: Path | None = None


class MissingObjects(GitError):
    """git could not read a partial clone. Catch it where the answer may be "unknown", or only adds a hint."""


@dataclass(frozen=True)
class Git:
    """One repository, read without its work tree, index or attributes, and without the network."""

    directory: Path
    config: Mapping[str, str] = field(default_factory=dict, repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def find(cls, folder: Path) -> "Git":
        """The repository that a folder belongs to."""
        if not folder.is_dir():
            raise BotError(f"{folder}: no such directory")
        with start(["rev-parse", "--show-object-format", "--absolute-git-dir"], folder, environment({})) as process:
            object_format, _, output = process.stdout.read().partition(b"\n")
            if process.wait():
                raise BotError(f"{folder.absolute()}: {process.complaint()}")
        if object_format != b"sha1":
            raise BotError(f"{folder.absolute()} names its objects by SHA-256, and only SHA-1 repositories can be read")
        return cls(Path(os.fsdecode(output.rstrip(b"\n"))))

    @cached_property
    def object_store(self) -> str:
        if (self.directory / "objects").is_dir():
            return str(self.directory / "objects")
        with self.start("rev-parse", "--path-format=absolute", "--git-path", "objects") as process:
            return os.fsdecode(process.stdout.read().rstrip(b"\n")) or str(self.directory / "objects")

    @cached_property
    def objects_only(self) -> "Git":
        """The repository without its refs or configuration, so that a partial clone reports missing objects."""
        if not self._partial_clones:
            return self
        return Git(empty_repository(), self.config, {**self.env, "GIT_OBJECT_DIRECTORY": self.object_store})

    def failure(self, what: str) -> GitError:
        """The error for something that could not be read. Only a partial clone may lack an object without damage."""
        if not self._partial_clones:
            return GitError(what, directory=self.directory)
        error = MissingObjects(f"{what}, and a partial clone lacks some files or folders", directory=self.directory)
        error.remedy = to_complete((clone, _promisor_remote(clone)) for clone in self._partial_clones)
        return error

    @cached_property
    def _partial_clones(self) -> list[Path]:
        return partial_clones(Path(self.env.get("GIT_OBJECT_DIRECTORY") or self.object_store))

    @contextmanager
    def start(
        self,
        *args: str,
        stdin: bytes = b"",
        timeout: float = TIMEOUT_SECONDS,
        keep_open: Collection[int] = (),
        show_errors: bool = False,
    ) -> Iterator["Process"]:
        env = environment({"core.attributesFile": os.devnull, **self.config}) | {
            "GIT_ATTR_NOSYSTEM": "1",
            "GIT_DIR": str(self.directory),
            "GIT_INDEX_FILE": str(self.directory / "no-index"),
            "GIT_ALLOW_PROTOCOL": "",
            **self.env,
        }
        with start(args, self.directory, env, stdin, timeout, keep_open, show_errors) as process:
            process.failure = self.failure
            yield process

    @contextmanager
    def stream(self, *args: str, stdin: bytes = b"") -> Iterator[IO[bytes]]:
        """Output too large to hold. The caller must read all of it."""
        with self.start(*args, stdin=stdin) as process:
            yield process.stdout
            process.check()

    def run(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> bytes:
        with self.start(*args, stdin=stdin) as process:
            output = process.stdout.read()
            process.check(ok)
        return output

    def text(self, *args: str, stdin: bytes = b"", ok: Collection[int] = (0,)) -> str:
        return self.run(*args, stdin=stdin, ok=ok).decode(errors="replace").rstrip("\n")


@dataclass
class Process:
    name: str
    stdout: IO[bytes]
    _child: subprocess.Popen[bytes]
    _errors: IO[bytes]
    failure: Callable[[str], GitError]
    _echo: threading.Thread | None = None

    def wait(self) -> int:
        return self._child.wait()

    def said(self) -> list[str]:
        """The lines on standard error, each as a terminal shows it once the progress has passed."""
        if self.wait() == -signal.SIGKILL:
            return ["it took too long, or was killed"]
        if self._echo:
            self._echo.join(5)
        self._errors.seek(0)
        text = self._errors.read().decode(errors="replace")
        shown = (line.rstrip().rpartition("\r")[2] for line in text.split("\n"))
        return [line for line in shown if line.strip() not in ("", "remote:")]

    def complaint(self) -> str:
        said = self.said()
        causes = [line for line in said if line.startswith(("fatal:", "error:", "remote:", " ! "))] or said
        return " ".join(line.removeprefix("fatal: ").strip() for line in causes[-_MOST_CAUSES:])[-_LONGEST_COMPLAINT:]

    def check(self, ok: Collection[int] = (0,)) -> None:
        if self.wait() not in ok:
            raise self.failure(f"git {self.name} failed: {self.complaint() or f'exit status {self.wait()}'}")


def _promisor_remote(clone: Path) -> str:
    with start(["config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$"], clone, environment({})) as process:
        key = process.stdout.readline().decode(errors="replace").strip()
    return key.removeprefix("remote.").removesuffix(".promisor") or "origin"


def environment(config: Mapping[str, str]) -> dict[str, str]:
    """Configuration travels in the environment, where `ps` and the disk do not show it."""
    env = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)}
    first = int(env.get("GIT_CONFIG_COUNT") or 0)
    entries = {**_SAFE_CONFIG, **config}
    for index, (key, value) in enumerate(entries.items(), first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env | {
        "GIT_CONFIG_COUNT": str(first + len(entries)),
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_NO_LAZY_FETCH": "1",
        "GIT_FLUSH": "0",
        "LC_ALL": "C",
    }


@contextmanager
def start(
    args: Iterable[str],
    folder: Path,
    env: Mapping[str, str],
    stdin: bytes = b"",
    timeout: float = TIMEOUT_SECONDS,
    keep_open: Collection[int] = (),
    show_errors: bool = False,
) -> Iterator[Process]:
    command = ["git", *args]
    # Files in place of pipes: neither side can block while we read the output.
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.write(stdin)
        source.seek(0)
        try:
            child = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE if show_errors else errors,
                pass_fds=tuple(keep_open),
                bufsize=1 << 16,
            )
        except FileNotFoundError as error:
            if error.filename == "git":
                raise BotError("git is not installed; version 2.38 or later is needed") from None
            raise GitError(f"not a git repository: {folder}", directory=folder) from None
        assert child.stdout
        timer = threading.Timer(timeout, child.kill)
        timer.daemon = True
        timer.start()
        echo = threading.Thread(target=_echo, args=[child.stderr, errors], daemon=True) if show_errors else None
        if echo:
            echo.start()
        try:
            yield Process(command[1], child.stdout, child, errors, partial(GitError, directory=folder), echo)
        finally:
            timer.cancel()
            with suppress(ProcessLookupError):
                child.terminate()  # unlike a kill, this lets git take its lock files away
            child.stdout.close()
            child.wait()


def _echo(source: IO[bytes], copy: IO[bytes]) -> None:
    """Show git's progress, and still have its words if it fails."""
    with source, suppress(OSError, ValueError):
        while chunk := os.read(source.fileno(), 4096):
            copy.write(chunk)
            os.write(2, chunk)


def create_bare(directory: Path) -> None:
    """What `git init --bare` makes, without a process and without anybody's templates."""
    for name in ("objects/info", "objects/pack", "refs"):
        (directory / name).mkdir(parents=True)
    (directory / "config").write_text("[core]\n\trepositoryformatversion = 0\n\tbare = true\n")
    (directory / "HEAD").write_text("ref: refs/heads/none\n")


@cache
def empty_repository() -> Path:
    folder = scratch_folder()
    atexit.register(folder.cleanup)
    create_bare(Path(folder.name))
    return Path(folder.name)


def lines(items: Iterable[str]) -> bytes:
    """Input for a `--stdin` option."""
    return "".join(f"{item}\n" for item in items).encode(errors="surrogateescape")
