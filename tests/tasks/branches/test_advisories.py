"""`advisories`, and an advisory's name in `where`, `missing`, `pick` and `check`."""

import pytest
import yaml

from tests.advisories import MODULE, Upstream, entry, record
from tests.repos import code, module


@pytest.fixture
def upstream(world):
    return Upstream(world)


@pytest.fixture
def cells(upstream, ask):
    def run(*records, **policy):
        found = ask("advisories", "release-*", *upstream.options(*records, **policy))["advisories"]
        return [[f"{cell['state']} by {cell['basis']}" for cell in each["branches"]] for each in found]

    return run


def test_content_decides_where_the_fix_is_known_and_the_version_elsewhere(world, upstream, cells):
    upstream.release("v1.0.0", "release-1", "release-2")
    pick = world.pick(5)
    upstream.release("v1.1.0", "release-3")
    world.fork.land(pick, branch="release-1")
    assert cells(record(1, "pull/5"), record(2), record(3, introduced="1.0.5"), record(4, withdrawn="2030-01-01")) == [
        ["fixed by content", "affected by content", "fixed by content"],
        ["affected by version", "affected by version", "fixed by version"],
        ["unknown by content", "not-affected by version", "fixed by version"],
    ]


def test_half_a_fix_and_a_fix_that_the_fork_undid_are_affected_whatever_the_version(world, upstream, cells):
    upstream.release("v1.0.0", "release-1")
    first, _ = world.pick(5), world.pick(6)
    upstream.release("v1.1.0", "release-2")
    world.fork.land(first, branch="release-1")
    world.fork.land(("UPSTREAM: <carry>: Tidy", {"pkg/part6.py": None}), branch="release-2")
    assert cells(record(1, "pull/5", "pull/6")) == [["affected by content"] * 2]


def test_a_version_does_not_outweigh_a_fix_that_came_later_or_was_reverted(world, upstream, cells):
    upstream.release("v1.1.0", "release-1")
    world.pick(5)
    world.upstream_pull(6, ('Revert "Add part 5"', {"pkg/part5.py": None}))
    upstream.release("v1.2.0", "release-2")
    assert cells(record(1, "pull/5")) == [["affected by content", "unknown by content"]]


@pytest.mark.parametrize("is_listed", [True, False])
def test_upstreams_own_backport_counts_if_it_is_named_and_one_line_of_fixes_is_enough(
    world, upstream, cells, is_listed
):
    upstream.release("v1.0.0", "release-1", "release-2")
    world.upstream.set_branch("release-1.0", world.upstream.tip())
    adapted = {"pkg/limit.py": code("limit", 8) + "old_api()\n"}
    world.upstream_pull(5, ("Limit the size", {"pkg/limit.py": code("limit", 8) + "new_api()\n"}))
    world.upstream_pull(6, ("[release-1.0] Limit the size", adapted), base="release-1.0", merge="squash")
    world.fork.land(("UPSTREAM: 6: Limit the size", adapted), branch="release-1")
    links = ["pull/5", "pull/6"] if is_listed else ["pull/5"]
    assert cells(record(1, *links)) == [
        ["fixed by content" if is_listed else "unknown by content", "affected by content"]
    ]


def test_what_is_not_known_is_unknown(world, upstream, cells):
    world.fork.set_branch("release-1", world.fork.tip())
    upstream.release("v1.0.0", "release-2")
    pick = world.pick(5)
    world.fork.land(pick, branch="release-2")
    [untagged, _], [_, half_known] = cells(record(1), record(2, "pull/5", f"commit/{'e' * 40}"))
    assert (untagged, half_known) == ("unknown by version", "unknown by content")


def test_a_link_is_taken_for_a_fix_only_if_it_came_with_the_fixed_version(world, upstream, ask):
    world.pick(4)
    upstream.release("v1.0.0", "release-1")
    world.pick(5)
    upstream.release("v1.1.0")
    [found] = ask("advisories", *upstream.options(record(1, "pull/4", "pull/5", kind="WEB")))["advisories"]
    assert found["fixes"] == ["5"]


