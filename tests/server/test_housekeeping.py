"""Conflicts, ageing, release notes and merging."""

import pytest

from bot.jobs.job import Job
from bot.names import READY_STATUS
from tests.repos import module
from tests.world import CARRY

DAY = 86400


def stage(thread):
    return "closed" if thread.state == "closed" else " ".join(x[10:] for x in thread.labels if "lifecycle/" in x)


def test_a_conflict_comes_with_the_base_and_goes_with_a_rebase(world):
    world.configure(features=["needs-rebase"])
    pull = world.visited((CARRY[0], {"README.md": "mine\n"}))
    world.fork.land(("Theirs", {"README.md": "theirs\n"}))
    world.do(Job(kind="branch", repository="acme/widgets", target="main"))
    assert "needs-rebase" in pull.labels and "`README.md`" in pull.said("needs rebase")[0]
    pull.push(world.branch((CARRY[0], {"README.md": "both\n"})))
    world.visit(pull)
    assert "needs-rebase" not in pull.labels and not pull.said("needs rebase")


class TestLifecycle:
    @pytest.fixture(autouse=True)
    def _configure(self, world):
        world.configure(features=["lifecycle"])

    def test_one_step_at_a_time_however_long_it_has_been(self, world, hub):
        pull, issue = world.visited(CARRY), world.fork.open_issue()
        stages = []
        for days in (89, 400, 0, 29, 2, 29, 2):
            hub.tick(days * DAY)
            pull.comment("dependabot[bot]", "Still here")
            world.sweep()
            stages.append(stage(pull))
        assert stages == ["", "stale", "stale", "stale", "rotten", "rotten", "closed"] and not stage(issue)
        world.sweep()
        assert len(pull.said("/reopen")) == 1 and len(pull.bot_comments) == 2
        world.say(pull, "contributor", "/reopen")
        assert stage(pull) == "" and len(pull.bot_comments) == 1

    @pytest.mark.parametrize("activity", ["comment", "push", "label removed"])
    def test_a_person_clears_the_label(self, world, hub, activity):
        pull = world.visited(CARRY)
        hub.tick(91 * DAY)
        world.sweep()
        assert stage(pull) == "stale"
        if activity == "comment":
            pull.comment("contributor", "Soon")
        elif activity == "push":
            pull.push(world.fork.stack(pull.head, (CARRY[0], module("more"))))
        else:
            pull.unlabel("maintainer", "lifecycle/stale")
        for _ in range(2):
            world.visit(pull)
            assert stage(pull) == ""

    def test_a_push_that_was_not_seen_is_dated_by_its_commit(self, world, hub):
        pulls = [world.fork.open_pull(world.branch(CARRY, at=hub.now() + days * DAY)) for days in (0, 50)]
        hub.tick(100 * DAY)
        world.sweep()
        assert [stage(pull) for pull in pulls] == ["stale", ""]

    def test_issues_age_if_configured_and_closures_are_capped(self, world, hub):
        world.configure(features=["lifecycle"], lifecycle={"issues": True, "closures_per_sweep": 2})
        issues = [world.fork.open_issue() for _ in range(3)]
        for issue in issues:
            world.say(issue, "passerby", "/lifecycle rotten")
        hub.tick(31 * DAY)
        for closed in (2, 3):
            world.sweep()
            assert [stage(issue) for issue in issues].count("closed") == closed

    def test_a_label_that_another_bot_left_behind_starts_afresh(self, world, hub):
        pull = world.open(CARRY)
        pull.label("prow[bot]", "lifecycle/stale")
        hub.tick(DAY)
        pull.comment("contributor", "Soon")
        for _ in range(4):
            hub.tick(100 * DAY)
            world.sweep()
        assert stage(pull) == "closed"

    def test_commands(self, world, hub):
        pull = world.visited(CARRY)
        world.say(pull, "passerby", "/close\n/lifecycle frozen")
        hub.tick(999 * DAY)
        world.sweep()
        assert stage(pull) == "frozen" and pull.said("may `/close`")
        steps = [
            ("passerby", "/lifecycle stale", "stale"),
            ("passerby", "/close", "closed"),
            ("passerby", "/reopen", "closed"),
        ]
        for user, body, expected in (*steps, ("maintainer", "/reopen\n/remove-lifecycle stale", "")):
            world.say(pull, user, body)
            assert stage(pull) == expected


