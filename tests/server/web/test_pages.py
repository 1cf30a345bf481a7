import base64
import re
import time

from bot.project.config.file import load_config
from bot.server.jobs.events import jobs_for
from bot.server.jobs.store import Failure, Store
from bot.server.jobs.tables import sqlite_url
from bot.server.jobs.waits import Wait
from bot.server.web.rows import Delays
from tests.own_project import change, citing
from tests.repos import code
from tests.world import CARRY, eventually


def test_pages_show_what_blocks_and_escape_everything(world, hub):
    world.configure({"public_url": "https://bot.example/x/"})
    subject, _ = world.pick(1)
    foreign = "".join(f"<script>{i}</script>\n" for i in range(10))
    adapted = world.open((subject, {"pkg/part1.py": code("part1") + foreign}), CARRY, title="<img src=x>")
    server = world.serve()
    eventually(adapted.status)
    world.settle()
    link = f"https://bot.example/x/pulls/acme/widgets/{adapted.number}"
    assert adapted.said(link)
    assert world.fork.statuses[adapted.head]["backport-bot/commits"]["target_url"] == link

    calls = len(hub.calls)
    overview, detail, commands = (server.get(path)[1] for path in ("/", link[21:], "/commands"))
    assert "&lt;img src=x&gt;" in overview
    assert "must be approved by a top-level approver" in overview
    assert detail.count('<tr class="added">') == 10
    assert f"/blob/{world.fork.git('rev-parse', adapted.head + '^')}/pkg/part1.py?plain=1#L22" in detail
    assert "<script" not in detail
    assert "/validate-backports" in commands
    assert "/cherry-pick" not in commands
    assert len(hub.calls) == calls
    assert server.get("/pulls/acme/other/1")[0] == 404

    hub.fail("graphql")
    adapted.push(world.branch(CARRY))
    eventually(lambda: "retrying" in server.get("/")[1])
    for path in ("/?show=unchecked", link[21:]):
        assert "is unchecked: GitHub answered 502" in server.get(path)[1]
    hub.faults.clear()
    eventually(lambda: "is unchecked" not in server.get("/")[1])


def test_a_fork_is_hidden_when_it_turns_private_or_access_is_lost(world, hub):
    pull = world.open(CARRY)
    server = world.serve()

    def is_shown():
        return "acme/widgets" in server.get("/")[1] + server.get("/commands")[1]

    eventually(is_shown)
    world.settle()
    hub.deliver("repository", {"action": "privatized", "repository": {"full_name": "acme/widgets"}})
    hub.flush()
    assert not is_shown()
    pull.comment("contributor", "/retest")
    eventually(is_shown)
    hub.fail("graphql|/repos/", status=404)
    pull.comment("contributor", "/retest")
    eventually(lambda: not is_shown())


def test_blockers_are_kept_in_a_fork_without_a_gate(world):
    pull = world.open(world.pick(5))
    pull.draft = True
    pull.label("maintainer", "do-not-merge/hold")
    world.fork.set_status(pull.head, "ci/unit", "failure")
    world.visit(pull)
    blockers = world.store.page("acme/widgets", pull.number)["blockers"]
    assert blockers == ["is a draft", "has do-not-merge/hold", "ci/unit failed"]


def test_a_rate_limit_is_given_as_the_reason():
    assert "rate limit" in Delays("acme/widgets", {7: 0}, {}, Wait(time.time() + 60), {}).doubt(7, {})


def test_a_private_repository_needs_the_password(world):
    world.fork.private = True
    pull = world.open(CARRY, title="Secret plan")
    path = f"/pulls/acme/widgets/{pull.number}"

    def view(server, password):
        header = {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}
        return "acme/widgets" in server.get("/", header)[1] + server.get("/metrics")[1], server.get(path, header)[0]

    server = world.serve()
    eventually(pull.status)
    world.settle()
    assert view(server, "") == (False, 404)
    server.kill()
    server = world.serve(env={"BACKPORT_BOT_PAGES_PASSWORD": "sésame"})
    assert [view(server, password) for password in ("", "wrong", "sésame")] == [(False, 401), (False, 401), (True, 200)]


