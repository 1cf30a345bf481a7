import pytest

from bot.git.workbench import Workbench
from bot.project.deps.merge_go import merge_go_mod
from bot.project.deps.tools import command_for
from bot.tasks.pick.generated import merged_by_module
from tests.repos import go_mod

FORKED = "replace golang.org/x/net => example.com/fork/net v1.0.0"


def merged(*sides, is_pick=False):
    lines = merge_go_mod(*(side["go.mod"].splitlines(keepends=True) for side in sides), is_pick=is_pick)
    return lines and [line.strip() for line in lines if line.strip()]


@pytest.mark.parametrize(
    ("upstream", "fork", "expected"),
    [
        (go_mod(net="v0.10.0", sys="v0.2.0"), go_mod(net="v0.9.0", sys="v0.3.0"), go_mod(net="v0.10.0", sys="v0.3.0")),
        (go_mod(net="v0.2.0"), go_mod(net="v0.1.0", sys="v0.3.0"), go_mod(net="v0.2.0")),
        (go_mod(net="v0.2.0", sys="v0.1.0"), go_mod(net="v0.1.0"), go_mod(net="v0.2.0")),
        (go_mod(net="v0.2.0"), go_mod(net="v0.1.0", sys="v0.1.0", own="v1.0.0"), go_mod(net="v0.2.0", own="v1.0.0")),
        (go_mod(net="v0.2.0"), go_mod("// Why.", FORKED, net="v0.1.0"), go_mod("// Why.", FORKED, net="v0.2.0")),
        (
            go_mod("replace golang.org/x/net => ./net", net="v0.1.0"),
            go_mod(FORKED, net="v0.1.0"),
            go_mod(FORKED, net="v0.1.0"),
        ),
    ],
    ids=["higher", "dropped upstream", "dropped by the fork", "added", "replaced", "both replace"],
)
def test_by_module(upstream, fork, expected):
    assert merged(go_mod(net="v0.1.0", sys="v0.1.0"), upstream, fork) == merged(expected, expected, expected)


def test_anything_else_is_left_to_a_person():
    assert merged(go_mod(net="v0.1.0"), go_mod(net="v0.2.0"), go_mod("exclude a.b/c v1.0.0", net="v0.3.0")) is None


def pinned(version):
    return f"replace golang.org/x/net => golang.org/x/net {version}"


@pytest.mark.parametrize(
    ("base", "fork", "upstream", "expected"),
    [
        (go_mod(pinned("v0.1.0")), go_mod(FORKED), go_mod(pinned("v2.0.0")), go_mod(FORKED)),
        (
            go_mod(net="v0.2.0"),
            go_mod(net="v0.2.0", own="v1.0.0"),
            go_mod(net="v0.1.0"),
            go_mod(net="v0.1.0", own="v1.0.0"),
        ),
        (go_mod(pinned("v0.1.0")), go_mod(net="v0.5.0"), go_mod(pinned("v0.2.0")), go_mod(net="v0.5.0")),
    ],
    ids=["its replace", "lowered on purpose", "its higher version"],
)
def test_a_pick_leaves_the_fork_what_is_its_own(base, fork, upstream, expected):
    assert merged(base, fork, upstream, is_pick=True) == merged(expected, expected, expected)


def dependency(name, version):
    return (
        f"<dependency><groupId>g</groupId><artifactId>{name}</artifactId>\n<version>{version}</version></dependency>\n"
    )


FORMATS = {
    "package.json": lambda a, b: f'{{"version": "1.0.0", "dependencies": {{\n"dial": "^{a}",\n"log": "^{b}"\n}}}}\n',
    "Cargo.toml": lambda a, b: f'[dependencies]\ndial = {{ version = "{a}", features = ["x"] }}\nlog = "{b}"  # why\n',
    "requirements.txt": lambda a, b: f"dial >= {a}, < 9\r\nlog=={b}\r\n",
    "pyproject.toml": lambda a, b: f'[project]\ndependencies = ["dial>={a}", "log~={b}"]\n',
    "pom.xml": lambda a, b: (
        f"<project>{dependency('dial', '${v}')}{dependency('log', b)}<properties><v>{a}</v></properties></project>"
    ),
    "Dockerfile": lambda a, b: f"FROM dial:{a}-alpine\nFROM log:{b}\n",
}


def merged_file(path, *texts):
    with Workbench() as bench:
        stages = {stage: ("100644", bench.write_blob(text.encode())) for stage, text in enumerate(texts, 1)}
        entry = merged_by_module(bench, path, stages, is_pick=True)
        return entry and bench.git.run("cat-file", "blob", entry[1]).decode()


@pytest.mark.parametrize("path", FORMATS)
def test_each_format_gets_the_higher_version_of_each_module(path):
    text = FORMATS[path]
    sides = text("1.1.0", "1.0.0"), text("1.0.0", "1.10.0"), text("1.2.0", "1.9.0")
    assert merged_file(path, *sides) == text("1.2.0", "1.10.0")


@pytest.mark.parametrize(
    ("base", "fork", "upstream", "expected"),
    [
        ("a==1\n", "a==2\n", "a==1\nb==1\n", "a==2\nb==1\n"),
        ("a==1\nb==1\n", "b==3\n", "a==2\nb==2\n", "b==3\n"),
        ("a==1\nb==1\n", "a==1\nb==3\n", "b==1\n", "b==3\n"),
        ("a==1 --hash=x\n", "a==0 --hash=y\n", "a==2 --hash=z\n", None),
        ("-i one\na==1\n", "-i fork\na==0\n", "-i two\na==2\n", None),
        ("a>=1\n", "a>=2,<3\n", "a>=2,<4\n", None),
    ],
    ids=["added", "unused", "removed", "checksums", "a setting", "no order"],
)
def test_the_rest_of_a_manifest_is_merged_only_where_it_is_certain(base, fork, upstream, expected):
    assert merged_file("requirements.txt", base, fork, upstream) == expected


def test_the_command_that_regenerates_is_known_only_for_an_ecosystems_own_files():
    paths = ["vendor/a/b.go", "web ui/package-lock.json", "go.sum"]
    assert command_for(paths) == "(cd 'web ui' && npm install --package-lock-only) && go mod tidy && go mod vendor"
    assert command_for([*paths, "api/types.pb.go"]) == ""
