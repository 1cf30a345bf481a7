"""What git makes of a message: what it will keep of one that is being written, and where a trailer goes."""

import os
import re
from pathlib import Path

from bot.base.errors import BotError
from bot.git.run import Git, empty_repository, lines

_AUTOMATIC = "#;@!$%^&|:"
_SCISSORS = re.compile(r"^(\S+) -{24} >8 -{24}\r?$", re.M)


def with_trailer(message: str, line: str) -> str:
    """The line joins the message's trailers, or else starts a paragraph. git says which."""
    # Nobody's `trailer.*` settings apply, since those can add lines and run commands.
    git = Git(empty_repository(), env={"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"})
    text = message.rstrip()
    probe = "Probe: this"
    placed = git.text("interpret-trailers", "--no-divider", "--trailer", probe, stdin=lines([text]))
    joins = placed.endswith(f"\n{probe}") and not placed.endswith(f"\n\n{probe}")
    return f"{text}\n{line}\n" if joins else f"{text}\n\n{line}\n"


def kept_text(file: Path) -> str:
    """The message as git will keep it, without blank lines. git runs a commit-msg hook before cleaning it."""
    text = file.read_bytes().decode(errors="replace")
    settings = _settings()
    # Below the scissors is the diff of `git commit --verbose`.
    scissors = _SCISSORS.search(text)
    kept = [line.rstrip() for line in text[: scissors.start() if scissors else None].split("\n") if line.strip()]
    cleanup = settings.get("cleanup", "default")
    # git sets this variable when it opens no editor, and then keeps comments, except in a rebase.
    edited = os.environ.get("GIT_EDITOR") != ":" or (file.parent / "rebase-merge").exists()
    if cleanup == "strip" or (cleanup == "default" and edited):
        mark = settings.get("comment", "#")
        if mark.lower() == "auto":  # the help that git adds at the end shows which one it chose
            last = scissors[1] if scissors else "".join(kept[-1:])[:1]
            mark = last if last and last in _AUTOMATIC else "#"
        kept = [line for line in kept if not line.startswith(mark)]
    return "\n".join(kept)


def _settings() -> dict[str, str]:
    """Of `core.commentChar` and `core.commentString`, the later one counts."""
    try:
        keys = r"^(core\.comment(char|string)|commit\.cleanup)$"
        found = Git.find(Path.cwd()).text("config", "--get-regexp", keys, ok=(0, 1))
    except BotError:  # outside a repository
        return {}
    pairs = (line.partition(" ") for line in found.splitlines())
    return {"cleanup" if key == "commit.cleanup" else "comment": value for key, _, value in pairs if value}
