import pytest

from tests.repos import Entry, code, git, go_mod, module, vendored

CORE = code("core", 60).splitlines(keepends=True)


def core(path="pkg/core.py", **lines):
    return {path: "".join(lines.get(f"at{n}", line) for n, line in enumerate(CORE))}


def carry(files, title="Ours"):
    return f"UPSTREAM: <carry>: {title}", files


@pytest.fixture
def where(ask):
    def run(*args):
        return {row["branch"].removeprefix("origin/"): row for row in ask("where", *args)["branches"]}

    return run


def states(rows, *fields):
    return {name: " ".join(str(row[field]) for field in ("state", *fields) if row[field]) for name, row in rows.items()}


FIX = {"at10": code("fix", 6), "at40": CORE[40] + code("guard", 4)}


def test_a_change_is_known_by_its_content_however_it_came(world, branch, upstream_tip, where):
    world.upstream.set_branch("release-1", world.upstream.tip())
    fix, tests = core(**FIX), module("tests")
    world.upstream_pull(50, ("Fix", fix), ("Test it", tests))
    world.upstream_pull(51, ("[release-1] Mend", fix | tests), base="release-1", merge="squash")
    branch("b-merged", on=upstream_tip())
    branch("b-twin", on=upstream_tip("release-1"))
    branch("b-picked", ("UPSTREAM: 50: Fix", fix), carry(module("between")), ("UPSTREAM: 50: Test", tests))
    branch("b-carried", carry(fix | tests))
    branch("b-squashed", carry(fix | tests | {"pkg/big.py": code("big", 200)}))
    branch("b-adapted", carry(core(**FIX | {"at10": code("fix", 5) + "old_api()\n"}) | tests))
    moved = {"pkg/core.py": None} | core("old/pkg/core.py")
    branch("b-other-folder", carry(moved), carry(core("old/pkg/core.py", **FIX) | tests))
    branch("b-no-tests", ("UPSTREAM: 50: Fix", fix))
    branch("b-half-a-file", ("UPSTREAM: 50: Fix", core(at10=code("fix", 5) + "old_api()\n") | tests))
    branch("b-impostor", ("UPSTREAM: 50: Fix", core(at10=code("other", 6))))
    branch("b-misplaced", ("UPSTREAM: 50: Fix", core(at10=FIX["at10"], at55=CORE[55] + code("guard", 4)) | tests))
    branch("b-one-line-by-chance", carry(core(at25=CORE[25] + code("guard", 1) + "more()\n")))
    found = where(50, "b-*")
    assert states(found, "how") == {
        "b-merged": "present merge",
        "b-twin": "present twin",
        "b-picked": "present pick",
        "b-carried": "present pick",
        "b-squashed": "present inside",
        "b-adapted": "partial pick",
        "b-other-folder": "present pick",
        "b-no-tests": "partial pick",
        "b-half-a-file": "partial pick",
        "b-impostor": "missing",
        "b-misplaced": "unknown pick",
        "b-one-line-by-chance": "missing",
    }
    assert found["b-twin"]["commits"][0]["upstream_pr"] == 51
    assert len(found["b-picked"]["commits"]) == 2
    assert found["b-no-tests"]["lacking"] == ["pkg/tests.py"]
    assert "cites it, but is other code" in found["b-impostor"]["message"]


def test_what_was_undone_is_reverted_and_what_was_rewritten_is_named(world, branch, upstream_tip, where):
    fork, start = world.fork, world.fork.tip()
    fix = core(**FIX) | module("helper")
    undo = core() | {"pkg/helper.py": None}
    world.upstream_pull(50, ("Fix", fix))
    pick = ("UPSTREAM: 50: Fix", fix)
    branch("b-undone", pick, carry(undo, "Tidy"))
    branch("b-undone-with-others", pick, carry(undo | {"pkg/big.py": code("big", 200)}))
    branch("b-undone-then-rewritten", pick, carry(undo), carry(core(at10="other()\n")))
    branch("b-half-undone", pick, carry({"pkg/helper.py": None}))
    branch("b-again", pick, carry(undo), pick)
    branch("b-edited", pick, carry(core(**FIX | {"at10": code("better", 6)})))
    branch("b-trimmed", pick, carry({"pkg/helper.py": code("helper", 9)}))
    branch("b-moved", pick, carry({"pkg/helper.py": None, "lib/all.py": code("all", 40) + code("helper")}))
    renamed = carry({"pkg/core.py": None} | core("lib/heart.py", **FIX))
    branch("b-renamed", pick, renamed)
    branch("b-renamed-then-undone", pick, renamed, carry(core("lib/heart.py") | {"pkg/helper.py": None}))
    branch("b-rebase-reverted", ('Revert "Rebase"', undo), on=upstream_tip())
    picked, new = fork.stack(start, pick), fork.stack(start, carry(core(at10="new_base()\n")))
    branch("b-lost-in-a-rebase", on=fork.merge_commit(new, picked, "Join", tree=f"{new}^{{tree}}"))
    evil = fork.stack(new, carry(module("evil")))
    branch("b-lost-in-a-merge", on=fork.merge_commit(new, picked, "Merge", tree=f"{evil}^{{tree}}"))
    found = where(50, "b-*")
    assert states(found) == {
        "b-undone": "reverted",
        "b-undone-with-others": "reverted",
        "b-undone-then-rewritten": "reverted",
        "b-half-undone": "partial",
        "b-again": "present",
        "b-edited": "unknown",
        "b-trimmed": "unknown",
        "b-moved": "unknown",
        "b-renamed": "present",
        "b-renamed-then-undone": "reverted",
        "b-rebase-reverted": "reverted",
        "b-lost-in-a-rebase": "missing",
        "b-lost-in-a-merge": "reverted",
    }
    assert [commit["subject"] for commit in found["b-undone"]["undone_by"]] == ["UPSTREAM: <carry>: Tidy"]
    rewritten = {name for name, row in found.items() if row["had_it"] and row["rewritten_by"]}
    assert rewritten == {"b-edited", "b-trimmed", "b-moved"}


