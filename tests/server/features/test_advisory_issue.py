"""The server's page and issue about advisories."""

import pytest

from tests.advisories import Upstream, record
from tests.world import PASSWORD, SIGNED_IN, eventually

PAGE = "/advisories/acme/widgets"


@pytest.fixture
def upstream(world):
    upstream = Upstream(world)
    upstream.release("v1.0.0", "release-1", "release-2", "main")
    upstream.picks = [world.pick(5), world.pick(6)]
    source = upstream.publish(record(1, "pull/5", "pull/6", summary="<script>@all\n- [x] `"), record(2))
    world.configure(features=["advisories"], advisories={"source": source, "issue": True})
    return upstream


def issues(world):
    return [issue for issue in world.fork.issues.values() if not issue.is_pull]


def tick(world, user, branch):
    [issue] = issues(world)
    line = next(line for line in issue.opening.body.splitlines() if line.startswith("- [ ]") and branch in line)
    issue.edit(issue.opening.body.replace(line, line.replace("[ ]", "[x]")), user)
    world.sweep()
    return issue


def test_a_ticked_box_opens_one_backport_of_all_the_fixes_and_goes_when_that_merges(world, upstream):
    world.sweep()
    issue = tick(world, "maintainer", "release-1")
    [pull] = world.fork.pulls
    assert (pull.base, pull.commit_count) == ("release-1", 2)
    assert f"`release-1` is open as #{pull.number}" in issue.opening.body
    world.visit(pull)
    assert pull.said("upstream's fix for the security advisory `CVE-2030-0001`")
    pull.merge()
    world.store.keep_document("acme/widgets", "advisories", {})
    world.sweep()
    assert issues(world) == [issue]
    assert "`CVE-2030-0001` to `release-1`" not in issue.opening.body
    assert issue.said("| `release-1` | merged |")
    edited = issue.opening.edited_at
    world.sweep()
    assert issue.opening.edited_at == edited


def test_a_tick_needs_the_permission_to_pick(world, upstream):
    world.sweep()
    issue = tick(world, "passerby", "release-1")
    assert not world.fork.pulls
    assert "nothing for `passerby`" in issue.opening.body
    assert not any(line.startswith("- [x]") for line in issue.opening.body.splitlines())


def test_pick_takes_an_advisorys_name(world, upstream):
    world.configure(features=["cherry-pick"], advisories={"source": str(upstream.folder)})
    world.say(issue := world.fork.open_issue(), "maintainer", "/pick cve-2030-0001 release-1\n/pick CVE-2030-0002")
    assert [pull.commit_count for pull in world.fork.pulls] == [2]
    assert issue.said("names no fix")


def test_the_page_works_without_issues_and_tells_of_a_broken_source(world, upstream):
    world.fork.has_issues = False
    world.configure(
        {"sweep_seconds": 1}, features=["advisories"], advisories={"source": str(upstream.folder), "issue": True}
    )
    assert "has issues turned off" in world.run("doctor", "--config", world.config).stdout
    server = world.serve(env=PASSWORD)

    def read(query=""):
        return server.get(PAGE + query, SIGNED_IN)[1]

    page = eventually(lambda: "CVE-2030-0001" in (text := read()) and text)
    assert "<script>" not in page
    assert "--to release-1" not in read("?branch=release-2")
    (upstream.folder / "GO-2030-0002.json").write_text("{")
    assert "CVE-2030-0001" in eventually(lambda: "is not valid JSON" in (text := read()) and text)
    assert not issues(world)
