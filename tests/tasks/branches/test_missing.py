import json
import re
import shlex

import pytest

from tests.repos import code, git, go_mod, module


def carry(name, files=None):
    return f"UPSTREAM: <carry>: {name}", files or module(name)


def subjects(found):
    return [change["subject"].removeprefix("UPSTREAM: ") for change in found["changes"]]


def test_only_what_an_upgrade_would_lose_is_listed(world, branch, upstream_tip, ask):
    fork = world.fork
    for repo in (world.upstream, fork):
        repo.land(("Prepare", go_mod(net="v0.1.0") | {"Dockerfile": "FROM golang:1.20\n"}))
    in_new_base = world.pick(11)
    new_base = upstream_tip()
    world.upstream_pull(12, ("One", module("one")), ("Two", module("two")))
    start = fork.git("rev-parse", f"{new_base}^")
    old = branch(
        "release-1",
        (in_new_base[0], {"pkg/part11.py": code("part11") + code("shim", 8)}),
        carry("folded"),
        carry("corrected", {"pkg/folded.py": code("folded", 4) + code("corrected")}),
        carry("lost"),
        carry("tried"),
        ('Revert "UPSTREAM: <carry>: tried"', {"pkg/tried.py": None}),
        ("UPSTREAM: <drop>: Pin", module("pin")),
        carry("bump net", go_mod(net="v0.2.0")),
        carry("newer image", {"Dockerfile": "FROM golang:1.21\n"}),
        ("UPSTREAM: 12: One", module("one")),
        ("UPSTREAM: 12: Two", module("two")),
        ("UPSTREAM: 11: Other code", module("impostor")),
        on=start,
    )
    joined = fork.merge_commit(new_base, old, "Join", tree=f"{new_base}^{{tree}}")
    everything = {"pkg/folded.py": code("folded", 4) + code("corrected"), "Dockerfile": "FROM golang:1.22\n"}
    branch("release-2", carry("all", everything | go_mod(net="v0.3.0")), on=joined)
    found = ask("missing", "release-2", "--from", "release-1")
    assert subjects(found) == ["11: Add part 11", "<carry>: lost", "12: One", "11: Other code"]
    adapted, lost, pick, impostor = found["changes"]
    assert (adapted["group"], adapted["lacking"]) == ("adapted", ["pkg/part11.py"])
    assert lost["message"] == "a rebase left it behind"
    assert (pick["upstream_pr"], len(pick["shas"])) == (12, 2)
    assert pick["command"].startswith("backport-bot pick 12 --to origin/release-2")
    assert impostor["upstream_pr"] is None


@pytest.mark.parametrize("by", ["fork", "upstream"])
def test_a_rewritten_change_needs_nothing_only_if_the_new_lines_are_upstreams(world, bot, ask, by):
    reworked = {"pkg/part11.py": code("part11", 6) + code("reworked", 6)}
    first = world.pick(11)
    if by == "upstream":
        world.upstream_pull(12, ("Rework", reworked))
    world.fork.land(first, ("UPSTREAM: 12: Rework", reworked))
    done = bot("missing", "main", "--from-upstream", "main")
    assert done.exit_code == (by == "fork")
    [row] = ask("where", 11, "main")["branches"]
    assert (row["rewritten"], world.fork.tip()[:10] in row["message"]) == (by, True)
    [row] = ask("pick", 11, "--to", "main")["branches"]
    assert (row["already_there"], bool(row["warnings"])) == (([], True) if by == "fork" else (["11"], False))


@pytest.mark.parametrize("instead", ["", "log_only()\n"])
@pytest.mark.parametrize("source", [("--from", "release-1"), ("--from-upstream", "main")])
def test_an_inherited_fix_that_the_fork_took_out_is_listed(world, branch, upstream_tip, ask, source, instead):
    def file(check, last=""):
        return {"pkg/api.py": code("top") + check + code("bottom") + last}

    world.upstream_pull(10, ("Begin", file("", "old()\n")))
    world.upstream_pull(11, ("Check", file("check()\n", "old()\n")))
    branch("release-1", on=upstream_tip())
    branch("main", carry("Ours", file(instead, "ours()\n")), on=upstream_tip())
    [change] = ask("missing", "main", *source)["changes"]
    assert (change["upstream_pr"], change["group"]) == (11, "overridden")
    assert ask("missing", "main", *source, "--since", source[1])["all_clear"]


