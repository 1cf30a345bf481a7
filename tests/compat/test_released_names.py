"""Each `released-*.txt` lists a release's public names, with their parameters. These lists are never to be edited."""

import ast
import importlib
import inspect
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import bot
from tests.facts import facts, post
from tests.repos import git
from tests.world import CARRY

RELEASED = sorted(
    {line for path in Path(__file__).parent.glob("released-*.txt") for line in path.read_text().splitlines()}
)


def problem_with(line):
    path, _, parameters = line.partition("(")
    module, _, attributes = path.partition(":")
    try:
        thing = importlib.import_module(module)
        for attribute in filter(None, attributes.split(".")):
            thing = getattr(thing, attribute)
        if parameters:
            bind_every_call(inspect.signature(thing), ast.parse(f"def f({parameters}: ...").body[0].args)
    except (ImportError, AttributeError, TypeError) as error:
        return f"{line}: {error}"
    return None


def bind_every_call(signature, old):
    only, either, keywords = ([a.arg for a in group] for group in (old.posonlyargs, old.args, old.kwonlyargs))
    bound = signature.bind(*only, *either, **{name: name for name in keywords})
    if any(bound.arguments.get(name) != name for name in either):
        raise TypeError("its arguments have other names or places")
    required = either[: max(0, len(either) - len(old.defaults))]
    required += [name for name, default in zip(keywords, old.kw_defaults, strict=True) if not default]
    signature.bind(*only[: len(only) + len(either) - len(old.defaults)], **dict.fromkeys(required))


def test_every_released_name_takes_its_old_arguments():
    assert list(filter(None, map(problem_with, RELEASED))) == []


@pytest.mark.parametrize(
    "line", ["bot.gone", "bot.plan:gone", "bot.plan:worst(statuses, more)", "bot.plan:worst()", "bot.plan:worst(other)"]
)
def test_a_break_would_be_noticed(line):
    assert problem_with(line)


def test_an_old_path_works_as_the_first_import():
    script = "from bot.review import gate; from bot.plan import *; import bot.config; print(Plan, bot.config.Policy)"
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "<class 'bot.thread.plan.Plan'> <class 'bot.config.policy.Policy'>\n"


def test_renamed_members_can_be_read_and_given(world):
    from bot.model import Thread

    ours = facts().thread
    given = world.visit(world.open(CARRY)).outcome.facts
    thread = replace(given.thread, pulse="abc")
    assert (thread.fingerprint, thread.pulse) == ("abc", "abc")
    assert given.record.obeyed == given.record.handled
    assert Thread(**vars(ours)) == ours
    assert isinstance(ours, Thread)


def test_our_classes_are_not_changed():
    from bot.model import Thread

    from bot.thread import model

    assert hasattr(Thread, "pulse")
    assert not hasattr(model.Thread, "pulse")


def test_the_first_releases_sequence_still_picks(world, monkeypatch):
    from bot.git.sequence import Sequence
    from bot.git.worktree import WorkTree
    from bot.local import Choices, Workspace
    from bot.settings import load_settings

    from bot.cli.picking import begin, resume
    from bot.git.clone import Clone

    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(world.folder / "cache"))
    world.upstream_pull(5, ("Reword", {"README.md": "Theirs\n"}))
    clone = world.clone((CARRY[0], {"README.md": "Ours\n"}))
    sequence = Sequence(Clone(clone), files := WorkTree(clone))
    with Workspace(clone, load_settings(), Choices(upstream_dir=world.upstream.path)) as workspace:
        assert begin(workspace, sequence, [re.match("5", "5")], files.committer()).stopped
    (clone / "README.md").write_text("Both\n")
    git(clone, "add", "README.md")
    assert resume(Clone(clone), sequence, sequence.load()).pending == ()
    assert git(clone, "log", "-1", "--format=%s") == "UPSTREAM: 5: Reword"


def test_an_old_handler_still_authorises():
    from bot.commands.housekeeping import close_or_reopen
    from bot.commands.registry import orders_in
    from bot.commands.response import Response

    comment, response = post("passerby", "/close"), Response(results=[])
    close_or_reopen(facts(features=["lifecycle"]), comment, orders_in(comment, "close"), response=response)
    assert response.writes == []
    assert response.refusals == ["Only the author, a collaborator or a member may `/close` this while it is active."]


def test_an_old_decision_fills_the_plan_that_it_is_given():
    from bot.plan import Plan
    from bot.review import merge, rebase

    plan, conflicted = Plan(), facts(features=["approve", "merge"], conflicts=("a.py",))
    rebase.decide(conflicted, plan)
    assert plan.labels == {"needs-rebase": True}
    assert merge.decide(conflicted, plan, gate_open=False) == ["no check has passed", "conflicts with its base"]


def test_only_the_hook_is_imported_from_outside():
    root = Path(bot.__file__).parent
    outside = [path for path in root.rglob("*.py") if "compat" not in path.parts and "bot.compat" in path.read_text()]
    assert outside == [root / "__init__.py"]


def test_the_first_settings_still_read_a_dotenv_file(tmp_path):
    from bot.settings import Settings

    (tmp_path / ".env").write_text("GITHUB_SERVER_URL=https://git.example/\n")
    assert Settings(_env_file=tmp_path / ".env").api_url == "https://git.example/api/v3"


def test_the_first_loader_gives_the_first_settings(monkeypatch):
    from bot.settings import Settings, load_settings

    from bot.base.errors import BotError

    monkeypatch.setenv("GITHUB_TOKEN", "ghp_secret\n")
    settings = load_settings()
    assert isinstance(settings, Settings)
    assert settings.secrets == ["ghp_secret"]
    monkeypatch.setenv("GITHUB_APP_ID", "7")
    with pytest.raises(BotError, match="set both"):
        load_settings()
