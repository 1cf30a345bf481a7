"""Every error ends with a command, and that command works as it is printed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.repos import git, module
from tests.world import CARRY


def shell(world, clone, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    identity = {f"GIT_{role}_{key}": "dev@example.com" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    env = world.environment({"PATH": path} | identity)
    return subprocess.run(command, shell=True, cwd=clone, env=env, input="y\n", capture_output=True, text=True)


def last_command(text):
    return re.search(r", run `([^`]+)`\n\Z", text)[1]


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("check", "main..HEAD"), "backport-bot check origin/main..HEAD --upstream-dir"),
        (("check", "origin/main"), "backport-bot check origin/main..HEAD --upstream-dir"),
        (("where", "5", "mian"), "backport-bot where 5 main --upstream-dir"),
        (("audit", "--onto=mainn"), "backport-bot audit --onto=main --upstream-dir"),
        (("rebase", "--onto", "main", "--name", "work"), "backport-bot rebase --onto main --name work"),
        (("check", "nowhere..HEAD"), "git fetch --all --tags"),
        (("missing", "main"), "backport-bot missing --help"),
        (("check", "--stirct"), "backport-bot check --help"),
        (("chekc",), "backport-bot --help"),
        (("--verison",), "backport-bot --help"),
    ],
)
def test_the_remedy_runs(world, cli, arguments, remedy):
    world.pick(5)
    clone = world.clone(CARRY)
    git(clone, "config", "user.name", "Dev")
    git(clone, "config", "user.email", "dev@example.com")
    failed = cli(clone, *arguments, online=False)
    assert failed.exit_code == 2
    assert last_command(failed.stderr).startswith(remedy)
    done = shell(world, clone, last_command(failed.stderr))
    assert done.returncode == 0, done.stderr


def test_a_failure_outside_the_command_ends_with_the_same_command_but_no_secret(world, cli):
    clone = world.clone(CARRY)
    failed = cli(clone, "check", "--config", "absent.yaml", online=True)
    assert last_command(failed.stderr) == "backport-bot check --config absent.yaml --upstream upstream/widgets"
    failed = cli(clone, "check", "--config", "https://me:hunter2@example.com/bot.yaml", online=True)
    assert "hunter2" not in last_command(failed.stderr)


def test_the_command_that_ends_a_check_corrects_the_subjects(world, cli):
    _, files = world.pick(5)
    clone = world.clone(("Add part 5", files), ("Tidy", module("tidy")))
    checked = cli(clone, "check", "origin/main..", online=False)
    assert checked.stdout.splitlines()[1] == "2 commits must be corrected."
    assert shell(world, clone, last_command(checked.stdout)).returncode == 0
    assert cli(clone, "check", online=False).exit_code == 0


def test_the_command_that_leads_the_comment_corrects_the_pull_request(world):
    _, files = world.pick(5)
    clone = world.clone(("Add part 5", files))
    pull = world.fork.open_pull(world.fork.tip("work"))
    world.visit(pull)
    [comment] = pull.said("must be corrected")
    done = shell(world, clone, re.search(r"```sh\n(.*)\n```", comment)[1])
    assert done.returncode == 0, done.stderr
    pull.push(world.fork.tip("work"))
    world.visit(pull)
    assert pull.status() == "success"


@pytest.mark.parametrize("name", ["bash", "zsh", "fish"])
def test_the_shell_can_get_its_completion(world, name):
    done = shell(world, world.folder, f"_BACKPORT_BOT_COMPLETE={name}_source backport-bot")
    assert "_BACKPORT_BOT_COMPLETE" in done.stdout
