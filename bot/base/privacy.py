"""Keeping what is on this machine from other accounts, and from public pages."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from bot.base.errors import BotError

_ABSOLUTE_PATH = re.compile(r"(?<![\w:/.])(/[^/\s'\"`]+)/[^\s'\"`:;,]*")


def make_private(folder: Path) -> None:
    """Create the folder if need be, and close it to other accounts. Whatever writes there reports its own failures."""
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        facts = folder.stat()
        if facts.st_mode & stat.S_ISVTX:
            raise BotError(f"{folder} is shared by all accounts, so it cannot be private; name a folder inside it")
        # A container's volume may belong to another account.
        for path in [folder] if facts.st_uid == os.getuid() else folder.iterdir():
            with suppress(OSError):
                if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077:
                    path.chmod(mode & ~0o077)


def without_paths(text: str) -> str:
    """A path of this machine starts with one of its folders, which a route of GitHub's API does not."""
    return _ABSOLUTE_PATH.sub(lambda path: "[a path on the server]" if Path(path[1][:255]).is_dir() else path[0], text)
