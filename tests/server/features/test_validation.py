import re
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from bot.base.errors import Unavailable
from bot.base.names import UNVALIDATED, VALIDATED
from bot.server.visit.reconcile import mark_unchecked
from tests.offline import cite
from tests.repos import code, git, module
from tests.world import CARRY


def reasons(world, *changes):
    return [j.reason for j in world.visit(world.open(*changes)).outcome.facts.report.judgements]


def test_lookups_tell_every_state_apart_in_one_request(world, hub):
    closed = world.pick(3, merge=None)
    world.upstream.issues[3].set_state("author", "closed")
    world.upstream.open_issue(4)
    world.upstream.set_branch("scratch", world.upstream.tip())
    world.upstream_pull(6, ("Try", module("try")), base="scratch")
    odd = [(f"UPSTREAM: {number}: Odd", module(f"odd{number}")) for number in (4, 5, 0, 10**12)]
    found = reasons(world, world.pick(1), world.pick(2, merge=None), closed, *odd, ("UPSTREAM: 6: Try", module("try")))
    assert found == ["merged", "open", "closed", "issue", "absent", "absent", "absent", "scratch-branch"]
    assert sum(b"Cited" in call.body for call in hub.calls) == 1


def test_merged_pull_requests_are_remembered(world, hub):
    pull = world.visited(world.pick(1))
    hub.calls.clear()
    world.visit(pull)
    assert not any(b"Cited" in call.body for call in hub.api_calls)
    assert len(hub.api_calls) == 2, "the thread, and whether upstream is public"
    assert not hub.writes


def test_a_rebase_merge_is_compared_whole_and_found_as_an_origin(world):
    one, two = ("Add one", module("one")), ("Add two", module("two"))
    pull = world.upstream_pull(5, one, two, merge=None)
    world.pick(4)
    pull.merge("rebase")
    report = world.visit(world.open(cite(5, one), cite(5, two))).outcome.facts.report
    assert [j.comparison.content for j in report.judgements] == ["identical"] * 2
    assert world.visited(one).said("UPSTREAM: 5: Add one")


def test_only_listed_repositories_vouch(world, hub):
    library = hub.create("third/library")
    library.land(("Start", {"dial.go": code("dial")}))
    library.open_pull(library.stack(library.tip(), ("Fix", {"dial.go": code("dial") + code("fix")})), 7).merge()
    world.fork.land(("UPSTREAM: <carry>: Vendor", {"vendor/third/library/dial.go": code("dial")}))
    pick = ("UPSTREAM: Third/Library: 7: Fix", {"vendor/third/library/dial.go": code("dial") + code("fix")})
    assert reasons(world, pick) == ["foreign-repository"]
    world.configure(other_upstreams=["third/library"])
    assert reasons(world, pick) == ["merged"]


def test_odd_commits_are_judged(world):
    world.configure(prefixes=["DOWNSTREAM: <carry>:"])
    subjects = ["", b"Caf\xe9", "DOWNSTREAM: <carry>: Ours", "UPSTREAM: revert: 1: Undo", "fixup! UPSTREAM: 1: x"]
    found = reasons(world, *((subject, module(f"m{i}")) for i, subject in enumerate(subjects)))
    assert found == ["no-prefix", "no-prefix", "carry", "revert", "fixup"]
    pull = world.fork.open_pull(world.branch(world.pick(1), email="root@localhost"))
    world.visit(pull)
    assert pull.status() == "failure"
    assert pull.said("--reset-author")


def test_one_comment_is_edited_and_a_forged_one_is_left_alone(world):
    pick = world.pick(1)
    pull = world.visited(("Tidy", module("tidy")))
    [comment] = pull.bot_comments
    assert comment.body.startswith("@contributor")
    assert "UPSTREAM: <drop>: Title" in comment.body
    pull.delete_comment(comment, "maintainer")
    forged = world.say(pull, "mallory", comment.body)
    pull.push(world.branch(pick))
    world.visit(pull)
    assert len(pull.bot_comments) == 1
    assert pull.labels == {VALIDATED}
    assert pull.status() == "success"
    assert pull.said("could be automatically validated")
    assert forged.editor is None


def test_the_offered_git_command_works_as_pasted(world):
    _, files = world.pick(1)
    typed = ("UPSTREAM #1 It's `x` $(touch hacked)\n\nBody\n\n# kept", files)
    [command] = re.findall(r"^git commit .*", world.visited(typed).bot_comments[0].body, re.M)
    clone = world.clone(typed)
    subprocess.run(["sh", "-c", command], cwd=clone, check=True)
    assert git(clone, "log", "-1", "--format=%B") == "UPSTREAM: 1: It's `x` $(touch hacked)\n\nBody\n\n# kept"


