import pytest
import yaml

from bot.base.names import is_release_branch
from bot.project.config.file import parse_config_or_policy
from bot.project.order import age_key
from tests.own_project import POLICY_FILE, add_remote, change
from tests.repos import git, module
from tests.world import CARRY


def written(clone):
    return yaml.safe_load((clone / POLICY_FILE).read_text())


def test_a_fork_gets_its_upstream_robots_prefixes_and_files(world, cli):
    files = {"go.mod": "module github.com/upstream/widgets\n", "DOWNSTREAM_OWNERS": "approvers: [lead]\n"}
    world.fork.land((CARRY[0], files | {".gitattributes": "api/** linguist-generated\n", "vendor/modules.txt": ""}))
    for n, (opener, title) in enumerate([("art-bot", "Image"), *[("dev", "NO-JIRA: Tidy"), ("dev", "Hurry")] * 2]):
        pull = world.open((title, module(f"own{n}") | {"diary.txt": f"{n}\n"}))
        pull.merge(message=f"Merge pull request #{pull.number} from {opener}/topic")
    done = cli(clone := world.clone(), "init", "--yes", online=False)
    assert written(clone) == {
        "upstream": "upstream/widgets",
        "notes": ["/diary.txt"],
        "owners": {"filename": "DOWNSTREAM_OWNERS"},
        "automation": ["art-bot"],
        "prefixes": ["NO-JIRA:"],
        "unprefixed": "approve",
    }
    assert "# go.mod names it." in done.stdout
    assert "marks api/** as generated" in done.stdout
    assert "\n# go_proxy: " in done.stdout
    assert "6 would have needed a top-level approver" in done.stdout
    assert cli(clone, "check", "origin/main~5..origin/main", online=False).exit_code == 0


def test_a_project_gets_its_release_branches_and_nothing_is_overwritten_unasked(project):
    project.repo.set_branch("lts-blue", project.repo.tip())
    pulls = [project.merged(change(f"part{n}"), method="squash") for n in range(3)]
    picks = [(f"Backport #{pull.number}", module(f"part{n}")) for n, pull in enumerate(pulls)]
    project.repo.land(*picks, branch="lts-blue")
    clone = project.clone()
    assert project.run(clone, "init").exit_code == 2
    assert not (clone / POLICY_FILE).exists()
    project.run(clone, "init", "--yes")
    assert written(clone) == {"convention": "trailer", "release_branches": ["<releases>", "lts-blue"]}
    assert "lts-blue" in project.run(clone, "where", pulls[0].number).stdout
    (clone / POLICY_FILE).write_text("content: strict\n")
    assert "--force" in project.run(clone, "init", "--yes").stderr
    assert written(clone) == {"content": "strict"}


def test_a_contributors_remote_for_the_fork_is_not_taken_for_upstream(project, world):
    world.fork.land(CARRY)
    clone = world.clone(CARRY)
    add_remote(clone, "upstream", "https://github.example/acme/widgets.git", world.fork)
    git(clone, "remote", "set-url", "origin", "https://github.example/dev/widgets.git")
    assert "so it is the fork" in project.run(clone, "check").stderr


def test_the_usual_names_of_release_branches_are_known_and_ordered():
    for names in (["7-2-stable", "8-0-stable", "8-1-stable"], ["REL9_6_STABLE", "REL_16_STABLE"], ["branch-3.9"]):
        assert all(map(is_release_branch, names))
        newest_first = names[::-1]
        assert sorted(newest_first, key=age_key) == names
    assert not any(map(is_release_branch, ["make-it-stable", "branch-cleanup", "fix-for-1.2.x"]))


@pytest.mark.parametrize("text", ["Convention: Trailer\nfeatures: [CI]", "convention: TRAILER\nFEATURES: ci"])
def test_the_policys_words_may_have_any_letter_case(text):
    policy = parse_config_or_policy(text.encode(), "policy")
    assert (policy.convention, policy.features) == ("trailer", ("ci",))
