"""One fix onto every branch that needs it: labels, patterns, the table, drafts and resolutions."""

import re
import subprocess

import pytest
from inline_snapshot import snapshot

from bot.base.errors import Paused
from bot.messages.backports import original_title
from bot.project.config.policy import CherryPickOptions
from bot.server.jobs.job import Job
from bot.server.visit.backports.habits import milestone_for
from bot.threads.markers import without_marker
from tests.repos import code, git, go_mod, module, vendored
from tests.world import CARRY, eventually

BRANCHES = ("release-1", "release-2", "release-3")
CLASH = ("UPSTREAM: <carry>: Clash", {"pkg/brand.py": "other\n"})
RESOLVED = {"pkg/brand.py": "other\n" + code("brand")}


@pytest.fixture
def world(world):
    for branch in BRANCHES:
        world.fork.set_branch(
            branch, world.fork.land((f"UPSTREAM: <carry>: Start {branch}", module(branch)), branch="main")
        )
    configure(world)
    return world


def configure(world, *features, **options):
    world.configure(features=["cherry-pick", *features], cherry_pick={"labels": "backport {branch}", **options})


def opened(world):
    return {pull.base: pull for pull in world.fork.pulls if pull.opening.user in world.hub.bot_logins}


def table(thread):
    [comment] = thread.said("### Backports")
    return without_marker(comment)


def states(thread):
    return dict(re.findall(r"(?m)^\| `(.*?)` \| (.*?) \|", table(thread)))


def test_a_label_asks_until_it_is_taken_off(world):
    pull = world.open(CARRY)
    for branch in ("release-1", "Release-2", "nowhere"):
        pull.label("maintainer", f"Backport {branch}")
    world.visit(pull)
    assert table(pull) == snapshot("""\
### Backports of this pull request

| Branch | State | Details |
| --- | --- | --- |
| `nowhere` | requested | There is no such branch. |
| `release-2` | requested | I will open it when this pull request merges. |
| `release-1` | requested | I will open it when this pull request merges. |\
""")
    pull.unlabel("maintainer", "Backport release-1")
    world.visit(pull)
    assert list(states(pull)) == ["nowhere", "release-2"]
    pull.merge().label("maintainer", "backport release-3")
    world.sweep()
    assert sorted(opened(world)) == ["release-2", "release-3"]
    assert not any(copy.labels for copy in opened(world).values())


@pytest.mark.parametrize("user", ["passerby", "labeler[bot]"])
def test_a_label_needs_the_commands_permission(world, user):
    pull = world.open(CARRY).merge()
    pull.label(user, "backport release-1")
    world.visit(pull)
    assert not opened(world)
    assert pull.said(f"asks for nothing, because `{user}` set it")


def test_a_cancel_covers_labels_and_parts_of_a_pattern(world):
    world.fork.set_branch("release-notes", world.fork.tip())
    pull = world.open(CARRY)
    pull.label("maintainer", "backport release-3")
    world.say(pull, "maintainer", "/cherry-pick release-*")
    world.say(pull, "maintainer", "/cherry-pick cancel release-[23]")
    assert states(pull) == {"release-1": "requested"}
    world.visit(pull.merge())
    assert list(opened(world)) == ["release-1"]


def test_the_table_follows_each_backport(world):
    world.fork.land(CLASH, branch="release-1")
    world.fork.land(CARRY, branch="release-3")
    pull = world.open(CARRY).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1, release-2,release-3")
    assert re.sub(r"http\S+|\b[0-9a-f]{10,12}\b", "…", table(pull)) == snapshot("""\
### Backports of this pull request

@maintainer: resolve the conflict for `release-1`, as shown below the table.

| Branch | State | Details |
| --- | --- | --- |
| `release-3` | already there |  |
| `release-2` | open | #2 |
| `release-1` | conflict | It conflicts in `pkg/brand.py`. |

#1 does not apply to `release-1`. It conflicts in `pkg/brand.py`. Run this in your clone, resolve the conflicts as it tells you, and open a pull request from the new branch:

```sh
git fetch … refs/heads/release-1
git switch -c cherry-pick-1-to-release-1 FETCH_HEAD
git fetch … refs/heads/main
git cherry-pick -x …
```

In these files, the branch differs where the change edits. Make the change's edit in the branch's lines, and take none of its surrounding lines that the branch lacks: `pkg/brand.py`.

No earlier changes were found that make it apply. These last touched the conflicting lines:

- commit `…`: `UPSTREAM: <carry>: Clash`\
""")
    copy = opened(world)["release-2"]
    by_hand = world.open((CARRY[0], RESOLVED), base="release-1")
    for step, expected in (
        (lambda: world.visit(by_hand), ("open", "open")),
        (lambda: copy.set_state("maintainer", "closed") or world.visit(copy), ("open", "closed")),
        (lambda: copy.set_state("maintainer", "open") or world.visit(copy), ("open", "open")),
        (lambda: by_hand.merge() and copy.merge() and world.sweep(), ("merged", "merged")),
    ):
        step()
        assert states(pull) == dict(zip(BRANCHES, (*expected, "already there"), strict=True))
    assert len(pull.bot_comments) == 1


