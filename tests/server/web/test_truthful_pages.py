"""What a person sees in a browser must be what is the case."""

import os

import pytest

from tests.advisories import Upstream, record
from tests.browser import CHROMIUM, DESKTOP, PHONE, chromium
from tests.rebases import rebased, release
from tests.repos import code, go_mod, module
from tests.world import CARRY, PASSWORD, SIGNED_IN, eventually

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("TEST_BROWSER"), reason="needs Chromium on PATH")

ONE, TWO = "\u05d0\u05d7\u05ea", "\u05e9\u05e0\u05d9"
# Where each of the words is drawn, from the left edge, within the first element that has them all.
PLACES = """(element, words) => words.map(word => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(word));
    const range = new Range(), start = walker.currentNode.data.indexOf(word);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + word.length);
    return range.getBoundingClientRect().left;
})"""


@pytest.fixture
def page():
    with chromium() as browser:
        yield browser.new_page(viewport=DESKTOP)


def read(page, server, path="/"):
    page.goto(f"http://127.0.0.1:{server.port}{path}")
    return page.inner_text("main")


def page_of(world, page, pull):
    server = world.serve()
    eventually(pull.status)
    world.settle()
    return read(page, server, f"/pulls/acme/widgets/{pull.number}")


def test_a_wait_for_the_reserve_is_shown_and_marks_the_rows_that_it_leaves_stale(world, hub, page):
    failing, _quiet = world.open(world.pick(1), title="Failing"), world.open(world.pick(2), title="Quiet")
    world.configure(features=["ci"])
    hub.quota_left = 1050
    server = world.serve()
    eventually(lambda: read(page, server).count("No known blocker") == 2)
    world.settle()
    hub.quota_left = 950
    failing.comment("contributor", "/validate-backports")
    world.settle()
    failing.run("unit", "failure")
    eventually(lambda: "may be out of date" in read(page, server))
    assert "rate limit is nearly used up until" in page.inner_text(".alert")
    assert "No known blocker" not in page.locator("tr", has_text="Failing").inner_text()
    assert "No known blocker" in page.locator("tr", has_text="Quiet").inner_text()
    assert "may be out of date" in read(page, server, f"/pulls/acme/widgets/{failing.number}")


def test_pull_requests_that_are_not_read_yet_are_not_called_none(world, hub, page):
    for _ in range(3):
        world.open(CARRY)
    hub.fail("graphql")
    server = world.serve()
    eventually(lambda: "Not read yet: the bot has still to ask" in read(page, server))
    assert "None is open" not in page.inner_text("main")
    server.kill()
    hub.faults.clear()
    hub.quota_left = 950  # the sweep lists them, and their visits wait
    server = world.serve(data="other")
    eventually(lambda: read(page, server).count("It has not been read yet: GitHub's rate limit") == 3)
    assert "No known blocker" not in page.inner_text("main")


def test_the_summary_of_advisories_counts_unknown_states(world, page):
    upstream = Upstream(world)
    upstream.release("v1.0.0", "main")
    source = upstream.publish(record(1, fixed="not a version"))
    world.configure(features=["advisories"], advisories={"source": source})
    server = world.serve(env=PASSWORD)
    page.set_extra_http_headers(SIGNED_IN)
    eventually(lambda: "is unknown: 1" in read(page, server, "/advisories/acme/widgets"))
    assert "and 1 unknown" in page.inner_text(".totals")


@pytest.mark.parametrize("path", ["names.csv", "names.py"])
def test_right_to_left_words_stay_in_the_order_as_written(world, cli, page, path):
    world.upstream_pull(7, ("Name them", {path: code("names") + f'"{TWO}", "{ONE}"\n'}))
    pick = ("UPSTREAM: 7: Name them", {path: code("names") + f'"{ONE}", "{TWO}"\n'})
    page_of(world, page, world.open(pick))
    first, second = page.locator(".added").evaluate(PLACES, [ONE, TWO])
    assert first < second

    world.fork.land(pick)
    page.set_content(cli(world.clone(), "audit", "--onto", "main", "--format", "html", online=False).stdout)
    page.click("summary")
    first, second = page.locator(".added").evaluate(PLACES, [ONE, TWO])
    assert first < second


def test_a_rebases_counts_match_what_is_shown_and_a_lost_removal_is_put_in_words(world, page):
    name = "a-module-whose-name-fills-the-screen-of-a-phone"
    old = go_mod(**{name: "v0.1.0"}) | {"pkg/unwanted.py": ""}
    world.upstream.land(("Require a module", old))
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    world.fork.set_branch("main", world.upstream.tip())
    bump = ("UPSTREAM: <carry>: Bump", go_mod(**{name: "v0.9.0"}))
    carries = [(f"UPSTREAM: <carry>: Part {n}", module(f"own{n}")) for n in range(7)]
    world.fork.land(*carries, bump, ("UPSTREAM: <carry>: Remove it", {"pkg/unwanted.py": None}))
    target = release(world, ("Bump a little", go_mod(**{name: "v0.2.0"})))
    pull = world.fork.open_pull(rebased(world, target, *carries, bump))
    page.set_viewport_size(PHONE)
    text = page_of(world, page, pull)

    assert "1 line lost, 0 new, apart from the versions of modules." in text
    assert page.locator(".remark td:last-child").all_inner_texts() == ["This file is back. The branch had deleted it."]
    assert "! This file is back." in pull.said("rebase onto")[0]
    assert "9 commits must be approved by a top-level approver (7 replayed unchanged)" in text
    assert "needs approval Old commits of the branch, replayed unchanged: 7." in text
    assert page.locator("h3 .needs-approval").count() == 2
    for version in page.locator(".modules code", has_text="v0.").all():
        box = version.bounding_box()
        assert box["x"] + box["width"] <= PHONE["width"]
    assert page.locator(".modules code", has_text="v0.").count() == 2


def test_lines_that_would_look_the_same_are_told_apart(world, page):
    files = {"a.txt": ("caf\udce9", "caf\udce8"), "b.py": ('role = "admin"', 'role = "\u0430dmin"')}
    theirs, ours = ({path: f"{code(path[0])}{lines[n]}\n" for path, lines in files.items()} for n in (0, 1))
    world.upstream_pull(7, ("Add them", theirs))
    page_of(world, page, world.open(("UPSTREAM: 7: Add them", ours)))
    assert page.locator(".removed td:last-child").all_inner_texts() == ["caf<0xE9>", 'role = "admin"']
    assert page.locator(".added td:last-child").all_inner_texts() == ["caf<0xE8>", 'role = "\u0430<U+0430>dmin"']
