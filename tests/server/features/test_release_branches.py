"""The server, for a project that is its own upstream."""

import pytest

from bot.base.names import READY_STATUS, UNVALIDATED
from bot.server.jobs.job import Job
from bot.server.visit.reconcile import mark_unchecked
from tests.own_project import change, citing


def test_only_pull_requests_into_release_branches_are_checked(project, world):
    world.configure(upstream=None, convention="trailer", features=["approve"], release_branches=["release-1"])
    pull = world.visited(change("feature"), base="release-2")
    world.say(pull, "maintainer", "/override backport-bot/commits\n/approve")
    mark_unchecked(world.runtime(), "acme/widgets", pull.number, even_if_checked=True)
    assert (pull.status(), pull.status(READY_STATUS)) == ("pending", "pending")
    assert "release_branches does not list its base" in pull.description()
    assert (pull.bot_comments, pull.labels) == ([], set())
    assert world.sweep() == []

    pull.retarget("release-1")
    mark_unchecked(world.runtime(), "acme/widgets", pull.number, even_if_checked=False)
    assert (pull.status(), pull.status(READY_STATUS)) == ("error", "pending")


def test_the_comment_gives_the_line_and_goes_with_a_change_of_base(project, world):
    dial = project.land("dial")
    pull = world.visited(change("version"), change("dial"), base="release-1")
    assert pull.labels == {UNVALIDATED}
    assert pull.said(f"Add this line to the message:\n  ```text\n  (cherry picked from commit {dial})\n")
    assert pull.said("backport-bot fix --upstream acme/widgets --convention trailer")
    assert not any(map(pull.said, ("UPSTREAM", "carry", "subject")))

    pull.retarget("main")
    world.visit(pull)
    assert (pull.status(), pull.bot_comments, pull.labels) == ("success", [], set())


def test_a_sweep_notices_the_merge_and_the_revert(project, world):
    original = world.visited(change("dial"))
    pull = world.visited(citing(change("dial"), original.head), base="release-1")
    assert pull.status() == "pending"
    original.merge()
    world.sweep()
    assert pull.status() == "success"
    assert world.sweep() == []
    project.repo.land((f"Back out\n\nThis reverts commit {original.head}.", {"pkg/dial.py": None}))
    world.sweep()
    assert pull.status() == "pending"


def test_a_dry_run_and_the_doctor_say_what_is_checked(project, world):
    pull = world.open(change("feature"))
    done = project.run(world.folder, "check", f"acme/widgets#{pull.number}", "--convention", "trailer")
    assert "success: Not checked: its base is no release branch" in done.stdout
    assert (
        "backports to release-1 and release-2 are compared with main"
        in project.run(world.folder, "doctor", "--config", world.config).stdout
    )


def test_a_fetch_of_the_branches_does_not_stand_in_for_one_of_the_default_branch(project, world):
    world.visited(change("version"), base="release-1")
    pull = world.open(citing(change("dial"), project.land("dial")), base="release-1")
    job = Job(kind="thread", repository="acme/widgets", number=pull.number)
    runtime = world.runtime()
    sources = runtime.sources("acme/widgets", runtime.config().repositories["acme/widgets"])
    sources.mirror.fetch_branches(sources.fork_remote)  # as another job does, after this one was queued
    world.do(job)
    assert pull.status() == "success"


def test_a_pull_request_into_main_lends_no_passing_status_to_one_with_the_same_head(project, world):
    backport = world.visited(change("version"), base="release-1")
    world.visit(project.repo.open_pull(backport.head))
    assert backport.status() == "pending"


def test_newer_first_goes_by_the_cited_commit(project, world):
    world.configure(upstream=None, convention="trailer", features=["newer-first", "cherry-pick"])
    dial = project.land("dial")
    [note] = world.visited(citing(change("dial"), dial), base="release-1").said("would lose it")
    assert f"backport-bot pick {dial[:12]} --to release-2 --convention trailer\n" in note
    assert "`main`" not in note


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_copy_of_a_pull_request_into_main_is_valid(project, world, method):
    world.configure(upstream=None, convention="trailer", features=["cherry-pick"])
    original = project.merged(change("dial"), change("retry"), method=method)
    world.say(original, "maintainer", "/cherry-pick release-1")
    [copy] = [pull for pull in project.repo.pulls if pull.head_ref]
    world.visit(copy)
    assert copy.status() == "success"
    assert project.repo.git("log", "--format=%s", f"release-1..{copy.head}") == "Add retry\nAdd dial"
