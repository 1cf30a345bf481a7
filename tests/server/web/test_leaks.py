"""Nothing private reaches a public comment, a public page or another account."""

import stat

import pytest

from bot.base.errors import BotError
from bot.base.privacy import make_private, without_paths
from tests.advisories import Upstream, record
from tests.repos import code, git, module
from tests.world import CARRY, PASSWORD, SIGNED_IN, eventually


@pytest.mark.parametrize(
    ("upstream", "fork", "is_shown"), [(False, False, True), (True, False, False), (True, True, True)]
)
def test_a_public_fork_quotes_nothing_of_a_private_upstream(world, upstream, fork, is_shown):
    world.upstream.private, world.fork.private = upstream, fork
    world.configure(features=["release-note"])
    files = {"pkg/fix.py": code("fix") + "secret_line()\n"}
    note = "```release-note\nsecret_note\n```"
    landed = world.upstream_pull(5, ("Fix", files), ("Add a secret_subject", module("more")), body=note).head
    world.upstream.land((f"Mend a secret_flaw\n\nFixes: {landed[:12]}", {"pkg/more.py": code("more", 13)}))
    pull = world.open(("UPSTREAM: 5: Fix", module("fix")))
    server = world.serve(env=PASSWORD)
    eventually(pull.status)
    world.settle()
    comment, page = "".join(pull.said("")), server.get(f"/pulls/acme/widgets/{pull.number}", SIGNED_IN)[1]
    for text in (comment, page):
        assert all(f"secret_{what}" in text for what in ("line", "flaw")) if is_shown else "secret_" not in text
        assert (f"backport-bot check acme/widgets#{pull.number}" in text) != is_shown
    assert "secret_line" in world.run("check", f"acme/widgets#{pull.number}", "--config", world.config).stdout


@pytest.mark.parametrize("env", [{}, PASSWORD])
def test_the_page_about_advisories_always_needs_the_password(world, env):
    upstream = Upstream(world)
    upstream.release("v1.0.0", "main")
    world.configure(features=["advisories"], advisories={"source": upstream.publish(record(1))})
    server = world.serve(env=env)
    eventually(lambda: "acme/widgets" in server.get("/")[1])
    world.settle()
    assert server.get("/advisories/acme/widgets")[0] == (401 if env else 404)
    assert ("CVE-2030-0001" in server.get("/advisories/acme/widgets", SIGNED_IN)[1]) == bool(env)
    assert ("PAGES_PASSWORD is not set" in world.run("doctor", "--config", world.config, env=env).stdout) != bool(env)


def test_a_hidden_forks_features_are_not_listed(world):
    world.fork.private = True
    world.configure(features=["cherry-pick"])
    server = world.serve(env=PASSWORD)
    assert ["/cherry-pick" in server.get("/commands", who)[1] for who in ({}, SIGNED_IN)] == [False, True]


def test_a_failure_is_shown_without_the_servers_paths(world, hub):
    pull, server = world.open(CARRY), world.serve()
    eventually(pull.status)
    world.settle()
    hub.fail("graphql", message=f"No room in {world.folder}/data")
    pull.push(world.branch())
    eventually(lambda: "No room in [a path on the server]" in server.get("/")[1])
    assert not any(str(world.folder) in server.get(path)[1] for path in ("/", f"/pulls/acme/widgets/{pull.number}"))
    assert without_paths(text := "POST /repos/acme/widgets at https://example.com/usr/x failed") == text


def test_the_cache_and_the_data_folder_become_private_even_if_they_exist(world):
    for name in ("xdg/backport-bot", "data"):
        (world.folder / name).mkdir(parents=True)
        (world.folder / name).chmod(0o755)
    world.run("check", "--upstream", "upstream/widgets", cwd=world.clone(world.pick(5)))
    world.serve()
    assert [stat.S_IMODE((world.folder / name).stat().st_mode) for name in ("xdg/backport-bot", "data")] == [0o700] * 2


def test_a_folder_that_all_accounts_share_is_refused_and_left_as_it_is(tmp_path):
    tmp_path.chmod(0o1777)
    with pytest.raises(BotError, match="name a folder inside it"):
        make_private(tmp_path)
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o1777


@pytest.mark.parametrize(("online", "place"), [(True, "upstream/widgets#"), (False, "upstream's issue ")])
def test_a_pick_closes_no_issue_of_the_forks(world, cli, online, place):
    world.upstream_pull(5, ("Fix #6\n\nCloses: #7, resolves GH-8 and fixes other/thing#9. See #10.", module("fix")))
    cli(clone := world.clone(), "pick", 5, online=online)
    expected = f"Fix {place}6\n\nCloses: {place}7, resolves {place}8 and fixes other/thing#9. See #10."
    assert expected in git(clone, "log", "-1", "--format=%B")
    assert cli(clone, "check", "origin/main..", online=online).exit_code == 0
