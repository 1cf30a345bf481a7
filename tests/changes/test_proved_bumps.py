"""A bump that is redone from other versions is valid only as far as upstream vouches for each version and file."""

import json

import pytest

from bot.messages.report import ReportContext, report_markdown
from bot.messages.text import Markdown
from bot.tasks.validate.model import Report
from tests.offline import judge
from tests.repos import Entry, code, go_mod, module, vendored

NET = "vendor/golang.org/x/net"


def gaps(judgement):
    assert (judgement.verdict == "valid") == judgement.comparison.is_proved
    return {(gap.kind, gap.module or gap.path) for gap in judgement.comparison.proof.gaps}


def comment(judgement):
    return report_markdown(Report((judgement,), None), ReportContext(Markdown()))


@pytest.mark.parametrize(
    ("pick", "expected"),
    [
        (go_mod(log="v1.0.0", net="v0.17.0"), set()),
        (go_mod(log="v1.1.0", net="v0.17.0"), set()),
        (go_mod(log="v1.0.0", net="v0.18.0"), set()),
        (go_mod(log="v1.0.0", net="v0.15.0"), {("short", "golang.org/x/net")}),
        (go_mod(log="v1.0.0", net="v0.19.0"), {("version", "golang.org/x/net")}),
        (go_mod(log="v1.2.0", net="v0.17.0"), {("version", "golang.org/x/log")}),
        (go_mod(log="v1.3.0", net="v0.17.0"), {("version", "golang.org/x/log")}),
        (go_mod(net="v0.17.0"), {("version", "golang.org/x/log")}),
        (
            go_mod("replace golang.org/x/log => golang.org/x/log v1.0.0", log="v1.0.0", net="v0.17.0"),
            {("version", "golang.org/x/log")},
        ),
        (go_mod("// Ours", log="v1.0.0", net="v0.17.0"), {("edits", "go.mod")}),
        (go_mod("require golang.org/x/log v0.1.0", log="v1.0.0", net="v0.17.0"), {("edits", "go.mod")}),
        (go_mod("exclude golang.org/x/log v1.1.0", log="v1.0.0", net="v0.17.0"), {("edits", "go.mod")}),
    ],
    ids=[
        "redone",
        "another module, as upstream had it",
        "as upstream had it later",
        "short",
        "further than upstream",
        "a version that only a draft had",
        "a version that only a scratch branch had",
        "a module goes",
        "a replace that holds a version",
        "a comment",
        "a second requirement",
        "another directive",
    ],
)
def test_each_version_needs_a_precedent(case, world, pick, expected):
    case.given(upstream=go_mod(log="v1.1.0", net="v0.15.0"), fork=go_mod(log="v1.0.0", net="v0.9.0"))
    case.lands(go_mod(log="v1.1.0", net="v0.17.0"))
    later = ("Try", go_mod(log="v1.2.0", net="v0.18.0")), ("Less", go_mod(log="v1.1.0", net="v0.18.0"))
    world.upstream_pull(6, *later)
    world.upstream.set_branch("try", world.upstream.stack(world.upstream.tip(), ("Try", go_mod(log="v1.3.0"))))
    assert gaps(case.pick(pick)) == expected


def sums(*versions):
    return {"go.sum": "".join(f"golang.org/x/net {version} h1:{version}=\n" for version in versions)}


def net(version, **files):
    return vendored(version, **{"h2": code(f"h2{version}"), "old": "package net\n"} | files) | sums(version)


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, set()),
        (sums("v0.9.0", "v0.17.0"), set()),
        ({f"{NET}/h2.go": code("h2v0.17.0") + "skipVerify = true\n"}, {("differs", "golang.org/x/net")}),
        ({f"{NET}/h2.go": code("h2v0.9.0")}, {("differs", "golang.org/x/net")}),
        ({f"{NET}/old.go": None}, {("differs", "golang.org/x/net")}),
        ({f"{NET}/extra.go": "package net\n"}, {("unknown", "golang.org/x/net")}),
        ({f"{NET}/h2.go": Entry("100755", code("h2v0.17.0"))}, {("edits", f"{NET}/h2.go")}),
        ({"vendor/example.com/new/new.go": "package new\n"}, {("edits", "vendor/example.com/new/new.go")}),
        ({"go.sum": "golang.org/x/net v0.17.0 h1:other=\n"}, {("lock", "golang.org/x/net")}),
        (sums("v0.9.0"), {("lock", "golang.org/x/net")}),
        ({"vendor/modules.txt": "# golang.org/x/net v0.17.0\n## explicit\n"}, {("lock", "golang.org/x/net")}),
    ],
    ids=[
        "redone",
        "an old sum stays",
        "edited",
        "left behind",
        "removed",
        "added",
        "executable",
        "in no module",
        "another sum",
        "no sum",
        "a package is not listed",
    ],
)
def test_vendored_files_and_sums_must_be_upstreams_for_that_version(case, own, expected):
    case.given(upstream=net("v0.15.0"), fork=net("v0.9.0"))
    case.lands(net("v0.17.0"))
    assert gaps(case.pick(net("v0.17.0") | own)) == expected


def test_vendored_files_may_come_from_any_commit_that_landed(case, world):
    case.given(upstream=go_mod(net="v0.15.0"), fork=net("v0.9.0"))
    case.lands(go_mod(net="v0.17.0"))
    assert "A Go proxy could prove this" in comment(case.pick(net("v0.17.0")))
    world.upstream_pull(6, ("Vendor", net("v0.17.0")))
    world.upstream_pull(7, ("Bump", net("v0.18.0")))
    assert case.pick(net("v0.17.0")).verdict == "valid"