def test_a_backports_page_has_its_citations_and_the_newer_branches(project, world):
    world.configure(upstream=None, convention="trailer", features=["newer-first"])
    dial, retry = project.land("dial"), project.land("retry")
    pull = world.open(citing(change("dial"), dial), change("retry"), base="release-1")
    server = world.serve()
    eventually(lambda: pull.said("would lose it"))
    world.settle()
    page = server.get(f"/pulls/acme/widgets/{pull.number}")[1]
    assert f'/acme/widgets/commit/{dial}">the cited commit' in page
    assert f"(cherry picked from commit {retry})" in page
    assert re.findall(r"<code><bdi>([\w-]+)</bdi></code></td><td><span[^>]*>(\w+)", page) == [
        ("release-2", "missing"),
        ("main", "present"),
    ]


def test_the_overview_says_when_the_token_has_expired_and_until_when_the_rate_limit_lasts(world, hub):
    world.configure({"sweep_seconds": 1})
    world.open(CARRY)
    server = world.serve()
    eventually(lambda: "acme/widgets" in server.get("/")[1])
    hub.fail(".", status=401)
    eventually(lambda: "does not accept the bot's credentials" in server.get("/")[1])
    hub.faults.clear()
    eventually(lambda: "credentials" not in server.get("/")[1])
    hub.fail("graphql", status=429, **{"retry-after": "600"})
    eventually(lambda: re.search(r"rate limit is used up until 20.*UTC", server.get("/")[1]))


def test_a_removed_forks_banner_goes(world, hub):
    hub.fail("graphql")
    server = world.serve()
    eventually(lambda: "Failing jobs" in server.get("/")[1])
    hub.faults.clear()
    hub.fail("git-upload-pack")
    hub.create("acme/other", world.upstream)
    world.configure({"repositories": {"acme/other": "upstream/widgets"}})
    eventually(lambda: "Failing jobs" not in server.get("/")[1])


def test_a_removed_forks_parked_job_is_no_longer_counted(world, hub):
    hub.fail("graphql")
    server = world.serve()
    store = Store(sqlite_url(*world.folder.glob("data/*.sqlite")))
    store.note_failure(Failure("acme/widgets:head:f00", "acme/widgets", 14, "", "It failed.", time.time()))
    eventually(lambda: "backport_bot_parked_jobs 1.0" in server.get("/metrics")[1])
    hub.create("acme/other", world.upstream)
    world.configure({"repositories": {"acme/other": "upstream/widgets"}})
    eventually(lambda: "backport_bot_parked_jobs 0.0" in server.get("/metrics")[1])


def test_a_quiet_fork_that_turns_private_is_hidden_and_a_new_title_shows(world, hub):
    pull = world.open(CARRY, title="Before")
    server = world.serve()
    eventually(lambda: "Before" in server.get("/")[1])
    world.settle()
    pull.title = "Afterwards"
    pull.emit("edited", "contributor", changes={"title": {"from": "Before"}})
    eventually(lambda: "Afterwards" in server.get("/")[1])
    pull.merge()
    world.settle()
    world.fork.private = True
    world.configure({"sweep_seconds": 1})
    eventually(lambda: "acme/widgets" not in server.get("/")[1])


def test_a_draft_that_becomes_ready_is_looked_at_again(world):
    config = load_config(world.config)
    payload = {"action": "ready_for_review", "repository": {"full_name": "acme/widgets"}, "pull_request": {"number": 1}}
    assert [job.number for job in jobs_for("pull_request", payload, config, None)] == [1]


def test_a_wrong_address_gets_a_page_with_a_way_back(world):
    server = world.serve()
    for path, back in (
        ("/no/such/page", "../../"),
        ("/commands?fork=acme/other", "./"),
        ("/advisories/acme/widgets", "../../"),
    ):
        status, page = server.get(path)
        assert (status, f'<a href="{back}">open pull requests</a>' in page) == (404, True)