def test_contributors_text_stays_text(world):
    nasty = "``` ](http://x.test) <img src=x> @passerby #77 <!-- \r/approve \u2028/lgtm \u202e"
    world.upstream_pull(1, ("Add", module("a")))
    files = {"pkg/a.py": f"{code('a')}{nasty}\n", f"/hold\n{nasty}"[1:].replace("//", ""): "x\n"}
    pull = world.visited(("UPSTREAM: 1: Add", files), (f"carry: {nasty}", module("b")))
    [body] = pull.said("validated")
    html = MarkdownIt("commonmark").enable("table").render(body)
    prose = re.sub(r"<code.*?</code>|<!-- backport-bot:.*?-->", "", html, flags=re.S)
    assert "passerby" in html
    assert not re.search("passerby|#77|<img|x.test|<!--", prose)
    assert not [line for line in body.splitlines() if line.lstrip().startswith("/")]
    assert "\u202e" not in body


def test_every_commit_is_read_and_valid_ones_fold_first(world):
    steps = [(f"Step {i} {'x' * 200}", module(f"step{i}")) for i in range(260)]
    world.upstream_pull(1, *steps)
    pull = world.visited(*(cite(1, step) for step in steps), ("Slip something in", module("extra")))
    assert pull.status() == "failure"
    assert pull.said("Slip something in")
    assert pull.said("260 commits, not listed")


def test_problems_that_do_not_fit_are_counted(world):
    world.configure(content="off")
    pull = world.visited(*((f"Step {i} {'x' * 250}", {"f": str(i)}) for i in range(400)))
    assert pull.said("Step 0 ")
    assert re.search(r"\d+ more commits, not listed", pull.bot_comments[0].body)


def test_a_long_thread_is_read_to_its_end(world):
    pull = world.open(CARRY)
    for i in range(230):
        pull.comment("chatter", f"Comment {i}")
        pull.label("chatter", f"label{i % 90}")
        pull.unlabel("chatter", f"label{i % 90}")
    world.visit(pull)
    pull.label("maintainer", VALIDATED)
    world.visit(pull)
    assert len(pull.bot_comments) == 1
    assert pull.status() == "success"


@pytest.mark.parametrize("broken", ["Cited", "^GET /upstream/widgets.git"])
def test_a_failed_lookup_is_an_error(world, hub, broken):
    pull = world.open(world.pick(1), CARRY)
    hub.fail(broken)
    assert world.visit(pull).unfinished
    assert pull.status() == "error"
    assert pull.labels == {UNVALIDATED}
    assert pull.said("could not be processed")
    hub.faults.clear()
    assert not world.visit(pull).unfinished
    assert pull.status() == "pending"


def test_an_upstream_that_is_gone_is_not_the_contributors_fault(world):
    world.configure(upstream="upstream/gone")
    pull = world.visited(("UPSTREAM: 1: x", module("x")))
    assert pull.status() == "error"
    assert pull.said("upstream/gone")


def test_a_token_that_upstream_refuses_falls_back_to_none(world, hub):
    pick = world.pick(1)
    hub.fail("Cited", 403)
    assert reasons(world, pick) == ["merged"]


def test_a_new_head_loses_the_label_even_if_the_thread_cannot_be_read(world, hub):
    pull = world.visited(world.pick(1))
    pull.push(world.branch(CARRY))
    hub.fail("graphql")
    with pytest.raises(Unavailable):
        world.visit(pull)
    mark_unchecked(world.runtime(), "acme/widgets", pull.number, even_if_checked=False)
    assert pull.status() == "error"
    assert pull.labels == {UNVALIDATED}


def test_a_changed_base_changes_the_commits(world):
    world.fork.set_branch("release-1", world.fork.tip())
    world.fork.land(CARRY)
    pull = world.visited(world.pick(1))
    pull.retarget("release-1")
    world.visit(pull)
    assert pull.status() == "pending"


def test_a_shared_head_shows_the_worst_result_while_both_are_open(world):
    world.fork.set_branch("release-1", world.fork.tip())
    world.fork.land(CARRY)
    good = world.open(world.pick(1))
    bad = world.fork.open_pull(good.head, base="release-1")
    for pull in (bad, good):
        world.visit(pull)
    assert good.status() == "pending"
    assert good.labels == {VALIDATED}
    assert bad.labels == {UNVALIDATED}
    assert good.description().startswith(f"#{bad.number}: ")
    bad.set_state("contributor", "closed")
    world.visit(bad)
    assert good.status() == "success"


def test_a_pick_of_an_open_pull_request_is_not_taken_for_an_older_one(world):
    world.upstream_pull(5, ("Add cache", module("cache")))
    world.upstream_pull(6, ("Remove cache", {"pkg/cache.py": None}))
    again = ("Add cache again", {"pkg/cache.py": code("cache") + "lock()\n"})
    world.upstream_pull(9, again, merge=None)
    world.pick(10, merge=None)
    assert [reasons(world, cite(number, again)) for number in (9, 10)] == [["open"], ["wrong-number"]]


def test_a_revert_in_another_repository_is_not_upstreams(world):
    pick = world.pick(5)
    world.upstream_pull(6, ("Bump\n\nReverts other/library#5", module("bump")))
    assert reasons(world, pick) == ["merged"]