def test_a_conflict_after_the_merge_is_posted_anew_so_that_it_notifies(world):
    world.fork.land(CLASH, branch="release-1")
    pull = world.open(CARRY)
    world.say(pull, "maintainer", "/cherry-pick release-1")
    before = {comment.id for comment in pull.bot_comments}
    world.visit(pull.merge())
    [comment] = [comment for comment in pull.bot_comments if "### Backports" in comment.body]
    assert comment.id not in before
    assert "@maintainer" in comment.body


def test_a_table_that_somebody_edits_or_deletes_comes_back_and_makes_nothing_again(world):
    pull = world.open(CARRY).merge()
    pull.label("maintainer", "backport release-1")
    world.visit(pull)
    [comment], copy = pull.bot_comments, opened(world)["release-1"]
    pull.edit_comment(comment, comment.body.replace("open", "merged"), "maintainer")
    world.visit(pull)
    assert states(pull) == {"release-1": "open"}
    copy.set_state("maintainer", "closed")
    world.fork.git("update-ref", "-d", f"refs/heads/{copy.head_ref}")
    pull.delete_comment(comment, "maintainer")
    world.visit(pull)
    assert (states(pull), len(world.fork.pulls)) == ({"release-1": "closed"}, 2)


def test_a_request_that_an_earlier_release_answered_gets_its_row_only_with_the_next_one(world):
    pull = world.open(CARRY).merge()
    pull.comment("maintainer", "/cherry-pick release-1 release-3").reactions.add("ROCKET")
    world.fork.open_pull(world.branch(CARRY, base="release-1"), base="release-1").merge()
    world.visit(pull)
    assert not pull.bot_comments
    world.say(pull, "maintainer", "/cherry-pick release-2")
    assert states(pull) == {"release-2": "open", "release-1": "already there"}


@pytest.mark.parametrize("subject", ["UPSTREAM: 5: Add part 5", "UPSTREAM: <carry>: The same, uncited"])
def test_an_open_backport_is_named_whoever_made_it_and_whichever_copy_is_asked_for(world, subject):
    pick = world.pick(5)
    theirs = world.open((subject, pick[1]), base="release-1")
    pull, issue = world.open(pick, base="release-2").merge(), world.fork.open_issue()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    world.say(issue, "maintainer", "/pick 5 release-1")
    assert not opened(world)
    assert all(f"| open | #{theirs.number}" in table(thread) for thread in (pull, issue))


def test_a_pull_request_that_only_claims_to_be_the_backport_does_not_stand_in_for_it(world):
    subject, _ = world.pick(5)
    world.open((subject, module("other")), base="release-1")
    world.say(world.fork.open_issue(), "maintainer", "/pick 5 release-1")
    assert list(opened(world)) == ["release-1"]


def test_two_threads_that_ask_at_once_get_one_backport(world):
    pull, issue = world.open(world.pick(5)).merge(), world.fork.open_issue()
    assert (
        Job(kind="backports", repository="a/b", number=1).lock_key == Job(kind="backports", repository="a/b").lock_key
    )
    world.serve()
    pull.comment("maintainer", "/cherry-pick release-*")
    issue.comment("maintainer", "/pick 5 release-*")
    eventually(lambda: all(each.said("| `release-1` | open") for each in (pull, issue)))
    world.settle()
    assert sorted(copy.base for copy in world.fork.pulls if copy is not pull) == list(BRANCHES)


def test_newer_first_names_an_open_backport_as_soon_as_it_opens(world):
    configure(world, "newer-first")
    world.fork.land(CARRY)
    older = world.visited(CARRY, base="release-2")
    assert older.said("/cherry-pick release-3")
    newer = world.visited(CARRY, base="release-3")
    assert older.said(f"see that #{newer.number} merges")
    assert not older.said("/cherry-pick release-3")


def test_a_copy_has_the_teams_title_labels_milestone_and_sign_off(world):
    configure(world, title="{title} (#{number} to {branch})", copy_labels="*", signoff=True)
    world.fork.milestones = {1: "v4.0", 2: "v1.3", 3: "v1.2", 4: "v12.0"}
    pull = world.open(CARRY, base="release-3", title="Brand {branch} (#7 to release-3)")
    pull.milestone = 1
    for label in ("Area/UI", "lgtm", "backport release-1"):
        pull.label("maintainer", label)
    world.visit(pull.merge())
    copy = opened(world)["release-1"]
    assert (copy.title, copy.labels, copy.milestone) == ("Brand {branch} (#1 to release-1)", {"Area/UI"}, 3)
    signer = world.fork.git("log", "-1", "--format=Signed-off-by: %cn <%ce>", copy.head)
    assert world.fork.git("log", "-1", "--format=%B", copy.head).endswith(signer)