def test_a_fork_that_is_too_large_to_search_gets_no_all_clear(world, branch, upstream_tip, bot, monkeypatch):
    world.pick(11)
    branch("main", carry("Ours", {"pkg/part11.py": code("other")}), on=upstream_tip())
    monkeypatch.setattr("bot.changes.search.echoes.MOST_FILES", 0)
    done = bot("missing", "main", "--from-upstream", "main")
    assert (done.exit_code, "pass --since" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("more", "tag", "exit_code"), [({}, "v1.0.1", 0), ({}, "v7.7", 1), ({"conf.py": "hours = 0.5\n"}, "v1.0.1", 1)]
)
def test_a_release_needs_nothing_only_if_it_just_sets_the_version_of_its_tag(world, bot, more, tag, exit_code):
    for repo in (world.upstream, world.fork):
        repo.land(("Prepare", {"about.py": 'version = "1.0.1-dev"\n', "conf.py": "hours = 720.0\n"}))
    world.upstream.git("tag", tag, world.upstream.land(("Release 1.0.1", {"about.py": 'version = "1.0.1"\n'} | more)))
    assert bot("missing", "main", "--from-upstream", "main").exit_code == exit_code


def test_a_fix_is_listed_although_both_branches_have_renamed_its_file(world, ask):
    def moved(check):
        return {"pkg/api.py": None, "pkg/new.py": code("top", 30) + check + code("bottom")}

    for repo in (world.upstream, world.fork):
        repo.land(("Prepare", {"pkg/api.py": code("top", 30) + code("bottom")}))
    world.upstream_pull(11, ("Check", {"pkg/api.py": code("top", 30) + "check()\n" + code("bottom")}))
    world.upstream_pull(12, ("Rename", moved("check()\n")))
    world.fork.land(("UPSTREAM: 12: Rename", moved("")))
    assert 11 in [change["upstream_pr"] for change in ask("missing", "main", "--from-upstream", "main")["changes"]]


def test_a_drop_is_left_out_unless_it_names_an_advisory(world, branch, ask):
    branch("release-1", ("UPSTREAM: <drop>: Pin", module("pin")), ("UPSTREAM: <drop>: CVE-2030-1234", module("fix")))
    assert subjects(ask("missing", "main", "--from", "release-1")) == ["<drop>: CVE-2030-1234"]


def test_upstreams_fixes_count_even_under_a_reverted_rebase(world, upstream_tip, ask):
    fork = world.fork
    fork.land(carry("brand"))
    world.pick(11)
    merge = fork.merge_commit(fork.tip(), upstream_tip(), "Rebase")
    fork.set_branch("main", merge)
    fork.land((f'Revert "Rebase"\n\nThis reverts commit {merge}.', {"pkg/part11.py": None}))
    [change] = ask("missing", "main", "--from-upstream", "main")["changes"]
    assert (change["upstream_pr"], change["state"]) == (11, "reverted")