def test_a_team_that_the_bot_may_not_see_is_no_obstacle(world):
    pull = world.open(world.pick(1))
    pull.reviewers = {"acme/reviewers"}
    pull.record("ReviewRequested", "maintainer", "acme/reviewers")
    world.visit(pull)
    assert pull.status() == "success"


class TestAcceptanceByLabel:
    def test_holds_through_an_error_until_the_commits_change(self, world, hub):
        pull = world.visited(world.pick(1, merge=None))
        pull.label("maintainer", VALIDATED)
        world.visit(pull)
        assert pull.status() == "success"
        assert pull.labels == {VALIDATED}
        assert pull.said("Accepted by @maintainer")
        hub.fail("Cited", times=1)
        assert world.visit(pull).unfinished
        assert pull.status() == "error"
        world.visit(pull)
        assert pull.status() == "success"
        pull.push(world.fork.stack(pull.head, CARRY))
        world.visit(pull)
        assert pull.status() == "pending"
        assert pull.labels == {UNVALIDATED}

    def test_never_covers_a_head_that_was_not_recorded_yet(self, world, hub):
        pull = world.visited(CARRY)
        pull.push(world.branch(CARRY, ("UPSTREAM: <carry>: More", module("more"))))
        hub.tick()
        pull.label("maintainer", VALIDATED)
        for _ in range(2):
            world.visit(pull)
            assert pull.status() == "pending"

    @pytest.mark.parametrize(("user", "change"), [("triager", CARRY), ("maintainer", ("Bad", module("bad")))])
    def test_needs_write_access_and_well_formed_commits(self, world, user, change):
        pull = world.visited(change)
        pull.label(user, VALIDATED)
        world.visit(pull)
        assert pull.labels == {UNVALIDATED}

    def test_can_be_taken_back(self, world, hub):
        hub.writers.add("lead")
        pull = world.visited(CARRY)
        pull.label("maintainer", VALIDATED)
        world.visit(pull)
        pull.unlabel("lead", VALIDATED)
        hub.fail("collaborators/lead")
        world.visit(pull)
        assert pull.status() == "pending"

    def test_is_lost_with_a_record_that_someone_else_edited(self, world, hub):
        pull = world.visited(CARRY)
        pull.label("maintainer", VALIDATED)
        [comment] = pull.bot_comments
        pull.edit_comment(comment, comment.body.replace("null", "1"), "mallory")
        world.visit(pull)
        assert pull.status() == "pending"
        assert comment.editor == "backport-robot"
        hub.calls.clear()
        world.visit(pull)
        assert not hub.writes


def test_a_missing_permission_is_named_once(world, hub):
    hub.denied.add("Commit statuses")
    pull = world.visited(CARRY)
    assert not world.visit(pull).unfinished
    assert len(pull.said("Commit statuses")) == 1
    assert world.sweep() == []
    hub.denied.clear()
    world.visit(pull)
    assert pull.status() == "pending"
    assert not pull.said("Commit statuses")


@pytest.mark.parametrize("damage", ["packs", "head", "stale lock"])
def test_a_damaged_mirror_is_rebuilt(world, damage):
    world.visited(world.pick(1))
    [mirror] = (world.folder / "cache").glob("mirrors/*/*.git")
    if damage == "packs":
        for pack in mirror.glob("objects/pack/*.pack"):
            pack.chmod(0o644)
            pack.write_bytes(pack.read_bytes()[:40])
    elif damage == "head":
        shutil.rmtree(mirror / "refs")
    else:
        next(mirror.rglob("upstream+widgets/heads")).joinpath("main.lock").touch()
    assert world.visited(world.pick(2)).status() == "success"


class TestSweep:
    def test_passes_over_what_has_not_changed(self, world, hub):
        pulls = [world.open(world.pick(1)), world.open(CARRY)]
        assert world.sweep() == [pull.number for pull in pulls]
        world.pick(2)
        hub.calls.clear()
        assert world.sweep() == []
        assert len(hub.api_calls) == 2  # the list, and whether the repository is still public
        pulls[1].unlabel("maintainer", UNVALIDATED)
        assert world.sweep() == [pulls[1].number]
        world.configure(content="related")
        assert len(world.sweep()) == 2

    def test_notices_that_upstream_took_a_change_out_without_saying_so(self, world):
        pull = world.visited(world.pick(1))
        world.sweep()
        world.upstream_pull(2, ("Simplify", {"pkg/part1.py": None}))
        world.sweep()
        assert pull.status() == "pending"

    def test_notices_a_merge_and_then_a_revert(self, world):
        pull = world.visited(world.pick(1, merge=None))
        world.upstream.issues[1].merge()
        world.sweep()
        assert pull.status() == "success"
        world.upstream_pull(2, ("Undo\n\nReverts upstream/widgets#1", {"pkg/part1.py": None}))
        world.sweep()
        assert pull.status() == "pending"