def test_the_policy_names_a_fix_and_sets_an_advisory_aside(world, upstream, cells, bot):
    upstream.release("v1.0.0", "release-1", "release-2", "release-3")
    world.fork.land(world.pick(5), branch="release-3")
    policy = {"fixes": {"cve-2030-0001": 5}, "ignore": [{"id": "GO-2030-0001", "branches": "*-[13]", "reason": "Off."}]}
    assert cells(record(1), **policy) == [["ignored by policy", "affected by content", "fixed by content"]]
    done = bot("advisories", *upstream.options(record(1), **policy))
    assert (done.exit_code, "Off." in done.stdout, "use a scanner" in done.stdout) == (1, True, True)
    assert "pick 5 --to origin/release-2 --to origin/main" in done.stdout.splitlines()[-1]


@pytest.mark.parametrize("form", ["text", "markdown", "tsv"])
def test_a_records_text_stays_text(upstream, bot, form):
    upstream.release("v1.0.0", "release-1")
    said = bot("advisories", *upstream.options(record(1, summary="=cmd()\x1b[2J|\n@all")), "--format", form).stdout
    assert "CVE-2030-0001" in said
    assert not any(bad in said for bad in ("\x1b", "\t=cmd", "\n@all"))


def test_an_advisorys_name_stands_for_all_its_fixes(world, upstream, ask, bot):
    upstream.release("v1.0.0", "release-1", "release-2")
    first, _, _ = world.pick(5), world.pick(6), world.pick(7)
    world.fork.land(first, branch="release-1")
    world.fork.set_branch("work", world.branch(first, ("UPSTREAM: <carry>: Ours", module("ours"))))
    options = upstream.options(record(1, "pull/5", "pull/6"), record(2))
    assert [row["state"] for row in ask("where", "cve-2030-0001", "release-*", *options)["branches"]] == [
        "partial",
        "missing",
    ]
    [row] = ask("pick", "GO-2030-0001", "--to", "release-1", *options)["branches"]
    assert (row["already_there"], len(row["commits"])) == (["5"], 1)
    found = ask("missing", "release-1", "--from-upstream", "main", "--security", *options)
    assert [(each["upstream_pr"], each["advisories"]) for each in found["changes"]] == [
        (6, ["CVE-2030-0001", "GO-2030-0001"])
    ]
    assert found["not_security"] == 1
    assert [each["advisories"] for each in ask("check", "origin/main..origin/work", *options)["commits"]] == [
        ["CVE-2030-0001"],
        [],
    ]
    assert "advisories.fixes" in bot("pick", "CVE-2030-0002", *options).stderr
    assert "--advisories" in bot("where", "CVE-2030-0002").stderr
    assert "CVE-2030-0009 is none of the 2" in bot("where", "CVE-2030-0009", *options).stderr


@pytest.mark.parametrize("links", [(), ("pull/5",)])
def test_a_version_clears_no_branch_that_picked_the_flaw_or_undid_the_fix(world, upstream, cells, links):
    def hooks(line):
        return {"pkg/hooks.py": code("top") + line + code("bottom")}

    upstream.work("v1.0.0", "release-1", "release-2", files=hooks(""))
    upstream.work("v1.0.5", files=hooks("run(command, shell=True)\n"))
    world.upstream_pull(5, ("Fix", hooks("run(split(command))\n")))
    upstream.release("v1.1.0", "release-3", "release-4")
    for name in ("release-2", "release-4"):
        world.fork.land(("UPSTREAM: <carry>: Ours", hooks("run(command, shell=True)\n")), branch=name)
    [found] = cells(record(1, *links, introduced="1.0.5"))
    assert [cell.split()[0] in ("affected", "unknown") for cell in found] == [False, True, False, True]