def test_a_bump_is_present_at_that_version_or_a_later_one(world, branch, where):
    for repo in (world.upstream, world.fork):
        repo.land(("Modules", go_mod(net="v0.1.0")))
    world.upstream_pull(50, ("Bump golang.org/x/net", go_mod(net="v0.9.0")))
    later = carry(go_mod(net="v0.10.0"))
    elsewhere = go_mod("replace golang.org/x/net => example.com/net v9.0.0", net="v0.1.0")
    branch("b-later", later)
    branch("b-lower", carry(go_mod(net="v0.8.0")))
    branch("b-cited-and-lower", ("UPSTREAM: 50: Bump golang.org/x/net", go_mod(net="v0.8.0")))
    branch("b-lowered-again", later, carry(go_mod(net="v0.2.0")))
    branch("b-stale-vendor", carry(vendored("v0.1.0")), later)
    branch("b-elsewhere", carry(elsewhere))
    assert states(where(50, "b-*")) == {
        "b-later": "present",
        "b-lower": "missing",
        "b-cited-and-lower": "partial",
        "b-lowered-again": "reverted",
        "b-stale-vendor": "partial",
        "b-elsewhere": "unknown",
    }


def test_a_change_without_lines_and_a_tiny_one(world, branch, where):
    world.upstream_pull(50, ("Logo", {"logo.png": b"\0new"}))
    world.upstream_pull(51, ("Lock", core(at10=CORE[10] + "lock()\n")))
    both = {"logo.png": b"\0new"} | core(at10=CORE[10] + "lock()\n")
    branch("b-same", carry({"logo.png": b"\0new"}), carry(both))
    branch("b-other", carry({"logo.png": b"\0other"} | core(at50=CORE[50] + "lock()\n" + code("more"))))
    branch("b-undone", carry({"logo.png": b"\0new"}), carry(both), carry({"logo.png": None} | core()))
    world.upstream_pull(52, ("Submodule", {"lib": Entry("160000", "1" * 40)}))
    for name, sha in (("b-same", "1"), ("b-other", "2"), ("b-undone", "1")):
        world.fork.land(carry({"lib": Entry("160000", sha * 40)}), branch=name)
    world.fork.land(carry({"lib": None}), branch="b-undone")
    expected = {"b-same": "present", "b-other": "missing", "b-undone": "reverted"}
    assert states(where(50, "b-*")) == expected
    assert states(where(51, "b-*")) == expected
    assert states(where(52, "b-*")) == expected


def test_follow_ups_order_and_formats(world, branch, bot):
    pick = world.pick(5)
    world.upstream_pull(6, ("Mend =it|\n\nFixes #5", module("mend")))
    branch("release-4.10", pick, carry(module("mend")))
    branch("release-4.9", pick)
    heading, _, _, _, *rows, _, note = bot("where", 5).stdout.splitlines()
    assert heading == "Upstream pull request 5: Add part 5"
    assert [row.split()[:2] for row in rows] == [
        ["origin/release-4.9", "present"],
        ["origin/release-4.10", "present"],
        ["origin/main", "missing"],
    ]
    assert ["lacks the follow-up upstream pull request 6" in row for row in rows] == [True, False, False]
    assert note.startswith("Upstream fixed it in upstream pull request 6")
    assert "| `main` | missing |  |" in bot("where", 5, "main", "--format", "markdown").stdout
    assert bot("where", 5, "main", "--format", "tsv").stdout.splitlines()[1] == "main\tmissing\t\t"


