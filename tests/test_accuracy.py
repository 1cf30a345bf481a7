"""The scorers behind `make accuracy`, on small histories."""

import json

import pytest
from click.testing import CliRunner

from tests.accuracy import product, runner
from tests.accuracy.__main__ import GROUPS, main
from tests.accuracy.clones import Clones
from tests.accuracy.groups.picks import Pick, Question
from tests.advisories import MODULE, entry, record
from tests.repos import Repository, module


@pytest.fixture
def picked(tmp_path):
    """A fork's exact pick of upstream's pull request 11."""
    upstream = Repository(tmp_path / "up+widgets" / "repo")
    upstream.land(("Begin", module("base")))
    fork = Repository(tmp_path / "down+widgets", upstream)
    upstream.land(("Add gears (#11)", module("gears")), ("Add levers (#21)", module("levers")))
    return fork.land(("UPSTREAM: 11: Add gears", module("gears")))


def counts(folder, commit, *labels):
    cases = [Pick("down/widgets", "up/widgets", commit, label, cited) for label, cited in labels]
    tally = runner.measure(GROUPS["picks"], cases, Clones(folder), jobs=1)
    return {question: (tally.right[question], total) for question, total in tally.total.items()}


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_right_answers_count_and_the_mirrors_are_only_read(tmp_path, picked):
    before = files(tmp_path)
    assert counts(tmp_path, picked, ("identical", 11)) == {
        Question.RAN: (2, 2),
        Question.EXACT: (1, 1),
        Question.MISTYPED: (1, 1),
        Question.SUGGESTED: (1, 1),
    }
    assert files(tmp_path) == before


def test_a_wrong_label_is_missed_and_named(tmp_path, picked, capsys):
    assert counts(tmp_path, picked, ("unrelated", 11), ("unrelated", 21))[Question.UNRELATED] == (1, 2)
    assert f"Missed down/widgets {picked[:10]}: {Question.UNRELATED.value}" in capsys.readouterr().err


def test_a_crash_of_the_command_is_counted(tmp_path, picked, monkeypatch):
    monkeypatch.setattr(product, "main", lambda *_, **__: 1 / 0)
    assert counts(tmp_path, picked, ("related", 11)) == {Question.RAN: (0, 1)}


def test_a_lacking_mirror_is_refused_and_can_be_listed(tmp_path):
    words = [str(tmp_path), "--repository", "pytest"]
    command = f"git clone --mirror https://github.com/pytest-dev/pytest.git {tmp_path}/pytest-dev+pytest/repo"
    refused = CliRunner().invoke(main, words)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert command in refused.stderr
    assert CliRunner().invoke(main, [*words, "--list-lacking"]).stdout == f"{command}\n"


def test_a_mirror_without_the_labelled_commits_is_refused(tmp_path):
    Repository(tmp_path / "pytest-dev+pytest").land(("Begin", module("base")))
    refused = CliRunner().invoke(main, [str(tmp_path), "--repository", "pytest"])
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "lacks these commits" in refused.stderr


def test_backportbench_is_skipped_or_else_read_and_credited(tmp_path):
    def table():
        return CliRunner().invoke(main, [str(tmp_path), "--group", "security", "--jobs", "1"]).stdout

    assert "| security | Skipped. It needs BackportBench: `git clone --mirror" in table()

    project = Repository(tmp_path / "ljharb+qs" / "repo")
    project.set_branch("release-1", project.land(("Begin", module("base"))))
    fix = project.land(("Add levers", module("levers")), ("Check the input", module("guard")))
    backport = project.land(("Check the input", module("guard")), branch="release-1")
    rows = [{"repo": name, "source_commit": fix, "target_commit": backport} for name in ("qs", "another")]
    data = {"high_quality_backports.jsonl": "".join(f"{json.dumps(row)}\n" for row in rows)}
    Repository(tmp_path / "BackportBench+BackportBench" / "repo").land(("Add the data", data))
    printed = table()
    assert "| security | `pick` gives the same code as the maintainers' backport | 1/1 |" in printed
    assert "whose authors collected and labelled them" in printed


def test_the_fixed_releases_of_gos_database_are_swept(tmp_path):
    entries = [entry("introduced=0"), entry("introduced=0 fixed=3.1.0 introduced=3.2.0 fixed=3.2.1", f"{MODULE}/v3")]
    data = {"data/osv/GO-2030-0001.json": json.dumps(record(1, affected=entries))}
    Repository(tmp_path / "golang+vulndb").land(("Add a record", data))
    printed = CliRunner().invoke(main, [str(tmp_path), "--group", "versions", "--jobs", "1"]).stdout
    assert [line.split("|")[-2].strip() for line in printed.splitlines()[2:]] == ["2/2", "2/2"]
