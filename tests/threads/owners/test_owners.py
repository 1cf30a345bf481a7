import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.git.run import Git
from bot.project.config.policy import OwnersOptions
from bot.threads.owners.files import parse_owners
from bot.threads.owners.load import load_owners
from tests.repos import Entry, Repository

ROOT = {"OWNERS": "approvers: [root]\n"}
ALONE = "options: {no_parent_owners: true}\n"


def load(tmp_path, files, **options):
    repo = Repository(tmp_path / "repo.git")
    return load_owners(Git(repo.path), repo.land(("Add", files)), ["a/b/c.go"], OwnersOptions(**options))


@pytest.mark.parametrize(
    ("files", "approvers", "problem"),
    [
        ({"a/OWNERS": "approvers: [x]"}, "root x", None),
        ({"a/OWNERS": "Options: {No_Parent_Owners: true}\nFilters: {'.*': {APPROVERS: [x]}}"}, "x", None),
        ({"a/OWNERS": "approvers: [x]\nApprovers: [y]"}, "root", "there twice"),
        ({"a/OWNERS": f"{ALONE}approvers: [x]", "a/b/OWNERS": "approvers: [y]"}, "x y", None),
        ({"a/OWNERS": f"{ALONE}reviewers: [x]"}, "root", None),
        ({"a/OWNERS": "filters: {'^b/': {approvers: [x]}, '^a/': {approvers: [y]}, z: }"}, "root x", None),
        (
            {"a/OWNERS": "\ufeffapprovers:\r\n- '@X' # lead\r\n- no\r\n- 007\r\n-\r\nreviewers:\r\nteam: 1"},
            "007 no root x",
            None,
        ),
        ({"a/OWNERS": "# nothing\n---\n"}, "root", None),
        (
            {"a/OWNERS": "approvers: [Team]", "OWNERS_ALIASES": "aliases: {team: [X, inner], inner: [y]}"},
            "inner root x",
            None,
        ),
        (
            {"a/OWNERS": "approvers: [t]", "OWNERS_ALIASES": Entry("120000", "a/all"), "a/all": "aliases: {t: [x]}"},
            "root x",
            None,
        ),
        ({"a/OWNERS": "approvers: [x]", "a/b/OWNERS": "approvers: [y"}, "root", "a/b/OWNERS, line"),
        ({"a/OWNERS": "approvers: x"}, "root", "must be a list"),
        ({"a/OWNERS": Entry("120000", "/etc/passwd")}, "root", "neither a file nor a link"),
        ({"a/OWNERS": "approvers: [x]\nfilters: {'.*': {approvers: [y]}}"}, "root x", "filters are ignored"),
        ({"a/OWNERS": "filters: {'*.go': {approvers: [y]}}"}, "root", "'*.go' is ignored"),
        ({"OWNERS_ALIASES": "aliases: [x]"}, "root", "OWNERS_ALIASES"),
    ],
)
def test_who_approves(tmp_path, files, approvers, problem):
    owners = load(tmp_path, ROOT | files)
    assert sorted(owners.names("a/b/c.go", "approvers")) == approvers.split()
    assert [problem in found for found in owners.problems] == ([True] if problem else [])


@pytest.mark.parametrize(("fallback", "approvers"), [(None, {"ours"}), ("OWNERS", {"ours", "theirs"})])
def test_upstreams_files_count_only_if_configured(tmp_path, fallback, approvers):
    files = ROOT | {"FORK_OWNERS": "approvers: [ours]", "a/OWNERS": "approvers: [theirs]"}
    assert load(tmp_path, files, filename="FORK_OWNERS", fallback=fallback).names("a/b/c.go", "approvers") == approvers


def test_unowned_subfolders_can_be_left_open(tmp_path):
    owners = load(tmp_path, ROOT | {"a/OWNERS": "options: {auto_approve_unowned_subfolders: true}\napprovers: [x]"})
    assert [owners.needs_no_approval(path) for path in ("a/b/c.go", "a/c.go", "c.go")] == [True, False, False]


def test_a_pattern_that_would_backtrack_for_ever_is_harmless():
    file = parse_owners("OWNERS", b"filters: {'(a+)+$': {approvers: [x]}}", {})
    assert not file.names("approvers", "a" * 500 + "!")


@pytest.mark.parametrize("data", [b'approvers: ["\\UFFFFFFFF"]', b"[" * 5000])
def test_a_file_that_trips_the_yaml_library_is_broken(data):
    assert parse_owners("OWNERS", data, {}).problems[0].startswith(("OWNERS: not YAML", "OWNERS: nested"))


PIECES = [
    "approvers",
    "filters",
    "options",
    "no_parent_owners",
    ": ",
    "\n",
    "  ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "!!",
    "x",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join))
def test_any_file_is_read_or_called_broken(text):
    file = parse_owners("OWNERS", text.encode(), {})
    assert not file.broken or (file.problems and not file.names("approvers", "x"))