def test_the_forks_own_commits_and_pull_requests(world, branch, upstream_tip, where):
    subject, files = world.pick(5)
    branch("release-1")
    branch("release-2", carry(module("brand"), "Reworded"))
    branch("release-3", on=upstream_tip())
    own = world.open(carry(module("brand")), base="release-1").merge("merge")
    adapted = world.fork.land((subject, {"pkg/part5.py": files["pkg/part5.py"] + code("shim", 8)}), branch="release-1")
    has = {"release-1": "present", "release-2": "present", "release-3": "missing", "main": "missing"}
    assert states(where(f"origin#{own.number}")) == has
    assert states(where(f"acme/widgets#{own.number}")) == has
    assert states(where(adapted[:10])) == has | {"release-2": "missing", "release-3": "partial"}


def test_a_partial_clone_is_never_taken_for_proof(world, branch, cli):
    subject, files = world.pick(5)
    branch("release-1", (subject, {"pkg/part5.py": files["pkg/part5.py"] + "ours()\n"}))
    git(world.folder, "clone", "-q", "--filter=blob:none", "--no-checkout", f"file://{world.fork.path}", "thin")
    row = cli(world.folder / "thin", "where", 5, "release-1", online=False).stdout.splitlines()[-1]
    assert row.split()[1] == "unknown"
    assert "--refetch" in row


def test_what_is_unknown_is_refused_with_the_nearest_name(world, branch, bot):
    world.pick(50)
    branch("release-4.9")
    for args, cause in {
        ("where", 50, "relase-4.9"): "did you mean release-4.9?",
        ("where", 50, "release-5*"): "no branch matches",
        ("where", 51): "the nearest that has merged is 50",
        ("where", "origin#7"): "pull request 7",
        ("where", "f" * 12): "not a pull request or a known commit",
        ("missing", "main", "--from-upstream", "mian"): "did you mean 'main'?",
        ("missing", "main", "--from", ""): "empty",
        ("missing", "main"): "either --from",
        ("pick", 50, "--to", "release-4.9", "--to", "nowhere"): "no branch 'nowhere'",
    }.items():
        done = bot(*args)
        assert (done.exit_code, cause in done.stderr) == (2, True), args
    assert git(bot.clone, "branch", "--list", "pick-*") == ""


def test_a_clean_pick_is_present_although_another_function_has_the_lines_that_it_removes(world, branch, where):
    def parser(name, check):
        return f"def {name}(text):\n{code(name, 4)}    for digit in text:\n{check}    return total\n\n"

    old = "        if not valid(digit):\n            raise Bad\n        grown = step(digit)\n        total = grown\n"
    new = "        if fits(digit, total):\n            total = step(digit)\n        else:\n            raise Bad\n"
    world.upstream_pull(49, ("Parse", {"parse.py": parser("long", old)}))
    world.upstream_pull(50, ("Fix", {"parse.py": parser("long", new)}))
    before, after = ({"parse.py": parser("short", old) + parser("long", check)} for check in (old, new))
    branch("b-picked", carry(before), ("UPSTREAM: 50: Fix", after))
    branch(
        "b-elsewhere", carry(before), ("UPSTREAM: 50: Fix", {"parse.py": parser("short", new) + parser("long", old)})
    )
    found = states(where(50, "b-*"))
    assert found["b-picked"] == "present"
    assert found["b-elsewhere"] != "present"


def test_a_hunk_counts_at_another_indentation_only_if_it_keeps_its_shape_and_its_order(world, branch, where):
    def file(depth, first, second):
        lines = [*code("top", 4).splitlines(), first, *code("middle", 4).splitlines(), second, "finish()"]
        return {"keys.py": "".join(f"{' ' * depth}{line}\n" for line in "\n".join(lines).splitlines())}

    old, new = "store(key)", "if safe(key):\n    store_safely(key)"
    world.upstream_pull(49, ("Store", file(4, old, old)))
    world.upstream_pull(50, ("Fix", file(4, old, new)))
    for name, fixed in (
        ("shifted", file(8, old, new)),
        ("flattened", file(8, old, new.replace("    ", ""))),
        ("elsewhere", file(8, new, old)),
    ):
        branch(f"b-{name}", carry(file(8, old, old)), ("UPSTREAM: 50: Fix", fixed))
    assert [name for name, state in states(where(50, "b-*")).items() if state == "present"] == ["b-shifted"]


def test_neighbours_with_one_answer_share_a_row(world, branch, bot):
    pick = world.pick(5)
    for minor in range(1, 6):
        branch(f"release-1.{minor}", *([pick] if minor == 5 else []))
    lines = bot("where", 5).stdout.splitlines()
    assert lines[1] == "Of 6 branches, it is present on 1 and missing on 5."
    assert [line.split("  ")[0] for line in lines[4:]] == [
        "origin/release-1.1 to origin/release-1.4 (4)",
        "origin/release-1.5",
        "origin/main",
    ]
    assert "origin/release-1.2" in bot("where", 5, "--all").stdout
    assert " to " not in bot("where", 5, "release-1.1", "release-1.3", "release-1.4", "main").stdout