def test_a_fork_that_does_not_vendor_may_leave_vendored_files_out(case):
    case.given(upstream=net("v0.15.0"), fork=go_mod(net="v0.9.0") | sums("v0.9.0"))
    case.lands(net("v0.17.0"))
    assert case.pick(go_mod(net="v0.17.0") | sums("v0.17.0")).verdict == "valid"


def test_vendoring_again_must_not_wipe_out_the_forks_patch(case):
    case.given(upstream=net("v0.15.0"), fork=net("v0.15.0", old="package net\nrequireTLS = true\n"))
    case.lands(module("fix"))
    assert gaps(case.pick(module("fix") | net("v0.15.0"))) == {("edits", f"{NET}/old.go")}


def yarn(host="registry.example.com", **versions):
    record = '{0}@^1.0.0:\n  version "{1}"\n  resolved "https://{2}/{0}/-/{0}-{1}.tgz"\n  integrity sha512-{0}{1}\n'
    return {"yarn.lock": "\n".join(record.format(name, version, host) for name, version in versions.items())}


def pnpm(host="", **versions):
    record = "  {0}@{1}:\n    resolution: {{integrity: sha512-{0}{1}{2}}}\n"
    tarball = f", tarball: 'https://{host}/x.tgz'" if host else ""
    return {"pnpm-lock.yaml": "packages:\n" + "".join(record.format(*each, tarball) for each in versions.items())}


def npm(host="registry.example.com", **versions):
    records = {
        f"node_modules/{n}": {"version": v, "resolved": f"https://{host}/{n}/-/{n}-{v}.tgz"}
        for n, v in versions.items()
    }
    return {"package-lock.json": json.dumps({"packages": records}, indent=2)}


def cargo(host="registry.example.com", **versions):
    record = '[[package]]\nname = "{0}"\nversion = "{1}"\nsource = "registry+https://{2}"\n\n'
    return {"Cargo.lock": "".join(record.format(name, version, host) for name, version in versions.items())}


@pytest.mark.parametrize("lock", [yarn, pnpm, npm, cargo])
def test_lock_entries_must_be_upstreams(case, lock):
    fix = module("fix")
    case.given(upstream=lock(log="1.0.1", tls="1.1.0"), fork=lock(log="1.0.0", tls="1.0.0"))
    case.lands(fix | lock(log="1.0.1", tls="1.2.0"))
    assert gaps(case.pick(fix | lock(log="1.0.0", tls="1.2.0"))) == set()
    assert gaps(case.pick(fix | lock(log="1.0.1", tls="1.2.0"))) == set()
    assert gaps(case.pick(fix | lock(log="1.0.2", tls="1.2.0"))) == {("lock", "log")}
    assert gaps(case.pick(fix | lock(log="1.0.0", tls="1.1.0"))) == {("short", "tls")}
    assert gaps(case.pick(fix | lock(tls="1.2.0"))) == {("lock", "log")}
    elsewhere = case.pick(fix | lock("mirror.example.net", log="1.0.0", tls="1.2.0"))
    assert elsewhere.verdict == "needs-approval"
    assert "mirror.example.net" in comment(elsewhere)


@pytest.mark.parametrize(
    ("path", "form", "own"),
    [
        ("package.json", '{\n"dependencies": {\n"tls": "^@"\n}\n}\n', ('"dep', '"main": "ours.js",\n"dep')),
        ("Cargo.toml", '[dependencies]\ntls = "@"\n', ("[", "# Ours\n[")),
        ("requirements.txt", "tls==@ \\\n    --hash=sha256:@\n".replace(":@", ":abc"), ("abc", "def")),
        (
            "pom.xml",
            "<project><dependency><artifactId>tls</artifactId>\n<version>@</version></dependency></project>",
            ("<v", "<scope>test</scope><v"),
        ),
    ],
)
def test_other_manifests_are_proved_by_version_and_otherwise_by_line(case, path, form, own):
    case.given(upstream={path: form.replace("@", "1.1.0")}, fork={path: form.replace("@", "1.0.0")})
    bumped = form.replace("@", "1.2.0")
    case.lands({path: bumped}, title="Bump tls")
    assert case.pick({path: bumped}).verdict == "valid"
    assert case.pick({path: bumped.replace(*own)}).verdict == "needs-approval"


def test_a_carry_gets_its_table_of_modules_and_the_proof_of_its_vendored_files(case, world):
    case.given(upstream=net("v0.17.0"), fork=net("v0.9.0"))
    [honest] = judge(world, ("UPSTREAM: <carry>: Bump", net("v0.17.0")))
    assert "| `golang.org/x/net` | `v0.9.0` | `v0.17.0` |" in comment(honest)
    assert "Its vendored files are proved" in comment(honest)
    [edited] = judge(world, ("UPSTREAM: <carry>: Bump", net("v0.17.0", old="skipVerify = true\n")))
    assert f"not that of its module's version in `{NET}/old.go`" in comment(edited)


def test_a_version_or_a_line_that_a_larger_change_happens_to_have_is_no_origin(case, world):
    def files(go, net, image):
        return {"go.mod": go_mod(net=net)["go.mod"].replace("1.21", go), "Dockerfile": f"FROM go:{image}\n"}

    case.given(both=files("1.22", "v0.9.0", "1.22"))
    case.lands(files("1.22.0", "v0.17.0", "1.23") | module("more"), title="Bump golang.org/x/net")
    for own in (files("1.22.0", "v0.9.0", "1.22"), files("1.22", "v0.9.0", "1.23")):
        assert judge(world, ("Mend the build", own))[0].suggested_subject is None
    assert judge(world, ("Mend", files("1.22", "v0.17.0", "1.22")))[0].suggested_subject == "UPSTREAM: 5: Mend"