def test_security_fixes_come_first_and_each_command_works(world, bot, ask, monkeypatch):
    upstream = world.upstream
    first = world.upstream_pull(11, ("=Tidy | @all", module("tidy"))).merge_commit
    world.upstream_pull(12, ("Check it\n\nFor cve-2026-12345.", module("check")), ("Test", module("test")))
    private = upstream.stack(upstream.tip(), ("Reproduce", module("reproduce")), ("Mend", module("mend")))
    upstream.set_branch("main", upstream.merge_commit(upstream.tip(), private, "Merge commit from fork\n\nAuthorise"))
    question = ("missing", "main", "--from-upstream", "main")
    changes = ask(*question)["changes"]
    assert [(c["subject"], c["advisories"], c["security"]) for c in changes] == [
        ("=Tidy | @all", [], False),
        ("Check it", ["CVE-2026-12345"], True),
        ("Authorise", [], True),
    ]
    done = bot(*question, "--format", "tsv")
    assert done.exit_code == 1
    assert [row.split("\t")[2] for row in done.stdout.splitlines()[1:]] == ["Check it", "Authorise", "'=Tidy | @all"]
    assert "| `=Tidy \u2223 @all` |" in bot(*question, "--format", "markdown").stdout
    assert bot(*question).stdout.split("\n\n")[1].startswith("[CVE-2026-12345] upstream pull request 12")
    assert subjects(ask(*question, "--since", first)) == ["Check it", "Authorise"]
    for change in changes:
        [row] = ask(*shlex.split(change["command"])[1:])["branches"]
        git(bot.clone, "reset", "--quiet", "--hard", row["created"])
    done = bot(*question)
    assert (done.exit_code, done.stdout) == (0, "main lacks nothing that upstream's main has.\n")
    monkeypatch.setattr("bot.tasks.branches.gaps.GAP_CHANGES", 2)
    assert "over the limit of 2" in bot("missing", "origin/main", "--from-upstream", "main").stderr


def test_online_the_commits_of_a_rebase_merge_are_one_pull_request(world, bot):
    world.upstream_pull(11, ("One", module("one")), ("Two", module("two")), merge="rebase")
    done = bot("missing", "main", "--from-upstream", "main", "--format", "json", online=True)
    [change] = json.loads(done.stdout)["changes"]
    assert (change["upstream_pr"], len(change["shas"]), change["applies"]) == (11, 2, True)


def test_what_needs_action_leads_and_all_else_is_folded_or_counted(world, bot, ask):
    for repo in (world.upstream, world.fork):
        repo.land(("Prepare", {"ci.yaml": "tag: builder-4.18\n"}))
    world.fork.land(world.pick(10), carry("ci", {"ci.yaml": "tag: builder-4.21\n"}))
    for number in range(11, 22):
        world.pick(number)
    world.upstream_pull(30, ("Mend part 11", {"pkg/part11.py": code("part11") + "mended()\n"}))
    world.upstream_pull(31, ("Guard part 10\n\nFollow-up to #10", module("guard")))
    world.upstream_pull(32, ("Prepare release 1.0.1", {"VERSION": "1.0.1\n", "CHANGELOG.md": "Many things\n"}))
    world.upstream_pull(33, ("Reword", {"CHANGELOG.md": "Some things\n"}))
    world.upstream_pull(34, ("Follow the builders", {"ci.yaml": "tag: builder-4.19\n"}))
    world.upstream_pull(35, ("Mend part 12 for CVE-2026-1234", {"pkg/part12.py": code("part12") + "mended()\n"}))
    question = ("missing", "main", "--from-upstream", "main")
    found, text = ask(*question), bot(*question).stdout
    assert {c["upstream_pr"]: c["group"] for c in found["changes"]} == dict.fromkeys(range(11, 22), "other") | {
        30: "no-such-code",
        31: "follow-up",
        32: "release",
        34: "release",
        35: "security",
    }
    assert found["left_out"] == {"release": 0, "notes": 1, "no-such-code": 0, "regenerated": 0, "withdrawn": 0}
    assert re.findall(r"pick (\d+) --to", text) == ["35", "31"]
    assert "fixes or reverts upstream pull request 10, which the branch has" in text
    assert "Folded: 11 other changes" in text
    assert len(re.findall(r"pick (\d+) --to", bot(*question, "--all").stdout)) == 17


@pytest.mark.parametrize(
    ("title", "files"),
    [
        ("Release the lock", {"pkg/lock.py": "timeout = 30\n"}),
        ("Bump jetty to version 9.4.1", {"build.gradle": "jetty: 9.4.1\n"}),
        ("Release 1.0.1", {"VERSION": "1.0.1\n", "pkg/fix.py": "check(user)\n"}),
    ],
)
def test_a_fix_is_not_taken_for_a_release(world, ask, title, files):
    world.upstream_pull(5, (title, files))
    assert subjects(ask("missing", "main", "--from-upstream", "main")) == [title]
