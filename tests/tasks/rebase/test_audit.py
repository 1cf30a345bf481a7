import csv
import json
import subprocess
from html.parser import HTMLParser

import pytest

from tests.rebases import rebased, release
from tests.repos import code, git, module
from tests.world import CARRY


@pytest.fixture
def audit(world, cli):
    """Audit the fork's main in this process, onto upstream's main unless told otherwise."""

    def run(*args, onto="main", online=False):
        clone = world.folder / "clone" if (world.folder / "clone").exists() else world.clone()
        return cli(clone, "audit", "--onto", onto, *args, online=online)

    return run


def commits(audit, *args, **options):
    done = audit("--format", "json", *args, **options)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)["commits"]


def expect(world, audit, table, **options):
    world.fork.land(*(change for change, _ in table))
    found = commits(audit, **options)
    assert [(c["subject"], f"{c['action']} {c['basis']}") for c in found] == [
        (change[0].partition("\n")[0], outcome) for change, outcome in table
    ]
    return found


def carry(title, files):
    return f"UPSTREAM: <carry>: {title}", files


def core(**lines):
    text = code("core", 60).splitlines(keepends=True)
    for name, line in lines.items():
        text[int(name[1:])] = f"{line}\n"
    return {"pkg/core.py": "".join(text)}


def sync(world):
    """Upstream's main, fetched into the fork."""
    world.fork.git("fetch", "--quiet", world.upstream.path, "main")
    return world.upstream.tip()


def test_picks(world, audit):
    same, edited, grown, reverted = (world.pick(1), world.pick(2, "rebase"), world.pick(3), world.pick(4))
    world.upstream_pull(5, ("Rewrite", {"pkg/part2.py": code("new"), "pkg/part3.py": code("newer")}))
    world.upstream_pull(6, ("Take it out\n\nReverts upstream/widgets#4", {"pkg/part4.py": None}))
    world.pick(7)
    world.upstream.git("tag", "v2", "main")
    world.upstream_pull(9, ("Refused", module("refused")), merge=None).set_state("author", "closed")
    table = [
        (same, "drop same-content"),
        (edited, "drop released"),
        ((grown[0], {"pkg/part3.py": code("part3") + "ours = True\n"}), "review adapted"),
        (reverted, "review reverted"),
        (("UPSTREAM: 7: Something else", module("else")), "review miscited"),
        (world.pick(8), "keep unreleased"),
        (("UPSTREAM: 9: Refused", module("refused")), "review closed"),
        (world.pick(10, merge=None), "keep unmerged"),
        (("UPSTREAM: 99: Nothing", module("nothing")), "review miscited"),
        (("UPSTREAM: other/parts: 1: Vendored", module("vendored")), "keep other-repository"),
    ]
    found = expect(world, audit, table, onto="v2", online=True)
    assert "1 line of its own in pkg/part3.py" in found[2]["reason"]
    assert found[0]["upstream_url"].endswith("/upstream/widgets/pull/1")


def test_release_branch_twins(world, audit):
    world.upstream.set_branch("release-1.0", world.upstream.tip())
    for number, name in ((1, "same"), (3, "edited")):
        world.upstream_pull(number, (f"Add {name}", module(name)))
        world.upstream_pull(number + 1, (f"[1.0] Add {name}", module(name)), base="release-1.0")
    world.upstream.land(("Rewrite", {"pkg/edited.py": code("rewritten")}))
    table = [
        (("UPSTREAM: 2: Add same", module("same")), "drop same-content"),
        (("UPSTREAM: 4: Add edited", module("edited")), "drop twin"),
    ]
    assert "pull request 3" in expect(world, audit, table)[1]["reason"]


@pytest.mark.parametrize(("ours", "outcome"), [("v1.2.0", "drop passed"), ("v1.10.0", "review adapted")])
def test_a_redone_bump_is_dropped_only_once_the_target_has_caught_up(world, audit, ours, outcome):
    def requiring(version):
        return {"go.mod": f"module widgets\n\nrequire example.com/net {version}\n"}

    for repo in (world.upstream, world.fork):
        repo.set_branch("main", repo.stack(repo.tip(), ("Require", requiring("v1.0.0")), at=1_600_000_000))
    world.upstream_pull(1, ("Bump", requiring("v1.3.0")))
    expect(world, audit, [(("UPSTREAM: 1: Bump", requiring(ours)), outcome)])