@pytest.mark.parametrize(
    ("branch", "original", "found"),
    [("release-1.2", "v2.0", 2), ("release-9.9", "v2.0", None), ("stable", "v2.0", None), ("1.2", "Sprint 12", 3)],
)
def test_which_milestone_fits(branch, original, found):
    milestones = [(1, "v2.0"), (2, "1.2.9"), (4, "1.2.10"), (3, "Sprint 12")]
    assert milestone_for(branch, next(each for each in milestones if each[1] == original), milestones) == found


def test_templates_are_checked_and_titles_do_not_pile_up():
    for options, words in (({"title": "{titel}"}, "not a placeholder"), ({"labels": "backport"}, "{branch} once")):
        with pytest.raises(ValueError, match=re.escape(words)):
            CherryPickOptions(**options)
    assert original_title("[{branch}] {title}", "1.x", "[1.x] Fix") == "Fix"
    assert original_title("{title} (#{number})", "main", "Fix (#12)") == "Fix (#12)"


@pytest.mark.parametrize("as_app", [True, False])
def test_github_signs_an_apps_commits_and_the_author_becomes_a_co_author(world, hub, as_app):
    configure(world, verified=True)
    world.credentials = hub.app_env if as_app else hub.env
    pull = world.open(CARRY, world.pick(5)).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    copy = opened(world)["release-1"]
    commits = world.fork.git("rev-list", f"release-1..{copy.head}").split()
    assert len(commits) == 2
    assert (world.fork.signed == set(commits)) == as_app
    assert ("did not sign" in copy.opening.body) != as_app
    author = world.fork.git("log", "-1", "--format=%an <%ae>", pull.head)
    assert world.fork.git("log", "-1", "--format=%B", copy.head).endswith(f"Co-authored-by: {author}")
    assert not world.fork.git("for-each-ref", "refs/backport-bot")


@pytest.mark.parametrize("ours", [{"pkg/core.py": "other\n"}, {"pkg/core.py": None}, {"pkg/core.py": "\0"}])
def test_a_draft_cannot_pass_whatever_the_kind_of_conflict(world, ours):
    configure(world, conflicts="draft")
    world.fork.land(("UPSTREAM: <carry>: Clash", ours), branch="release-1")
    world.upstream_pull(5, ("Fix", {"pkg/core.py": code("core", 61)}), ("More", module("more")))
    world.say(issue := world.fork.open_issue(), "maintainer", "/pick 5 release-1")
    world.visit(draft := opened(world)["release-1"])
    assert (draft.draft, draft.status(), states(issue)) == (True, "failure", {"release-1": "conflict"})
    assert "`pkg/core.py`" in draft.opening.body


def test_one_resolved_draft_resolves_the_others_but_nobodys_commits_are_replaced(world):
    configure(world, conflicts="draft")
    for branch in BRANCHES:
        world.fork.land(CLASH, branch=branch)
    pull = world.open(CARRY).merge()
    world.say(pull, "maintainer", "/cherry-pick release-*")
    first, second, third = map(opened(world).get, BRANCHES)
    start, finish = re.findall(r"```sh\n(.*?)```", table(pull), re.S)
    clone = world.clone()
    subprocess.run(["sh", "-c", start], cwd=clone, capture_output=True)
    (clone / "pkg/brand.py").write_text(RESOLVED["pkg/brand.py"])
    git(clone, "add", "--update")
    git(clone, "-c", "core.editor=true", "cherry-pick", "--continue")
    subprocess.run(["sh", "-c", finish.replace("://", f"://dev:{world.hub.token}@")], cwd=clone, check=True)
    world.visit(third)
    assert "comment `/cherry-pick release-2 release-1`" in table(pull)
    theirs = world.fork.stack(first.head, ("Work in progress", {"notes": "x\n"}))
    world.fork.set_branch(first.head_ref, theirs)
    first.push(theirs)
    world.say(pull, "maintainer", "/cherry-pick release-2 release-1")
    assert (second.draft, world.fork.git("show", f"{second.head}:pkg/brand.py")) == (
        False,
        RESOLVED["pkg/brand.py"].strip(),
    )
    assert f"resolution from #{third.number}" in second.opening.body
    assert world.fork.tip(first.head_ref) == theirs