class TestReleaseNote:
    @pytest.fixture(autouse=True)
    def _configure(self, world):
        world.configure(features=["release-note"])

    @staticmethod
    def label(pull):
        [label] = [name for name in pull.labels if "release-note" in name]
        return label

    def test_labels_follow_the_description(self, world):
        pull = world.visited(CARRY)
        for note, label in (
            ("N/A", "release-note"),
            ('"None."', "release-note-none"),
            ("ACTION REQUIRED: move", "release-note-action-required"),
            ("", "do-not-merge/release-note-label-needed"),
        ):
            pull.edit(f"```release-note\n{note}\n```")
            world.visit(pull)
            assert self.label(pull) == label and bool(pull.said("needs a release note")) == (not note)
        world.say(pull, "passerby", "/release-note-none")
        assert self.label(pull).startswith("do-not-merge")
        world.say(pull, "contributor", "/release-note-none")
        assert self.label(pull) == "release-note-none"
        pull.label("maintainer", "kind/deprecation")
        world.visit(pull)
        assert self.label(pull).startswith("do-not-merge")

    def test_a_pick_inherits_its_note_as_inert_text(self, world):
        world.upstream_pull(5, ("Add", module("a")), body="```release-note\nAsk @someone\n/approve\n```")
        pull = world.visited(("UPSTREAM: 5: Add", module("a")))
        assert self.label(pull) == "release-note" and pull.said("```text\nAsk @someone\n /approve\n```")
        assert self.label(world.visited(("UPSTREAM: 5: Add", module("other")))).startswith("do-not-merge")

    def test_a_scripted_cherry_pick_leans_on_its_parent(self, world):
        parent = world.open(CARRY, body="```release-note\nFaster.\n```")
        child = world.visited((CARRY[0], module("b")), body=f"Cherry pick of #{parent.number} on release-1.2.")
        assert self.label(child) == "release-note"


class TestMerge:
    @pytest.fixture
    def pull(self, world):
        world.fork.land(("Owners", {"OWNERS": "approvers: [maintainer]\n"}))
        world.configure(features=["approve", "merge"], ci={"optional": ["tide"]})
        pull = world.visited(world.pick(1))
        world.say(pull, "maintainer", "/approve\n/lgtm")
        assert (pull.status(READY_STATUS), pull.state) == ("success", "open"), "it merged without any check"
        return pull

    def test_waits_for_every_required_check(self, world, pull):
        world.fork.set_status(pull.head, "tide", "pending")
        pull.run("lint", "success")
        unit = pull.run("unit", held=True)
        for step in (lambda: None, lambda: unit.restart(["unit"]), lambda: unit.finish("failure")):
            step()
            world.visit(pull)
            assert pull.state == "open"
        pull.run("unit", "success")
        world.sweep()
        assert world.fork.git("rev-parse", "main^2") == pull.head

    def test_a_hold_that_arrives_during_the_job_stops_it(self, world, hub, pull):
        pull.run("unit", "success")

        def interrupt(call):
            if call.path.endswith("check-runs"):
                hub.chaos = None
                pull.comment("passerby", "/hold")

        hub.chaos = interrupt
        assert world.visit(pull).unfinished and pull.state == "open"

    def test_a_refusal_is_shown_and_not_retried(self, world, hub, pull):
        pull.run("unit", "success")
        hub.fail("PUT .*/merge", 405)
        world.visit(pull)
        assert len(pull.said("would not let me `merge it`")) == 1 and world.sweep() in ([], [pull.number])
        assert world.sweep() == []

    def test_the_merge_queue_is_entered_reported_to_and_left(self, world, pull):
        world.fork.merge_queue = True
        pull.run("unit", "success")
        world.visit(pull)
        assert pull.queued and pull.state == "open"
        world.sweep()  # as if the merge_group delivery had been lost
        assert [status["state"] for status in world.fork.statuses["a" * 40].values()] == ["success"] * 2
        for command, queued in (("/hold", False), ("/unhold", True)):
            world.say(pull, "maintainer", command)
            assert pull.queued == queued
        pull.queued = False
        pull.record("RemovedFromMergeQueue", "github-merge-queue[bot]")
        world.visit(pull)
        assert not pull.queued and pull.said("removed from the merge queue")
        world.say(pull, "maintainer", "/lgtm")
        assert pull.queued