@pytest.mark.parametrize("path", ["app/docs/views.py", "pkg/testing/fake.go", "api/types.pb.go", "Gemfile.lock"])
def test_code_counts_wherever_it_is(world, branch, where, path):
    world.upstream_pull(50, ("Fix", module("fix") | {path: code("other"), "docs/conf.py": code("conf")}))
    branch("b-without", ("UPSTREAM: 50: Fix", module("fix")))
    branch("b-with", ("UPSTREAM: 50: Fix", module("fix") | {path: code("other")}))
    assert states(where(50, "b-*")) == {"b-without": "partial", "b-with": "present"}


@pytest.mark.parametrize(("above", "below"), [('"""\n', '"""\n'), ("#if 0\n", ""), ("if (false)\n", ""), ("/*\n", "")])
def test_a_fix_that_is_switched_off_is_not_present(world, branch, where, above, below):
    fix, off = (core(at10=text + CORE[10]) for text in (code("fix", 3), above + code("fix", 3) + below))
    world.upstream_pull(50, ("Fix", fix))
    branch("b-later", ("UPSTREAM: 50: Fix", fix), carry(off))
    branch("b-at-once", ("UPSTREAM: 50: Fix", off))
    branch("b-beside", ("UPSTREAM: 50: Fix", fix), carry(core(at10="ours()\n" + code("fix", 3) + CORE[10])))
    found = where(50, "b-*")
    assert states(found, "rewritten") == {"b-later": "unknown fork", "b-at-once": "unknown", "b-beside": "present"}


def test_a_line_that_has_only_moved_to_another_file_is_not_removed(world, branch, where, bot):
    world.upstream_pull(50, ("Fix", core(at10="")))
    moved = carry(core(at10="") | {"pkg/hooks.py": code("hooks") + CORE[10]})
    branch("b-moved", moved)
    branch("b-removed-there", moved, carry(module("hooks")))
    found = where(50, "b-*")
    assert states(found, "moved_to") == {"b-moved": "unknown ['pkg/hooks.py']", "b-removed-there": "present"}
    done = bot("pick", 50, "--to", "b-moved")
    assert (done.exit_code, "not proved to have it" in done.stdout, "already" in done.stdout) == (1, True, False)


def test_partial_means_that_some_of_the_change_is_there(world, branch, where):
    def entry(name, flag):
        return f"{name}:\n  flags:\n    - {flag}\n  platforms:\n    - common\n  tags: boot\n"

    for repo in (world.upstream, world.fork):
        repo.land(("Samples", {"samples.yaml": entry("first", "A")}))
    world.upstream_pull(48, ("Add a command", core(at10=CORE[10] + code("command", 20))))
    world.upstream_pull(49, ("Hide it", core() | module("hiding")))
    world.upstream_pull(50, ("Add a sample", {"samples.yaml": entry("first", "A") + entry("theirs", "B")}))
    branch("b-ours", carry({"samples.yaml": entry("first", "A") + entry("ours", "C")}))
    assert states(where(49, "b-ours")) == states(where(50, "b-ours")) == {"b-ours": "missing"}


def test_a_fix_that_differs_only_in_white_space_is_said_to(world, branch, where):
    world.upstream_pull(50, ("Fix", core(at10="match(text, depth+1)\n")))
    branch("b-wrapped", carry(core(at10="match(text,\n      depth + 1)\n")))
    row = where(50, "b-wrapped")["b-wrapped"]
    assert (row["state"], row["lacking"], row["reformatted"]) == ("partial", [], ["pkg/core.py"])
    assert "differs only in white space in pkg/core.py" in row["message"]


def test_upstreams_rewrite_stands_for_a_change_only_while_the_fork_leaves_it_alone(world, branch, upstream_tip, where):
    world.upstream_pull(50, ("Fix", core(at10=code("fix", 4)) | module("helper")))
    world.upstream_pull(51, ("Rework", core(at10=code("better", 4))))
    world.upstream_pull(52, ("Move", {"pkg/helper.py": None, "pkg/all.py": code("all", 40) + code("helper")}))
    branch("b-upstreams", carry(core(at10=code("better", 4), at50="ours()\n")), on=upstream_tip())
    branch("b-edited", carry(core(at10=code("better", 3))), on=upstream_tip())
    branch("b-edited-where-it-moved", carry({"pkg/all.py": code("all", 40) + code("helper", 9)}), on=upstream_tip())
    assert {name: row["rewritten"] for name, row in where(50, "b-*").items()} == {
        "b-upstreams": "upstream",
        "b-edited": "fork",
        "b-edited-where-it-moved": "fork",
    }
