"""Running a team's own command on a commit's files, in a scratch checkout that holds none of the bot's credentials."""

import os
import re
import subprocess
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from bot.base.errors import BotError
from bot.base.logs import redact
from bot.base.scratch import scratch_folder
from bot.git.checkout import terminated
from bot.git.run import Git, create_bare

MOST_SECONDS = 3600
# Those of GitHub Actions would let the command reach the run's token, its cache and its later steps.
_WITHHELD = re.compile(r"GITHUB_|GH_|BACKPORT_BOT_|ACTIONS_|INPUT_|GIT_|SSH_AUTH_SOCK")


class CommandFailed(BotError):
    pass


def tree_after(git: Git, commit: str, command: str, even_if_ignored: Collection[str]) -> str:
    """Run the command on the commit's files, and write what they are afterwards to `git`, which is a workbench's."""
    with scratch_folder() as folder:
        top = Path(folder, "files")
        # Scripts often call git, so they get a repository. We never read it: the command may have configured it.
        create_bare(top / ".git")
        (top / ".git/config").write_text("[core]\n\trepositoryformatversion = 0\n")
        (top / ".git/objects/info/alternates").write_text(f"{git.object_store}\n")
        (top / ".git/HEAD").write_text(f"{commit}\n")
        ours = replace(git, env={**git.env, "GIT_WORK_TREE": str(top), "GIT_INDEX_FILE": str(Path(folder, "index"))})
        ours.run("read-tree", "--reset", "-u", commit)
        (top / ".git/index").write_bytes(Path(folder, "index").read_bytes())
        _run(command, top)
        ours.run("add", "--all")
        if there := [f":(top,literal){path}" for path in even_if_ignored if (top / path).exists()]:
            ours.run(
                "add", "--all", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=terminated(there)
            )
        return ours.text("write-tree")


def _run(command: str, top: Path) -> None:
    env = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name) and redact(value) == value}
    # A person's own configuration may name a credential helper.
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    sys.stderr.flush()
    try:
        done = subprocess.run(
            command, shell=True, cwd=top, env=env, stdin=subprocess.DEVNULL, stdout=2, timeout=MOST_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise CommandFailed(f"took over {MOST_SECONDS // 60} minutes") from None
    if done.returncode:
        raise CommandFailed(f"ended with status {done.returncode}")