def test_a_fix_does_not_clear_a_version_in_which_the_flaw_is_back(world, upstream, cells):
    world.pick(5)
    upstream.release("v1.1.0", "release-1", "release-2")
    upstream.work("v1.2.0", "release-3", files=module("imports"))
    world.fork.land(("UPSTREAM: <carry>: Ours", module("imports")), branch="release-2")
    found = cells(record(1, "pull/5", affected=[entry("introduced=0 fixed=1.1.0 introduced=1.2.0")]))
    assert found == [["fixed by content", "unknown by content", "unknown by version"]]


def test_a_commit_that_looks_like_a_release_is_not_taken_for_the_fix(world, upstream, cells):
    upstream.work("v1.0.0", "release-1", files={"about.py": "version = 1.0\nyear = 2029\n"})
    release = {"about.py": "version = 1.1\nyear = 2030\n"}
    world.upstream_pull(5, ("Release 1.1", release))
    world.fork.land(("UPSTREAM: 5: Release 1.1", release), branch="release-1")
    assert cells(record(1, "pull/5")) == [["unknown by content"]]


@pytest.mark.parametrize(
    ("tags", "others"),
    [
        ("v1.0.0 v1.1.0", "helm-chart-4.0.0 widgets-9.0.0 tools/v2.0.0"),
        ("WIDGETS_1_0_0 WIDGETS_1_1_0", "helm-chart-4.0.0"),
        ("rel/1.0.0 rel/1.1.0", "@acme/plugin@7.0.0"),
    ],
)
def test_a_branchs_version_comes_from_the_projects_own_tags(upstream, cells, tags, others):
    old, new = tags.split()
    for tag in (old, *others.split()):
        upstream.work(tag, "release-1")
    upstream.work(new, "release-2")
    assert cells(record(1)) == [["affected by version", "fixed by version"]]


def test_a_package_in_a_folder_is_judged_by_its_own_tags_or_not_at_all(upstream, cells):
    manifests = {f"{name}/package.json": f'{{"name": "{name}"}}' for name in ("tagged", "untagged")}
    upstream.work("tagged@0.2.0", files=manifests)
    upstream.work("v5.0.0", "release-1")
    records = (
        record(number, affected=[entry("introduced=0 fixed=0.3.0", name, "npm")])
        for number, name in enumerate(("tagged", "untagged"))
    )
    assert cells(*records) == [["affected by version"], ["unknown by version"]]


def test_a_release_branch_that_was_merged_back_does_not_lower_the_version(world, upstream, cells):
    repo = world.upstream
    upstream.work("v1.0.0")
    stable = repo.tip()
    upstream.work("v2.0.0")
    repo.git("tag", "v1.0.1", patch := repo.stack(stable, ("Mend", module("mend"))))
    repo.set_branch("main", repo.merge_commit(repo.tip(), patch, "Merge back"))
    upstream.release("nightly", "release-1")
    assert cells(record(1, introduced="2.0.0", fixed="2.1.0")) == [["affected by version"]]


def test_maven_releases_are_ordered_as_maven_does(upstream, cells):
    upstream.work(
        "v5.2.0.RC1",
        "release-1",
        files={"pom.xml": "<project><groupId>a</groupId><artifactId>b</artifactId></project>"},
    )
    upstream.work("v5.2.0.RELEASE", "release-2")
    upstream.work("v5.2.3.RELEASE", "release-3")
    [found] = cells(record(1, affected=[entry("introduced=5.2.0 fixed=5.2.3", "a:b", "Maven")]))
    assert [cell.split()[0] for cell in found] == ["not-affected", "affected", "fixed"]


def test_each_major_version_of_a_go_module_has_its_own_ranges(upstream, cells):
    upstream.work("v1.9.0", "release-1")
    upstream.work("v3.6.8", "release-2", files={"go.mod": f"module {MODULE}/v3\n"})
    upstream.work("v3.6.9", "release-3")
    old, new = entry("introduced=0"), entry("introduced=0 fixed=3.6.9", f"{MODULE}/v3")
    custom = entry("introduced=0", f"{MODULE}/v3", ecosystem_specific={"custom_ranges": new["ranges"]})
    found = cells(*(record(n, affected=each) for n, each in enumerate(([old, new], [old], [new], [old, custom]))))
    assert [" ".join(cell.split()[0] for cell in row) for row in found] == [
        "affected affected fixed",
        "affected unknown unknown",
        "unknown affected fixed",
        "affected affected fixed",
    ]


