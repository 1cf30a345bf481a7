import re
import subprocess

import pytest

from bot.base.names import HOLD
from bot.server.jobs.job import Job
from bot.server.jobs.perform import perform
from tests.repos import git
from tests.world import CARRY


@pytest.fixture
def world(world):
    world.fork.land(("Owners", {"OWNERS": "approvers: [lead]\n"}))
    for branch in ("release-1", "release-2"):
        world.fork.set_branch(branch, world.fork.tip())
    world.configure(features=["cherry-pick", "approve"])
    return world


def opened(world):
    return [pull for pull in world.fork.pulls if pull.head_ref]


def paths(world, copy):
    return world.fork.git("diff", "--name-only", copy.base, copy.head).split()


def carry(name):
    return f"UPSTREAM: <carry>: Add {name}", {name: f"{name}\n"}


@pytest.mark.parametrize("comments", [["/pick 5", "/hold"], ["/pick 5\n/hold"]])
def test_a_backport_has_a_turn_of_its_own_and_no_command_waits_for_it(world, comments):
    world.pick(5)
    pull = world.visited(CARRY)
    asked, *_ = (pull.comment("maintainer", text) for text in comments)
    visit = Job(kind="thread", repository="acme/widgets", number=pull.number)
    [backports] = perform(world.runtime(), world.store, visit).follow_ups
    assert (HOLD in pull.labels, opened(world)) == (True, [])
    assert backports.key != visit.key
    world.hub.tick()
    pull.comment("maintainer", "/hold cancel")
    perform(world.runtime(), world.store, visit)
    world.do(backports)
    world.visit(pull)
    assert (HOLD in pull.labels, len(opened(world))) == (False, 1)
    assert "THUMBS_UP" in asked.reactions


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
@pytest.mark.parametrize("parents_method", ["squash", "rebase"])
def test_a_copy_holds_what_landed_and_cites_the_base(world, parents_method, method):
    parent = world.open(carry("below"))
    child = world.fork.open_pull(world.fork.stack(parent.head, carry("one"), carry("two")))
    world.fork.land(carry("meanwhile"))
    parent.merge(parents_method)
    if method == "rebase":  # GitHub drops what is there already, and may still name an older base
        at = world.hub.now()  # a rebase keeps the authors' dates
        landed = world.fork.rebase(world.branch(carry("one"), carry("two"), at=at), world.fork.tip())
        child.head, stale = world.fork.stack(parent.head, carry("one"), carry("two"), at=at), child.base_sha
        world.fork.git("update-ref", f"refs/pull/{child.number}/head", child.head)
        world.fork.set_branch("main", landed)
        child.base_sha, child.merge_commit = stale, landed
        child.set_state("maintainer", "merged")
    else:
        child.merge(method)
    world.say(child, "maintainer", "/cherry-pick release-1")
    [copy] = opened(world)
    log = world.fork.git("log", "--reverse", "--format=%B", f"release-1..{copy.head}")
    assert paths(world, copy) == ["one", "two"]
    assert re.findall("Add (.*)", log) == ["one", "two"]
    cited = re.findall(r"from commit (\w+)", log)
    assert len(cited) == 2
    assert set(cited) <= set(world.fork.git("rev-list", "main").split())


@pytest.mark.parametrize(
    ("later", "bases"),
    [
        ([("maintainer", "cancel")], []),
        ([("maintainer", "cancel release-1")], ["release-2"]),
        ([("maintainer", "release-1 cancel")], ["release-2"]),
        ([("maintainer", "cancel"), ("maintainer", "release-1")], ["release-1"]),
        ([("passerby", "cancel")], ["release-1", "release-2"]),
    ],
)
def test_a_request_can_be_cancelled(world, later, bases):
    pull = world.open(CARRY)
    for user, words in [("maintainer", "release-1 release-2"), *later]:
        world.say(pull, user, f"/cherry-pick {words}")
    world.visit(pull.merge())
    assert sorted(copy.base for copy in opened(world)) == bases


