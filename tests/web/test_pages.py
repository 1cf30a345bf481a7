import base64
import re
import time

from bot.web.rows import Delays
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
    assert "rate limit" in Delays({7: 0}, {}, paused_until=time.time() + 60).doubt(7)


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
