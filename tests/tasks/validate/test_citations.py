"""Verdicts on commits that cite a commit."""

import pytest

from bot.project.upstream.history import History
from tests.own_project import change, citing
from tests.repos import code, git, module


def reasons(commits):
    return [(commit["verdict"], commit["reason"]) for commit in commits]


def test_only_the_default_branch_vouches(project):
    proposed = project.world.open(change("proposed")).head
    elsewhere = project.land("elsewhere", "release-2")
    project.repo.git("tag", "v2.0.0", elsewhere)
    found = project.judged(
        citing(change("dial"), "1" * 40, project.land("dial")[:9], elsewhere),
        citing(change("proposed"), proposed),
        citing(change("elsewhere"), elsewhere),
        change("version"),
    )
    assert [commit["reason"] for commit in found] == ["merged", "unvouched", "unvouched", "own"]
    assert found[0]["upstream_commit"] == project.repo.tip()
    assert "only on release-2" in found[2]["message"]


def test_further_branches_vouch_if_configured(project):
    found = project.judged(citing(change("a"), project.land("a", "release-2")), upstream_branches=["release-2"])
    assert reasons(found) == [("valid", "merged")]


def test_content_shows_the_commit_to_cite(project):
    first = project.merged(change("a"), change("b")).head
    squashed = project.merged(change("c"), change("d")).merge_commit
    proposal = project.world.open(change("e"))
    wrong, short = project.land("wrong"), project.land("short")
    proposal.merge("rebase")
    found = project.judged(
        citing(change("b"), wrong),
        ("Add both", module("c") | module("d")),
        citing(change("e"), proposal.head),
        citing(change("short"), short[:5]),
        citing(change("other"), wrong[:5]),
    )
    assert [(commit["verdict"], commit["suggested_commit"]) for commit in found] == [
        ("invalid", sha) for sha in (first, squashed, proposal.merge_commit, short, None)
    ]


def test_an_id_that_fits_two_commits_names_neither(project, monkeypatch):
    sha = project.land("dial")
    select = History._select
    monkeypatch.setattr(
        History, "_select", lambda self, clause, *x: select(self, clause, *x) * (1 + ("LIMIT 2" in clause))
    )
    assert reasons(project.judged(citing(change("dial"), sha[:7]), content="off")) == [("invalid", "ambiguous")]


def test_a_squash_is_held_against_all_that_it_cites_and_nothing_between(project):
    path = "pkg/a.py"
    one = project.repo.land(("One", {path: code("one")}))
    project.land("between")
    two = project.repo.land(("Two", {path: code("one") + code("two")}))
    three, four, five, six = map(project.land, ("three", "four", "five", "six"))
    exact, padded, idle = project.judged(
        citing(("Both", {path: code("one") + code("two")}), two, one),
        citing(("Padded", module("three") | module("four") | module("between")), three, four),
        citing(change("five"), five, six),
    )
    assert (exact["content"], exact["upstream_commits"]) == ("identical", [one, two])
    assert (padded["content"], [part["path"] for part in padded["foreign_lines"]]) == ("adapted", ["pkg/between.py"])
    assert idle["verdict"] == "needs-approval"
    assert f"cites {six[:10]} too, and was not found to contain that" in idle["message"]


def test_a_real_citation_covers_no_other_code(project):
    a, b, c = map(project.land, "abc")
    found = project.judged(
        citing(("Add a", module("a") | {"evil.py": code("evil", 40)}), a),
        citing(("Add b", module("b") | {"less.py": "evil()\n"}), b),
        citing(("[ours] Add c", module("c")), c),
        content="strict",
        prefixes=["[ours]"],
    )
    assert reasons(found) == [("needs-approval", reason) for reason in ("unrelated", "adapted", "carry")]


def test_what_the_branch_descends_from_is_no_backport(project):
    old = project.land("hole")
    project.repo.set_branch("release-1", project.repo.land(("Close the hole", {"pkg/hole.py": None})))
    assert reasons(project.judged(citing(change("hole"), old))) == [("needs-approval", "inherited")]


def test_reverts_fixes_and_the_rest_of_a_pull_request(project):
    repo = project.repo
    whole = project.merged(change("a"), change("b"))
    repo.land((f"Back out\n\nThis reverts commit {whole.merge_commit}.", {"pkg/a.py": None, "pkg/b.py": None}))
    c, d, e, f = repo.git("rev-list", "--reverse", "-4", project.merged(*map(change, "cdef")).head).split()
    repo.land((f"Back out d\n\nThis reverts commit {d}.", {"pkg/d.py": None}))
    fix = repo.land((f"Mend\n\nFixes: {c[:12]}", module("mend")))
    merge = project.merged(change("g"), change("h")).merge_commit
    repo.land(citing(("Earlier", module("f")), f), branch="release-1")
    reverted, kept, last, landed = project.judged(
        citing(change("b"), whole.head),
        citing(change("c"), c),
        citing(change("e"), e),
        citing(("Both", module("g") | module("h")), merge),
    )
    assert [commit["reason"] for commit in (reverted, kept, last)] == ["reverted", "merged", "merged"]
    assert kept["notes"] == [f"Upstream later said that it fixed this in {fix[:10]} (Mend)."]
    assert last["left_out"] == [d]
    assert (landed["content"], landed["left_out"]) == ("identical", [])