def test_a_closed_copy_is_made_again_once_its_branch_is_gone(world):
    pull = world.open(CARRY).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    [first] = opened(world)
    first.set_state("maintainer", "closed")
    world.say(pull, "maintainer", "/cherry-pick release-1")
    assert pull.said(f"delete the branch `{first.head_ref}`")
    world.fork.git("update-ref", "-d", f"refs/heads/{first.head_ref}")
    world.say(pull, "maintainer", "/cherry-pick release-1")
    assert [copy.state for copy in opened(world)] == ["closed", "open"]


@pytest.mark.parametrize("method", ["merge", "squash", "rebase"])
def test_a_cherry_pick_waits_for_the_merge_even_if_that_is_missed(world, method):
    pick = world.pick(1)
    pull = world.visited(pick, CARRY, title="[main] Two things", body="```release-note\nFaster.\n```")
    pull.label("maintainer", "kind/bug")
    world.say(pull, "maintainer", "/cherrypick release-2\n/cherry-pick nowhere")
    world.say(pull, "passerby", "/cherry-pick release-1")
    assert not opened(world)
    assert pull.said("no branch `nowhere`")
    assert pull.said("Only collaborators")
    pull.merge(method)
    world.sweep()
    [copy] = opened(world)
    assert copy.title == "[release-2] Two things"
    assert copy.base == "release-2"
    assert copy.assignees == {"maintainer"}
    assert "```release-note\nFaster.\n```" in copy.opening.body
    assert "kind/bug" in copy.labels
    assert world.fork.git("log", "--reverse", "--format=%s", f"release-2..{copy.head}").splitlines() == [
        pick[0],
        CARRY[0],
    ]
    world.say(pull, "maintainer", "/cherry-pick release-2")
    assert opened(world) == [copy]
    assert len(pull.said(f"#{copy.number}")) == 1


def test_a_conflict_opens_nothing_and_gives_commands_that_work(world):
    world.fork.land(("Clash", {"pkg/brand.py": "other\n"}), branch="release-1")
    pull = world.open(CARRY).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1 release-2")
    [reply] = pull.said("`pkg/brand.py`")
    assert [copy.base for copy in opened(world)] == ["release-2"]
    assert not world.fork.tip("backport-bot/cherry-pick-1-to-release-1")
    clone = world.clone()
    subprocess.run(["sh", "-c", re.search(r"```sh\n(.*?)```", reply, re.S)[1]], cwd=clone, capture_output=True)
    assert git(clone, "status", "--short") == "AA pkg/brand.py"


def test_whoever_asks_for_a_pick_is_its_author(world, hub):
    world.pick(5)
    world.pick(6, merge=None)
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5\n/pick #6 release-1\n/pick five")
    [pull] = opened(world)
    assert issue.said("has not yet merged")
    assert issue.said("`/pick 123`")
    assert pull.title == "UPSTREAM: 5: Add part 5"
    world.visit(pull)
    pull.edit("Nobody asked for this.", "maintainer")
    world.say(pull, "maintainer", "/lgtm")
    assert pull.status() == "success"
    assert "lgtm" not in pull.labels
    pull.merge()
    world.say(issue, "maintainer", "/pick 5")
    assert opened(world) == [pull]


@pytest.mark.parametrize("fault", ["POST .*/pulls ", "POST .*git-receive-pack"])
def test_an_interrupted_pick_is_finished_and_not_doubled(world, hub, fault):
    world.pick(5)
    issue = world.fork.open_issue()
    issue.comment("maintainer", "/pick 5 release-1")
    hub.fail(fault, times=1, after_effect=True)
    assert world.visit(issue).unfinished
    world.sweep()
    [pull] = opened(world)
    assert len(issue.said(f"#{pull.number}")) == 1
    assert pull.assignees == {"maintainer"}


def test_a_missing_permission_is_named(world, hub):
    world.pick(5)
    hub.denied.add("Contents")
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5")
    assert issue.said("`Contents`")
    assert not opened(world)


def test_a_waiting_cherry_pick_that_someone_else_edited_is_not_dropped_in_silence(world):
    pull = world.visited(CARRY, user="maintainer", body="/cherry-pick release-1")
    pull.edit("/cherry-pick release-1\n\nA summary", "summary[bot]")
    world.visit(pull.merge())
    assert not opened(world)
    assert pull.said("`/cherry-pick` there does not count")