@pytest.mark.parametrize(("bumped", "outcome"), [("net", "drop passed"), ("own", "keep carry")])
def test_a_passed_bump_is_dropped_after_a_carry_that_vendors_and_conflicts_in_go_mod(world, audit, bumped, outcome):
    def requiring(**versions):
        listed = "".join(f"\texample.com/{name} {version}\n" for name, version in versions.items())
        return {"go.mod": f"module widgets\n\nrequire (\n{listed})\n"}

    def vendoring(**versions):
        listed = "".join(f"# example.com/{name} {version}\n## explicit\n" for name, version in versions.items())
        files = {f"vendor/example.com/{name}/a.go": f"// {version}\n" for name, version in versions.items()}
        return requiring(**versions) | files | {"vendor/modules.txt": listed}

    for repo in (world.upstream, world.fork):
        repo.set_branch("main", repo.stack(repo.tip(), ("Require", requiring(net="v1.0.0")), at=1_600_000_000))
    world.upstream_pull(1, ("Bump", requiring(net="v1.3.0")))
    old = {"net": "v1.0.0", "own": "v1.0.0"}
    bump = carry("Bump", vendoring(**old | {bumped: "v1.2.0"}))
    expect(world, audit, [(carry("Vendor", vendoring(**old)), "keep carry"), (bump, outcome)])


def test_carries_are_tried_on_top_of_each_other(world, audit):
    world.upstream_pull(1, ("Theirs", module("both") | {"README.md": "# Theirs\n"}))
    table = [
        (carry("Ours too", module("both")), "drop same-content"),
        (carry("Add", module("a") | module("b")), "keep carry"),
        (carry("Edit", {"pkg/a.py": code("a") + "more\n"}), "keep carry"),
        # The target has no such file either, but the first carry would bring it.
        (carry("Remove", {"pkg/b.py": None}), "keep carry"),
        (carry("Rename", {"README.md": "# Ours\n"}), "keep carry"),
        (("UPSTREAM: <drop>: Generate", module("generated")), "drop marked-drop"),
        (carry("Edit what is dropped", {"pkg/generated.py": "edited\n"}), "keep carry"),
        (("upstream <carry> Nearly", module("c")), "keep carry"),
        (("drop: Nearly", module("d")), "review unsure-drop"),
        (("Quick fix", module("e")), "review no-prefix"),
    ]
    found = expect(world, audit, table)
    assert [c["conflicts"] for c in found if c["conflicts"]] == [["README.md"]]


def test_the_same_line_elsewhere_is_no_twin(world, audit):
    def inserting(position, text):
        lines = text["pkg/core.py"].splitlines(keepends=True)
        return {"pkg/core.py": "".join([*lines[:position], "release_the_lock()\n", *lines[position:]])}

    world.upstream_pull(1, ("Unlock", inserting(50, core())))
    world.upstream.land(("Edit", inserting(50, core(_4="four", _5="five"))))
    [found] = expect(world, audit, [(carry("Unlock", inserting(5, core())), "keep carry")])
    assert found["conflicts"] == ["pkg/core.py"]


def test_a_pick_that_restores_what_upstream_removed(world, audit):
    again = world.pick(1)
    world.upstream.land(("Tidy up", {"pkg/part1.py": None}))
    world.fork.set_branch("main", sync(world))
    expect(world, audit, [(again, "review gone-again")])


def test_reverts(world, audit):
    released = world.pick(1)
    table = [
        (carry("Try", core(_5="try")), "drop undone"),
        (carry("Between", core(_5="try", _40="other")), "keep carry"),
        (('Revert "UPSTREAM: <carry>: Try"\n\nThis reverts commit 0123abc.', core(_40="other")), "drop undoes"),
        (carry("Two", module("a") | module("b")), "keep carry"),
        (("UPSTREAM: revert: <carry>: Two", {"pkg/a.py": None}), "review unpaired-revert"),
        (carry("Again", module("c")), "keep carry"),
        (('Revert "Again"', {"pkg/c.py": None}), "drop undone"),
        (('Reapply "Again"', module("c")), "drop undoes"),
        (released, "drop undone"),
        (("UPSTREAM: revert: 1: Add part 1", {"pkg/part1.py": None}), "review comes-back"),
        (carry("Paused", module("d")), "review undone-for-now"),
        (("UPSTREAM: <drop>: Revert until the rebase", {"pkg/d.py": None}), "drop marked-drop"),
    ]
    expect(world, audit, table)