def test_lines_that_never_landed_need_approval_unless_their_removal_comes_too(project):
    first = ("Add a", {"pkg/a.py": code("a") + "backdoor()\n"})
    second = ("Tidy", module("a"))
    head = project.merged(first, second).head
    clone = project.clone(citing(first, project.repo.git("rev-parse", f"{head}^"), head), citing(second, head))
    alone, both = (project.check(clone, f"origin/release-1..{end}", "--convention", "trailer") for end in ("@^", "@"))
    assert reasons(alone) == [("needs-approval", "withdrawn")]
    assert reasons(both) == [("valid", "merged")] * 2


def test_a_line_that_an_earlier_commit_took_out_may_be_put_back(project):
    shorter, restored = ("Cut", {"pkg/core.py": code("core", 59)}), ("Restore", {"pkg/core.py": code("core", 61)})
    head = project.merged(shorter, restored).head
    project.repo.land(("Cut too", shorter[1]), branch="release-1")
    assert reasons(project.judged(citing(restored, head))) == [("valid", "merged")]


def test_optional_citations_go_by_content(project):
    dial = project.land("dial")
    found = project.judged(change("version"), change("dial"), citations="optional")
    assert [(commit["verdict"], commit["upstream_commit"]) for commit in found] == [
        ("needs-approval", None),
        ("valid", dial),
    ]


def test_a_later_copy_on_the_default_branch_is_no_origin(project):
    project.repo.land(("Copy the changelog", module("log")), at=4_000_000_000)
    assert reasons(project.judged(("Release 1.1", module("log")))) == [("needs-approval", "own")]


def test_merging_the_default_branch_is_no_backport(project):
    project.land("feature")
    project.land("version", "release-1")
    clone = project.clone()
    git(clone, "merge", "--quiet", "--no-edit", "origin/main")
    done = project.run(clone, "check", "origin/release-1..", "--convention", "trailer", "--strict")
    assert "needs-approval  1 commit of the default branch" in done.stdout
    assert done.exit_code == 1


@pytest.mark.parametrize("command", ["audit", "rebase"])
def test_a_fork_is_rebased_by_its_citations(world, cli, command):
    released = world.upstream_pull(1, change("a")).head
    world.upstream.land(("Rework a", {"pkg/a.py": code("reworked")}))
    world.upstream.git("tag", "v2", "main")
    later = world.upstream_pull(2, change("b")).head
    clone = world.clone(citing(change("a"), released), citing(change("b"), later), change("brand"))
    done = cli(clone, command, "--onto", "v2", "--convention", "trailer", online=False)
    assert "3 commits: 2 to keep, 1 to drop, 0 to review" in done.output
    if command == "audit":
        assert f"v2 has commit {released[:10]}." in done.output
    else:
        assert git(clone, "log", "-2", "--format=%s").splitlines() == ["Add brand", "Add b"]
        assert "1 now upstream" in done.output


@pytest.mark.parametrize(
    "message",
    [
        "Backport PR #{n}: Add dial (#61)",
        "[1.0] Add dial (GH-{n}) (#61)",
        "Merge pull request #{n} from dev/dial",
        "Add dial\n\nBackports {sha:.10} from main.",
        "[PR #{n}/{sha:.8} backport][1.0] Add dial (#61)",
        "Add dial\n\nPR-URL: https://github.com/acme/widgets/pull/{n}",
    ],
)
def test_a_citation_in_other_words_counts_if_the_content_bears_it_out(project, message):
    pull = project.merged(change("dial"), method="squash")
    message = message.format(n=pull.number, sha=pull.merge_commit)
    right, wrong = project.judged((message, module("dial")), (message, module("other")))
    assert (right["verdict"], right["content"], right["upstream_pr"]) == ("valid", "identical", pull.number)
    assert (wrong["verdict"], wrong["upstream_pr"]) == ("needs-approval", None)


@pytest.mark.parametrize("words", ["Fixes #{n}", "KAFKA-{n}", "See other/repo#{n}", "gh-{n}: its issue"])
def test_a_ticket_is_no_citation_and_the_differences_are_still_shown(project, words):
    pull = project.merged(change("dial"), method="squash")
    [commit] = project.judged((f"Add dial\n\n{words.format(n=pull.number)}", {"pkg/dial.py": code("dial") + "x()\n"}))
    assert (commit["reason"], commit["content"]) == ("uncited", "adapted")
    assert commit["foreign_lines"] == [{"path": "pkg/dial.py", "lines": ["+x()"]}]


def test_a_pr_url_that_the_original_has_too_is_a_citation(project):
    picked = "Add dial\n\nPR-URL: https://github.com/acme/widgets/pull/77", module("dial")
    project.land("earlier")
    project.repo.land(picked)
    [commit] = project.judged(picked)
    assert (commit["verdict"], commit["upstream_pr"]) == ("valid", 77)
