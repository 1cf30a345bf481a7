import shlex

from click.testing import CliRunner

from bot.cli import main
from tests.repos import code, git, module

CORE = code("core", 60).splitlines(keepends=True)


def core(**lines):
    return {"pkg/core.py": "".join(lines.get(f"at{n}", line) for n, line in enumerate(CORE))}


def test_each_target_gets_a_branch_and_none_is_made_twice_or_moved(world, branch, bot, ask):
    subject, files = world.pick(5)
    branch("release-1", ("UPSTREAM: <carry>: Clash", {"pkg/part5.py": code("clash")}))
    branch("release-2")
    branch("release-3", ("UPSTREAM: <carry>: Ours", {"pkg/part5.py": files["pkg/part5.py"] + "ours()\n"}))
    done = bot("pick", 5, "--to", "release-*")
    assert done.exit_code == 1
    assert "git switch --no-track --create pick-5-to-release-1 origin/release-1" in done.stdout
    (bot.clone / "README.md").write_text("Unsaved\n")
    rows = ask("pick", 5, "--to", "release-3", "--to", "release-[12]")["branches"]
    assert [(row["created"], row["conflicts"], row["already_there"]) for row in rows] == [
        (None, [], ["5"]),
        (None, ["pkg/part5.py"], []),
        ("pick-5-to-release-2", [], []),
    ]
    assert git(bot.clone, "log", "--format=%s", "origin/release-2..pick-5-to-release-2") == subject
    git(bot.clone, "branch", "--force", "pick-5-to-release-2", "origin/release-1")
    assert ask("pick", 5, "--to", "release-2")["branches"][0]["created"] == "pick-5-to-release-2-2"
    assert git(bot.clone, "rev-parse", "pick-5-to-release-2") == world.fork.tip("release-1")
    assert git(bot.clone, "status", "--porcelain") == "M README.md"


def test_a_resolution_on_a_newer_branch_is_reused(world, branch, bot, ask):
    world.upstream_pull(5, ("Guard", core(at11=code("guard", 6))))
    ours = branch("release-4.10", ("UPSTREAM: <carry>: Ours", core(at10="ours()\n")))
    branch("release-4.9", on=ours)
    branch("release-4.11", on=ours)
    assert bot("pick", 5, "--to", "release-4.1?").exit_code == 1
    git(bot.clone, "switch", "--quiet", "--create", "pick-5-to-release-4.10", "origin/release-4.10")
    assert bot("pick", 5).exit_code == 1
    (bot.clone / "pkg/core.py").write_text(core(at10="ours()\n", at11=code("guard", 6))["pkg/core.py"])
    git(bot.clone, "add", ".")
    bot("pick", "--continue")
    older, newer = ask("pick", 5, "--to", "release-4.9", "--to", "release-4.11")["branches"]
    assert older["reused_from"] == ["pick-5-to-release-4.10"]
    assert bot("check", f"origin/release-4.9..{older['created']}", "--strict").exit_code == 0
    assert newer["created"] is None


def test_the_search_for_prerequisites_says_when_its_budget_ran_out(world, bot, ask):
    for number in range(100, 121):
        world.upstream_pull(number, (f"Release {number}", {"README.md": f"# Widgets\nversion {number}\n"}))
    [row] = ask("pick", 120, "--to", "origin/main")["branches"]
    assert (row["search_gave_up"], row["prerequisites"], row["last_touched_by"]) == (True, [], [119, 118])
    assert "ran out of its budget" in bot("pick", 120).stdout


def test_the_fewest_prerequisites_are_named_and_their_command_works(world, branch, bot, ask):
    lines = {}
    for number, edit in enumerate(({"at5": "far"}, {"at40": "a"}, {"at20": "b"}, {"at40": "aa"}, {"at50": "c"}), 1):
        lines |= {place: f"{name}()\n" for place, name in edit.items()}
        world.upstream_pull(number, (f"Change {number}", core(**lines)), merge="squash" if number % 2 else "merge")
    world.upstream_pull(6, ("Fix", core(**lines | {"at20": "b(ctx)\n", "at40": "aa(ctx)\n"})))
    branch("release-1", ("UPSTREAM: <carry>: Ours", core(at40="ours()\n")))
    plain, clashing = ask("pick", 6, "--to", "origin/main", "--to", "release-1")["branches"]
    assert plain["prerequisites"] == [2, 3, 4]
    assert ask(*shlex.split(plain["command"])[1:])["branches"][0]["created"] == "pick-2-3-4-etc-to-main"
    assert (clashing["prerequisites"], clashing["last_touched_by"]) == ([], [3, 4, 2])
    assert "UPSTREAM: <carry>: Ours" in bot("pick", 6, "--to", "release-1").stdout
    assert "backport-bot pick 2 3 4 6 --upstream-dir" in bot("pick", 6).stdout


def test_a_commit_is_picked_by_its_id(world, branch, bot):
    pull = world.upstream_pull(5, ("One", module("one")), ("Two", module("two")))
    direct = world.upstream.land(("Pushed", module("pushed")))
    own = branch("release-1", ("UPSTREAM: <carry>: Brand", module("brand")))
    proposed = world.upstream_pull(6, ("Proposed", module("proposed")), merge=None)
    assert "not on a trusted upstream branch" in bot("pick", proposed.head).stderr
    assert bot("pick", pull.head[:9], direct, own).exit_code == 0
    assert git(bot.clone, "log", "--reverse", "--format=%s", "origin/main..").splitlines() == [
        "UPSTREAM: 5: Two",
        "UPSTREAM: <carry>: Pushed",
        "UPSTREAM: <carry>: Brand",
    ]


def test_a_project_that_cites_commits_needs_no_upstream(world, branch, cli, monkeypatch):
    fork = world.fork
    branch("release-1")
    fix = fork.land(("Fix it", module("fix")))
    branch(
        "release-2",
        (f"Fix it\n\n(cherry picked from commit {fix})", {"pkg/fix.py": code("fix") + "old()\n"}),
        on=fork.tip("release-1"),
    )
    git(world.folder, "clone", "--quiet", fork.path, "clone")
    monkeypatch.chdir(world.folder / "clone")

    def run(*args):
        return CliRunner().invoke(main, [*args, "--convention", "trailer"], catch_exceptions=False).stdout

    said = [
        run("where", fix[:12]),
        run("missing", "release-1", "--from", "release-2"),
        run("pick", fix, "--to", "release-*"),
    ]
    assert [row.split()[1] for row in said[0].splitlines()[4:]] == ["missing", "present", "present"]
    assert "lacks 1 change" in said[1]
    assert "UPSTREAM" not in "".join(said)
    message = git(".", "log", "--format=%B", f"origin/release-1..pick-{fix[:12]}-to-release-1")
    assert message == f"Fix it\n\n(cherry picked from commit {fix})"


def test_what_was_merged_and_reverted_is_not_already_there(world, upstream_tip, bot):
    world.upstream_pull(5, ("Guard", core(at11=code("guard", 6))))
    world.fork.set_branch("main", upstream_tip())
    world.fork.land(('Revert "Rebase"', core()), ("UPSTREAM: <carry>: Ours", core(at11="ours()\n")))
    assert bot("pick", 5, "--to", "main").exit_code == 1
    assert bot("pick", 5).exit_code == 1