@pytest.mark.parametrize(
    ("user", "merged", "reused"), [("member", False, True), ("stranger", False, False), ("stranger", True, True)]
)
def test_a_resolution_is_reused_unless_only_an_outsider_stands_behind_it(world, hub, user, merged, reused):
    hub.members.add("member")
    for branch in BRANCHES:
        world.fork.land(CLASH, branch=branch)
    pull = world.open(CARRY).merge()
    message = f"{CARRY[0]}\n\n(cherry picked from commit {pull.head})"
    newest = world.open((message, RESOLVED), base="release-3", user=user)
    if merged:
        newest.merge()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    assert states(pull) == {"release-1": "open" if reused else "conflict"}
    assert ("reuses the resolution from" in table(pull)) == reused


def test_a_push_that_times_out_is_explained_and_holds_up_no_other_branch(world):
    hook = world.fork.path / "hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    refusal = "Unable to determine if workflow can be created or updated due to timeout"
    hook.write_text(f"#!/bin/sh\ngrep -q release-2 || exit 0\necho '{refusal}' >&2\nexit 1\n")
    hook.chmod(0o755)
    pull = world.open(CARRY).merge()
    pull.comment("maintainer", "/cherry-pick release-1 release-2")
    assert world.visit(pull).unfinished
    assert states(pull) == {"release-2": "requested", "release-1": "open"}
    assert "write access to `Workflows`" in table(pull)
    hook.unlink()
    world.visit(pull)
    assert set(states(pull).values()) == {"open"}


def test_a_bump_that_must_be_regenerated_opens_only_a_draft_whose_commands_work(world):
    world.fork.land(("UPSTREAM: <carry>: Vendor", vendored("v0.1.0")), branch="release-1")
    world.upstream_pull(4, ("Use net", go_mod(net="v0.2.0")))
    world.upstream_pull(5, ("Bump net", go_mod(net="v0.3.0")))
    world.configure(features=["cherry-pick"], regenerate="sed -i s/v0.1.0/v0.3.0/ vendor/modules.txt")
    pull = world.open(CARRY)
    world.say(pull, "maintainer", "/pick 5 release-1")
    draft = opened(world)["release-1"]
    assert draft.draft
    assert "as a draft" in table(pull)
    [commands] = re.findall(r"(?s)```sh\n(.*?)```", draft.opening.body)
    commands = commands.replace(f"{world.hub.url}/acme/widgets.git", str(world.fork.path))
    subprocess.run(["bash", "-ec", commands], cwd=world.clone(), env=world.environment(), check=True)
    branch = world.fork.tip("backport-bot/pick-5-to-release-1")
    assert "v0.3.0" in world.fork.git("show", f"{branch}:vendor/modules.txt")


def test_a_draft_leaves_out_a_file_that_the_branch_lacks_and_says_that_it_lacks_the_cause(world):
    configure(world, conflicts="draft")
    world.upstream_pull(4, ("Serve QUIC", {"quic.py": code("quic")}))
    world.upstream_pull(5, ("Fix a hang, caused by #4", {"quic.py": code("quic", 13)}))
    world.say(world.open(CARRY), "maintainer", "/pick 5 release-1")
    draft = opened(world)["release-1"]
    assert world.fork.git("diff", "--name-only", "release-1", draft.head) == "UNRESOLVED_CONFLICTS"
    assert "probably not affected" in draft.opening.body
    assert "The branch does not have these files" in draft.opening.body


def test_a_rulesets_long_refusal_gets_its_remedy_and_names_the_rule(world):
    (hook := world.fork.path / "hooks/pre-receive").parent.mkdir(exist_ok=True)
    refusal = (
        "error: GH013: Repository rule violations\n\n- Commits must have verified signatures.\n  Found 9 violations:"
    )
    hook.write_text(f"#!/bin/sh\necho '{refusal}' >&2\nseq 40 >&2\nexit 1\n")
    hook.chmod(0o755)
    pull = world.open(CARRY).merge()
    world.say(pull, "maintainer", "/cherry-pick release-1")
    assert "`cherry_pick.verified: true`" in table(pull)
    assert "`Commits must have verified signatures.`" in table(pull)


def test_a_pull_request_that_was_submitted_too_quickly_waits_like_any_rate_limit(world, hub):
    pull = world.open(CARRY).merge()
    pull.comment("maintainer", "/cherry-pick release-1")
    hub.fail("POST .*/pulls ", 422, times=1, message="Validation Failed: was submitted too quickly")
    with pytest.raises(Paused):
        world.visit(pull)
    world.visit(pull)
    assert states(pull) == {"release-1": "open"}


def test_two_patterns_together_do_not_get_past_the_limit(world, monkeypatch):
    monkeypatch.setattr("bot.server.visit.backports.backporter.MOST_BRANCHES", 2)
    pull = world.open(CARRY).merge()
    assert "CONFUSED" in world.say(pull, "maintainer", "/cherry-pick release-[12] release-[23]").reactions
    assert pull.said("That asks for 3 branches")
    assert not pull.said("### Backports")