def test_the_revert_of_a_whole_pull_request(world, audit):
    world.open(carry("One", module("a")), carry("Two", module("b"))).merge()
    world.fork.land(('Revert "Both"', {"pkg/a.py": None, "pkg/b.py": None}))
    assert [c["action"] for c in commits(audit)] == ["drop"] * 3


@pytest.mark.parametrize("upstream_first", [True, False])
def test_earlier_rebases_joined_with_merge_ours(world, audit, upstream_first):
    fork = world.fork
    old = fork.land(CARRY, carry("Given up", module("gone")))
    world.pick(1)
    new = sync(world)
    joined = fork.merge_commit(*((new, old) if upstream_first else (old, new)), "Join", f"{new}^{{tree}}")
    rebase = fork.open_pull(fork.stack(joined, CARRY))
    fork.land(carry("Meanwhile", module("late")))
    rebase.merge()
    world.pick(2)
    assert sorted(c["subject"] for c in commits(audit)) == [CARRY[0], "UPSTREAM: <carry>: Meanwhile"]
    assert "2 commits that `merge -s ours` left behind" in audit().stdout
    assert [c["subject"] for c in commits(audit, "--since", "HEAD^")] == [CARRY[0]]


def test_a_merge_is_listed_only_for_changes_of_its_own(world, audit):
    fork = world.fork
    fork.land(CARRY)
    world.pick(1)
    fork.set_branch("main", fork.merge_commit(fork.tip(), sync(world), "Clean"))
    world.pick(2)
    tree = fork.stack(fork.merge_commit(fork.tip(), sync(world), "-"), ("-", module("extra")))
    fork.set_branch("main", fork.merge_commit(fork.tip(), sync(world), "Mended", f"{tree}^{{tree}}"))
    assert [(c["subject"], c["action"]) for c in commits(audit)] == [(CARRY[0], "keep"), ("Mended", "review")]
    assert audit("--format", "todo").stdout.count("\npick ") == 1
    assert "1 commit of upstream's own" in audit(onto=world.upstream.git("rev-parse", "main^")).stdout


@pytest.mark.parametrize("comment", ["#", ";"])
def test_the_todo_list_works_as_its_header_says(world, audit, comment):
    hostile = carry("x\rexec touch ran", module("odd"))
    world.fork.land(world.pick(1), hostile, ("UPSTREAM: <drop>: Old", module("old")), ("Quick", module("quick")))
    clone = world.clone()
    git(clone, "config", "core.commentChar", comment)
    before = {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()}
    todo = audit("--format", "todo").stdout
    assert {path: path.read_bytes() for path in clone.rglob("*") if path.is_file()} == before
    (world.folder / "rebase.todo").write_text(todo)
    script = "\n".join(line[1:] for line in todo.splitlines() if line.startswith(f"{comment}   "))
    subprocess.run(["sh", "-ec", script], cwd=clone, check=True, capture_output=True)
    assert git(clone, "diff", "--name-only", world.upstream.tip()).split() == ["pkg/odd.py", "pkg/quick.py"]
    assert not git(clone, "status", "--porcelain")
    assert git(clone, "rev-list", "origin/main", "^HEAD") == ""
    assert git(clone, "log", "-1", "--format=%s") == "UPSTREAM: <carry>: Quick"


def test_text_stays_text(world, audit):
    markup = "[bold]<script>alert(1)</script>\x1b[2J\u202e"
    subjects = ['=HYPERLINK("x")\tcell', '"quoted', "-1+2", "1/2", markup]
    world.upstream.land(("Theirs", {"@a\nb<i>": "theirs\n"}))
    world.fork.land(*((s, module(f"m{n}")) for n, s in enumerate(subjects)), carry("Clash", {"@a\nb<i>": "ours\n"}))
    table = list(csv.DictReader(audit("--format", "tsv").stdout.splitlines(), delimiter="\t"))
    assert [row["subject"] for row in table[:4]] == ['\'=HYPERLINK("x") cell', "'\"quoted", "'-1+2", "'1/2"]
    assert table[5]["conflicts"] == "'@a\ufffdb<i>"
    text = audit().stdout
    assert "[bold]<script>" in text
    assert "\x1b" not in text
    assert "\u202e" not in text
    todo = audit("--format", "todo").stdout.splitlines()
    assert all(line[:1] in "#" or line.startswith(("pick ", "exec git merge ", "exec test ")) for line in todo)
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(audit("--format", "html").stdout)
    assert [tag for tag, _ in tags if tag in ("script", "i", "link", "img")] == ["script"]
    assert sum("data-age" in attributes for _, attributes in tags) == 6
    assert [c["subject"] for c in commits(audit)][:5] == subjects