def test_a_pseudo_version_is_judged_by_its_commit(world, upstream, cells):
    upstream.work("v3.3.10", "release-1")
    upstream.work("v3.4.0", "release-2")
    versions = (f"0.5.0-alpha.5.0.20300101000000-{sha[:12]}" for sha in (world.upstream.tip(), "e" * 40))
    assert cells(*(record(number, fixed=version) for number, version in enumerate(versions))) == [
        ["affected by version", "fixed by version"],
        ["unknown by version", "unknown by version"],
    ]


def test_an_advisory_about_the_modules_old_name_counts_for_an_old_branch(upstream, cells):
    upstream.work("v1.0.0", "release-1", files={"go.mod": "module example.com/gadgets\n"})
    upstream.work("v1.1.0", files={"go.mod": f"module {MODULE}\n"})
    assert cells(record(1, affected=[entry("introduced=0 fixed=1.1.0", "example.com/gadgets")])) == [
        ["affected by version"]
    ]


def test_missing_names_an_advisory_that_has_no_known_fix(upstream, bot):
    upstream.release("v1.0.0", "release-1")
    done = bot("missing", "release-1", "--from-upstream", "main", "--security", *upstream.options(record(1)))
    assert (done.exit_code, "CVE-2030-0001 (GO-2030-0001), affected: Flaw 1" in done.stdout) == (1, True)


def test_a_record_with_too_many_events_is_refused(upstream, bot):
    events = " ".join(f"introduced=1.{n}.0 fixed=1.{n}.1" for n in range(1001))
    done = bot("advisories", *upstream.options(record(1, affected=[entry(events)])))
    assert (done.exit_code, "over 2,000" in done.stderr) == (2, True)


@pytest.mark.parametrize("tag", ["v1.2.0", "nightly"])
def test_another_branchs_range_is_no_return_of_the_flaw(world, upstream, cells, tag):
    upstream.work("v1.1.0", "release-1")
    upstream.work(tag)
    world.fork.land(world.pick(5), branch="release-1")
    ranges = entry("introduced=0 fixed=1.1.5 introduced=1.2.0-0 fixed=1.2.3")
    assert cells(record(1, "pull/5", affected=[ranges])) == [["fixed by content"]]


def test_candidates_say_why_prove_nothing_and_can_be_confirmed_with_their_line(world, upstream, ask, bot):
    upstream.release("v1.0.0", "release-1")
    world.upstream_pull(5, ("Limit the size of archives", {"unpack.go": code("unpack")}))
    upstream.release("v1.1.0-rc.1")
    world.upstream_pull(6, ("Describe archives", {"README.md": "Archives.\n"}))
    world.upstream_pull(7, ("Mend the console, for CVE-2030-0002", {"console.go": code("console")}))
    upstream.release("v1.1.0")
    world.fork.land(("UPSTREAM: 5: Limit", {"unpack.go": code("unpack")}), branch="release-1")
    records = record(1, summary="Memory exhaustion by a large archive"), record(2), record(3, "pull/6", "pull/7")
    first, second, third = ask("advisories", "release-1", *upstream.options(*records))["advisories"]
    assert [each["candidates"][0]["upstream_pr"] for each in (first, second)] == [5, 7]
    assert "names this advisory" in second["candidates"][0]["why"]
    assert (first["branches"][0]["state"], third["candidates"]) == ("affected", [])
    line = first["candidates"][0]["confirm"]
    assert line in bot("advisories", "release-1", *upstream.options(*records)).stdout
    options = upstream.options(*records, fixes=yaml.safe_load(line))
    assert ask("advisories", "release-1", *options)["advisories"][0]["branches"][0]["state"] == "fixed"
