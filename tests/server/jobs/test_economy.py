"""What is not asked for again, and that it is whenever the answer could differ."""

import pytest

from bot.base.names import HOLD, READY_STATUS
from bot.server.jobs.events import jobs_for
from bot.server.jobs.job import Job
from bot.server.jobs.metrics import Metrics
from bot.server.jobs.runner import Runner
from bot.server.visit import pull_commits
from tests.repos import module
from tests.world import CARRY, ListQueue

OWNERS = "approvers: [maintainer]\n"


@pytest.fixture
def busy(world):
    world.fork.land(("Owners", {"OWNERS": OWNERS}))
    world.configure(features=["approve", "ci", "needs-rebase", "merge"])
    world.lasting = world.runtime()
    return world


def visited_for_the_base(world):
    return [job.number for job in world.do(Job(kind="branch", repository="acme/widgets", target="main")).follow_ups]


def deliver_last(world):
    for job in jobs_for(*world.hub.deliveries[-1], world.lasting.config(), None, "delivery"):
        world.do(job)


def test_a_move_of_the_base_visits_only_what_it_changes(busy, hub):
    stacked = busy.branch(CARRY)
    clashing, owned = (busy.visited((CARRY[0], {path: "ours\n"})) for path in ("clash", "docs/guide"))
    on_top = busy.fork.open_pull(busy.fork.stack(stacked, (CARRY[0], module("top"))))
    busy.visit(on_top)
    busy.fork.set_branch("main", stacked)
    assert visited_for_the_base(busy) == [on_top.number]
    busy.fork.land(("Elsewhere", {"other": "x\n"}))
    hub.calls.clear()
    assert visited_for_the_base(busy) == []
    assert len(hub.api_calls) == 1
    assert busy.sweep() == []
    busy.fork.land(("Clash", {"clash": "theirs\n"}))
    assert busy.sweep() == [clashing.number]
    assert "needs-rebase" in clashing.labels
    busy.fork.land(("Owners", {"docs/OWNERS": "approvers: [writer]\n"}))
    assert visited_for_the_base(busy) == [owned.number]
    busy.fork.set_branch("main", stacked + "^")
    assert len(visited_for_the_base(busy)) == 3


def test_owners_behind_a_link_are_followed(busy):
    tip = busy.fork.land(("People", {"people.yaml": OWNERS}))
    link = busy.fork.git("hash-object", "-w", "--stdin", stdin=b"people.yaml")
    entries = [line for line in busy.fork.git("ls-tree", tip).split("\n") if not line.endswith("\tOWNERS")]
    tree = busy.fork.git("mktree", stdin="\n".join([*entries, f"120000 blob {link}\tOWNERS", ""]).encode())
    busy.fork.set_branch("main", busy.fork.git("commit-tree", tree, "-p", tip, "-m", "Link"))
    pull = busy.visited(CARRY)
    busy.fork.land(("Others", {"people.yaml": "approvers: [other]\n"}))
    assert visited_for_the_base(busy) == [pull.number]


def test_a_passing_check_is_read_only_where_it_can_matter(busy, hub):
    pull = busy.visited(busy.pick(1))
    first, last = pull.run("lint"), pull.run("unit")
    hub.calls.clear()
    first.finish("success")
    deliver_last(busy)
    assert not hub.api_calls
    last.finish("failure")
    deliver_last(busy)
    assert pull.said("/test unit")
    busy.say(pull, "maintainer", "/approve\n/lgtm\n/retest")
    last.finish("success")
    deliver_last(busy)
    assert pull.state == "merged"


def test_another_visit_costs_one_request_and_no_judging(busy, hub, monkeypatch):
    pull = busy.visited(busy.pick(1), user="maintainer")
    hub.calls.clear()
    monkeypatch.delattr(pull_commits, "examine_range")
    busy.visit(pull)
    assert len(hub.charged_reads) == 1


def test_kept_verdicts_follow_upstream_and_the_policy(busy):
    pull = busy.visited(busy.pick(1, merge=None))
    busy.upstream.issues[1].set_state("author", "closed")
    busy.visit(pull)
    assert pull.said("closed")
    busy.upstream.issues[1].merge()
    busy.visit(pull)
    assert pull.status() == "success"
    busy.upstream_pull(2, ("Undo\n\nReverts upstream/widgets#1", {"pkg/part1.py": None}))
    busy.visit(pull)
    assert pull.status() == "pending"
    prefixed = busy.visited(("OURS: Brand", CARRY[1]))
    busy.configure(prefixes=["OURS:"])
    busy.visit(prefixed)
    assert prefixed.status() == "pending"


def test_a_revoked_right_is_noticed_before_a_merge(busy, hub):
    pull = busy.visited(busy.pick(1))
    busy.say(pull, "maintainer", "/approve\n/lgtm")
    hub.writers.clear()
    pull.run("unit", "success")
    deliver_last(busy)
    assert (pull.state, pull.status(READY_STATUS)) == ("open", "pending")


def test_a_batch_of_commands_shares_its_reads(busy, hub):
    pull = busy.visited(CARRY)
    for body in ("/hold", "/assign", "/unhold", "/unassign", "/cc", "/hold"):
        pull.comment("maintainer", body)
        hub.tick()
    hub.calls.clear()
    busy.visit(pull)
    assert (HOLD in pull.labels, pull.assignees, pull.reviewers) == (True, set(), {"maintainer"})
    assert sum(b"query Thread" in call.body for call in hub.calls) == 3


def test_the_reserve_is_kept_for_people(busy, hub):
    pull, queue = busy.open(CARRY), ListQueue()
    hub.quota_left = 900
    busy.visit(pull)
    run = Runner(busy.lasting, busy.store, queue, Metrics()).run
    hub.calls.clear()
    run(Job(kind="sweep", repository="acme/widgets"))
    assert not hub.calls
    assert queue[0][1] > 1700
    pull.comment("passerby", "/hold")
    run(Job(kind="thread", repository="acme/widgets", number=pull.number, delivery="1"))
    assert HOLD in pull.labels


def test_a_table_of_backports_costs_the_same_however_many_rows_it_has(world, hub):
    def requests_to_update(series, count):
        for n in range(count):
            world.fork.set_branch(f"release-{series}.{n}", world.fork.tip())
        pull = world.open((CARRY[0], module(f"series{series}")))
        pull.merge()
        world.say(pull, "maintainer", f"/cherry-pick release-{series}.*")
        world.fork.pulls[-1].merge()
        hub.calls.clear()
        world.do(Job(kind="backports", repository="acme/widgets", number=pull.number))
        [table] = pull.said("| merged |")
        assert table.count("| open |") == count - 1
        return len(hub.api_calls)

    world.configure(features=["cherry-pick"])
    assert requests_to_update(1, 2) == requests_to_update(2, 8)


def test_other_pull_requests_commits_cost_a_fetch_no_round_trips(world, hub):
    def git_requests(pull):
        hub.calls.clear()
        world.visit(pull)
        return len(hub.calls) - len(hub.api_calls)

    world.visited(CARRY)
    at_first = git_requests(world.open((CARRY[0], module("second"))))
    world.visited(*((CARRY[0], module(f"many{n}")) for n in range(60)))
    assert git_requests(world.open((CARRY[0], module("last")))) == at_first