def test_nothing_to_list(audit):
    assert commits(audit) == []
    assert "\npick " not in audit("--format", "todo").stdout
    assert "0 commits" in audit().stdout
    assert "no commits of its own" in audit("--format", "html").stdout


def test_bad_revisions(world, audit):
    world.fork.land(CARRY)
    world.upstream.git("tag", "v2.0.0", "main")
    for done, complaint in [
        (audit(onto="2.0.0"), "did you mean 'v2.0.0'"),
        (audit(onto="origin/main"), "not one of upstream's commits"),
        (audit("nowhere"), "unknown revision"),
        (audit(onto=""), "is empty"),
    ]:
        assert done.exit_code == 2
        assert complaint in done.stderr
        assert not done.stdout


def test_a_failed_lookup_is_never_a_drop(world, audit):
    world.configure(other_upstreams=["other/parts"])
    world.fork.land(("UPSTREAM: other/parts: 1: Vendored", module("vendored")), CARRY)
    done = audit("--config", str(world.config), "--format", "json")
    assert done.exit_code == 2
    assert "offline" in done.stderr
    assert [c["action"] for c in json.loads(done.stdout)["commits"]] == ["review", "keep"]


def test_the_revert_of_a_rebase_is_dropped_but_not_its_carries(world, audit):
    world.fork.land(CARRY)
    world.pick(1)
    landed = world.fork.open_pull(rebased(world, release(world), CARRY)).merge().merge_commit
    revert = f'UPSTREAM: <carry>: Revert "Rebase"\n\nThis reverts commit {landed}.'
    world.fork.land((revert, {"pkg/part1.py": None, "pkg/next.py": None}))
    assert [c["basis"] for c in commits(audit)] == ["carry", "undoes-rebase"]


@pytest.mark.parametrize(
    ("prefix", "action"), [("DROPBOX:", "keep"), ("DOWNSTREAM: <drop>:", "drop"), ("DROP:", "drop")]
)
def test_only_the_word_drop_makes_a_prefix_a_drop(world, audit, prefix, action):
    world.configure(prefixes=[prefix])
    world.fork.land((f"{prefix} Ours", module("ours")))
    assert [c["action"] for c in commits(audit, "--config", world.config)] == [action]


def test_the_page_has_a_picks_own_lines_and_every_commits_files(world, audit):
    subject, _ = world.pick(1)
    world.fork.land((subject, {"pkg/part1.py": code("part1") + "own = 1\n"}), CARRY)
    page = audit("--format", "html").stdout
    assert '<span class="added">+own = 1</span>' in page
    assert 'data-files="pkg/brand.py"' in page


@pytest.mark.parametrize(("more", "action"), [({}, "drop"), ({"pkg/ours.py": "ours()\n"}, "review")])
def test_an_adapted_pick_stops_a_rebase_only_for_lines_that_the_target_lacks(world, audit, more, action):
    """Its note conflicts with upstream's, but says nothing else. Its own line may be one that upstream has too."""
    fixed = code("core", 60).replace("\n", "\n" + "".join(f"check({n})\n" for n in range(8)), 1)
    world.upstream.land(
        ("Tidy (#4)", {"pkg/core.py": code("core", 60) + "tidied()\n", "README.md": "# Widgets\nMore\n"})
    )
    world.upstream_pull(5, ("Check", {"pkg/core.py": fixed + "tidied()\n", "README.md": "# Widgets\nMore\nChecked\n"}))
    files = {"pkg/core.py": fixed + "tidied()\n", "README.md": "# Widgets\nChecked\n\n"}
    world.fork.land(("UPSTREAM: 5: Check", files | more))
    [found] = commits(audit)
    assert (found["action"], found["conflicts"]) == (action, [])


def test_a_policy_that_accepts_commits_without_a_prefix_keeps_them(world, audit):
    world.configure(unprefixed="approve")
    world.fork.land(("Tune it", module("tune")))
    assert [commit["action"] for commit in commits(audit, "--config", world.config)] == ["keep"]