def test_a_copy_has_a_merges_own_changes(world):
    head, tip = world.branch(CARRY), world.fork.land(("Meanwhile", {"other": "x\n"}))
    amended = world.fork.stack(world.fork.merge_commit(head, tip, "Merge"), ("Amend", {"needed": "y\n"}))
    pull = world.fork.open_pull(world.fork.merge_commit(head, tip, "Merge", f"{amended}^{{tree}}")).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    [copy] = opened(world)
    assert paths(world, copy) == ["needed", "pkg/brand.py"]
    assert world.fork.git("log", "-1", "--format=%s", copy.head) == CARRY[0]
    assert "as one commit" in copy.opening.body


def test_a_pick_that_keeps_failing_holds_up_no_other_command(world, hub):
    world.pick(5)
    hub.fail("git-receive-pack")
    pull = world.open(CARRY)
    pull.comment("maintainer", "/pick 5")
    pull.comment("maintainer", "/hold")
    assert world.visit(pull).unfinished
    assert "do-not-merge/hold" in pull.labels
    assert pull.status() == "pending"


@pytest.mark.parametrize("reference", ["upstream/widgets#5", "{server}/upstream/widgets/pull/5/files"])
def test_pick_takes_every_form_of_reference(world, hub, reference):
    world.pick(5)
    world.say(world.fork.open_issue(), "maintainer", f"/pick {reference.format(server=hub.env['GITHUB_SERVER_URL'])}")
    assert [pull.title for pull in opened(world)] == ["UPSTREAM: 5: Add part 5"]


def test_pick_from_a_further_upstream(world, hub):
    library = hub.create("other/library")
    start = library.land(("Start", {"README": "Library\n"}))
    library.open_pull(library.stack(start, ("Add a helper", {"helper.py": "help = 1\n"})), 5, title="Help").merge()
    world.configure(features=["cherry-pick"], other_upstreams=["other/library"])
    world.say(world.fork.open_issue(), "maintainer", "/pick other/library#5")
    [pull] = opened(world)
    assert world.fork.git("log", "-1", "--format=%s", pull.head) == "UPSTREAM: other/library: 5: Add a helper"


def test_pick_knows_an_earlier_pick_whose_conflicts_were_resolved(world):
    subject, files = world.pick(5)
    world.fork.land((subject, {path: f"adapted = True\n{text}" for path, text in files.items()}))
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5")
    assert issue.said("| `main` | already there |")


def test_a_conflict_names_what_must_come_first(world):
    for number, text in ((5, "# Two\n"), (6, "# Three\n")):
        world.upstream_pull(number, (f"Step {number}", {"README.md": text}))
    world.fork.land(("UPSTREAM: 5: Step 5", {"README.md": "# Two\n"}))
    pull = world.open(("UPSTREAM: 6: Step 6", {"README.md": "# Three\n"})).merge("merge")
    world.say(pull, "maintainer", "/pick 6 release-1\n/cherry-pick release-2")
    [reply] = pull.said("It applies after this earlier change")
    assert "backport-bot pick 5 6 --upstream upstream/widgets" in reply
    assert f"backport-bot pick {world.fork.git('rev-parse', 'main^')[:12]} {pull.head[:12]} --upstream" in reply


def test_pick_takes_a_commit_and_leaves_its_subject_alone_where_commits_are_cited(world):
    world.configure(features=["cherry-pick"], convention="trailer")
    sha = world.upstream.land(("Fix it", {"fix": "fix\n"}))
    pull = world.open(("Other", {"other": "other\n"}))
    world.say(pull, "maintainer", f"/pick {sha[:9]} release-1\n/pick {'e' * 9} release-1")
    [copy] = opened(world)
    assert copy.title == "[release-1] Fix it"
    assert world.fork.git("log", "-1", "--format=%B", copy.head) == f"Fix it\n\n(cherry picked from commit {sha})"
    assert pull.said("names no one commit")
