"""The pull request that keeps a branch up with upstream."""

import re
import subprocess
import sys
from contextlib import suppress

import pytest

from bot.base.errors import BotError, Unavailable
from bot.git.workbench import Workbench
from bot.github.apply import Writer
from bot.server.jobs.job import Job
from tests.repos import git, module
from tests.world import CARRY

RELEASES = {"branches": {"main": {"tags": "v*"}}}
MASTER = {"branches": {"main": {"upstream_branch": "main"}}}


@pytest.fixture(autouse=True)
def a_fork_of_the_first_release(world):
    world.upstream.git("tag", "v1.0.0", "main")
    world.fork.land(CARRY, ("UPSTREAM: <drop>: Pin it", module("pin")))
    world.configure(features=["follow"], follow=RELEASES)


def release(world, tag, number, files=None, title=None):
    world.upstream_pull(number, (title or f"Add part {number}", files or module(f"part{number}")))
    world.upstream.git("tag", tag, "main")
    return world.upstream.tip()


def follow(world):
    result = world.do(Job(kind="follow", repository="acme/widgets"))
    assert not result.refusal
    return [pull for pull in world.fork.pulls if pull.state == "open"]


def from_a_terminal(world, *flags):
    return world.run("follow", "--config", world.config, *flags)


def files(world, pull):
    return set(world.fork.git("ls-tree", "-r", "--name-only", pull.head).split())


def has(world, pull, commit):
    return commit in world.fork.git("rev-list", pull.head).split()


def verdict(world, pull):
    world.visit(pull)
    return pull.status()


def push_as_a_person(world, pull):
    mine = world.fork.stack(pull.head, ("UPSTREAM: <carry>: Mend the build", module("mine")))
    world.fork.set_branch(pull.head_ref, mine)
    world.fork.follow_branches("member")
    return mine


def paste(world, commands, clone):
    """Run a description's commands as a person would, with their credentials in the URLs."""
    address = world.hub.url.replace("://", f"://dev:{world.credentials['GITHUB_TOKEN']}@")
    script = 'backport-bot() { "$PYTHON" -m bot "$@"; }\n' + commands.replace(world.hub.url, address)
    env = world.environment({"PYTHON": sys.executable})
    return subprocess.run(["bash", "-ec", script], cwd=clone, env=env, capture_output=True, text=True)


def test_a_release_gets_one_rebase_and_an_idle_pass_tries_no_merge(world, monkeypatch):
    release(world, "v1.1.0-rc.1", 10)
    assert follow(world) == []
    target = release(world, "v1.1.0", 11)
    [pull] = follow(world)
    assert (pull.title, pull.base, pull.draft) == ("Rebase main onto v1.1.0", "main", False)
    assert has(world, pull, target)
    assert files(world, pull) >= {"pkg/brand.py", "pkg/part11.py"}
    assert "pkg/pin.py" not in files(world, pull)
    assert "No line is lost" in pull.opening.body
    assert (
        f"/upstream/widgets/compare/{world.upstream.git('rev-parse', 'v1.0.0')[:12]}...{target[:12]}"
        in pull.opening.body
    )
    assert verdict(world, pull) == "pending"
    world.sweep()
    monkeypatch.setattr(Workbench, "merge", None)
    calls = len(world.hub.calls)
    world.sweep()
    assert [call.path for call in world.hub.calls[calls:] if call.method != "GET" and "/repos/" in call.path] == []


def test_it_is_made_again_when_either_side_moves_and_keeps_what_people_added(world):
    release(world, "v1.9.0", 10)
    [pull] = follow(world)
    pull.title = f"NO-JIRA: {pull.title}"
    pull.edit(f"{pull.opening.body}\n\nSee also the ticket.", "maintainer")
    pull.set_draft("maintainer", True)
    target = release(world, "v1.10.0", 11)
    world.fork.land(("UPSTREAM: <carry>: Later", module("later")))
    assert follow(world) == [pull]
    assert (pull.title, pull.draft) == ("NO-JIRA: Rebase main onto v1.10.0", True)
    assert pull.opening.body.endswith("\n\nSee also the ticket.")
    assert has(world, pull, target)
    assert "pkg/later.py" in files(world, pull)


def test_a_persons_commit_is_never_overwritten_and_they_hear_of_a_newer_release(world):
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    mine = push_as_a_person(world, pull)
    world.fork.land(("UPSTREAM: <carry>: Later", module("later")))
    follow(world)
    assert not pull.said("Upstream has released")
    release(world, "v1.2.0", 11)
    follow(world)
    assert follow(world) == [pull]
    assert pull.head == mine
    assert len(pull.said("Upstream has released `v1.2.0`")) == 1


def test_a_description_that_lost_its_marker_proves_nothing(world):
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    head = pull.head
    pull.edit("Mine now", "maintainer")
    release(world, "v1.2.0", 11)
    follow(world)
    assert (pull.head, pull.opening.body) == (head, "Mine now")


@pytest.mark.parametrize("writes_before_the_crash", [0, 1])
def test_a_crash_while_making_it_again_leaves_it_the_bots(world, monkeypatch, writes_before_the_crash):
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    release(world, "v1.2.0", 11)
    with monkeypatch.context() as patch, suppress(BotError):
        crash_after(patch, writes_before_the_crash)
        world.do(Job(kind="follow", repository="acme/widgets"))
    target = release(world, "v1.3.0", 12)
    assert follow(world) == [pull]
    assert has(world, pull, target)
    assert pull.title == "Rebase main onto v1.3.0"


def crash_after(patch, writes):
    perform, done = Writer.perform, []

    def crashing(self, write):
        if len(done) >= writes:
            raise Unavailable("the power went")
        done.append(write)
        return perform(self, write)

    patch.setattr(Writer, "perform", crashing)


def test_a_crash_between_the_push_and_the_opening_leaves_no_second_branch(world, monkeypatch):
    release(world, "v1.1.0", 10)
    with monkeypatch.context() as patch:
        crash_after(patch, 0)
        assert world.do(Job(kind="follow", repository="acme/widgets")).unfinished
    [pull] = follow(world)
    assert world.fork.git("branch", "--list", "backport-bot/*").split() == [pull.head_ref]


@pytest.mark.parametrize("ending", ["close", "merge", "squash"])
def test_once_ended_it_comes_back_only_for_a_later_release(world, ending):
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    pull.set_state("maintainer", "closed") if ending == "close" else pull.merge(ending)
    head = pull.head
    assert follow(world) == []
    target = release(world, "v1.2.0", 11)
    [later] = follow(world)
    assert has(world, later, target)
    assert (later.head_ref == pull.head_ref) is (ending != "close")
    assert pull.head == head


def test_following_a_branch_a_closed_one_comes_back_after_a_week(world):
    world.configure(features=["follow"], follow=MASTER)
    world.pick(10)
    [pull] = follow(world)
    pull.set_state("maintainer", "closed")
    world.pick(11)
    assert follow(world) == []
    world.hub.tick(8 * 86400)
    assert len(follow(world)) == 1


def test_it_is_closed_when_somebody_has_rebased_by_hand(world):
    target = release(world, "v1.1.0", 10)
    [pull] = follow(world)
    world.fork.set_branch("main", world.fork.merge_commit(world.fork.tip(), target, "Merge v1.1.0"))
    assert follow(world) == []
    assert "in another way" in pull.opening.body


def test_a_branch_is_never_moved_back_to_a_lower_release(world):
    world.upstream.set_branch("release-1.0", world.upstream.stack("main", ("Mend", module("mend"))))
    world.upstream.git("tag", "v1.0.1", "release-1.0")
    release(world, "v1.1.0", 10)
    follow(world)[0].merge()
    world.configure(features=["follow"], follow={"branches": {"main": {"tags": "v1.0.*"}}})
    assert follow(world) == []


def test_a_followed_branch_with_an_unusual_name_is_trusted_and_can_be_merged(world):
    world.upstream.set_branch("develop", world.upstream.stack("main", ("Mend", module("mend"))))
    world.configure(
        features=["follow"], follow={"branches": {"main": {"upstream_branch": "develop", "method": "merge"}}}
    )
    [pull] = follow(world)
    assert files(world, pull) >= {"pkg/mend.py", "pkg/pin.py"}
    assert verdict(world, pull) == "success"


@pytest.mark.parametrize("method", ["rebase", "merge"])
def test_a_conflict_gives_a_draft_that_its_commands_take_over(world, method):
    world.configure(features=["follow"], follow={"branches": {"main": {"tags": "v*", "method": method}}})
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    release(world, "v1.2.0", 11, {"pkg/brand.py": "theirs\n"}, "Brand it our way")
    follow(world)
    assert pull.draft
    assert verdict(world, pull) == "failure"
    assert re.search(r"`pkg/brand.py`.*upstream/widgets#11.*Brand it our way", pull.opening.body)
    start, finish = re.findall(r"```sh\n(.*?)```", pull.opening.body, re.S)
    clone = world.clone()
    assert paste(world, start, clone).returncode == 1
    (clone / "pkg/brand.py").write_text("both\n")
    go_on = "backport-bot rebase --continue" if method == "rebase" else "git commit --no-edit"
    done = paste(world, f"git add pkg/brand.py\n{go_on}\n{finish}", clone)
    assert done.returncode == 0, done.stderr
    assert pull.head == git(clone, "rev-parse", "HEAD")
    assert verdict(world, pull) == "pending"


def test_a_commit_to_review_gives_a_draft_that_is_ready_once_that_is_settled(world):
    before = world.fork.tip()
    world.fork.land(("Tune it", module("tune")))
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    assert pull.draft
    assert "does not say whether to carry or drop" in pull.opening.body
    assert verdict(world, pull) == "failure"
    world.fork.set_branch("main", before)
    follow(world)
    assert not pull.draft


@pytest.mark.parametrize("is_private", [False, True])
def test_only_a_private_fork_is_told_of_security_fixes(world, is_private):
    world.fork.private = is_private
    release(world, "v1.1.0", 10, {"pkg/brand.py": "theirs\n"}, "Check the brand (CVE-2030-1001)")
    assert ("CVE-2030-1001" in follow(world)[0].opening.body) is is_private


def test_the_server_leaves_regenerating_to_the_command_which_gets_no_credentials(world):
    (world.folder / "gitconfig").write_text("[credential]\nhelper = store\n")
    command = "(env; git config --list; git status --short) > seen.txt"
    world.configure(features=["follow"], follow=RELEASES, regenerate=command)
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    assert pull.draft
    assert command in pull.opening.body
    assert verdict(world, pull) == "failure"
    token = world.credentials["GITHUB_TOKEN"]
    env = {"MY_COPY": f"Bearer {token}", "GIT_CONFIG_GLOBAL": str(world.folder / "gitconfig")}
    assert world.run("follow", "--config", world.config, env=env).returncode == 0
    seen = world.fork.git("show", f"{pull.head}:seen.txt")
    assert "PATH=" in seen
    assert token not in seen
    assert "credential.helper" not in seen
    assert seen.endswith("?? seen.txt")
    head = pull.head
    follow(world)
    assert (pull.draft, pull.head) == (False, head)


def test_the_commands_of_a_draft_regenerate_it_by_hand(world):
    world.configure(features=["follow"], follow=RELEASES, regenerate="echo made > made.txt")
    release(world, "v1.1.0", 10)
    [pull] = follow(world)
    done = paste(world, "".join(re.findall(r"```sh\n(.*?)```", pull.opening.body, re.S)), world.clone())
    assert done.returncode == 0, done.stderr
    assert "made.txt" in files(world, pull)
    assert verdict(world, pull) == "pending"


def test_a_command_that_fails_needs_a_person_and_a_dry_run_pushes_nothing(world):
    world.configure(features=["follow"], follow=RELEASES, regenerate="touch half; exit 3")
    release(world, "v1.1.0", 10)
    assert from_a_terminal(world, "--dry-run").returncode == 1
    assert not world.fork.git("branch", "--list", "backport-bot/*")
    done = from_a_terminal(world)
    assert done.returncode == 1
    assert "the command to regenerate ended with status 3" in done.stdout
    assert "half" not in files(world, world.fork.pulls[0])


def test_a_branch_that_is_not_there_holds_up_no_other(world):
    world.configure(features=["follow"], follow={"branches": {"mian": {"tags": "v*"}, **RELEASES["branches"]}})
    release(world, "v1.1.0", 10)
    done = from_a_terminal(world)
    assert done.returncode == 2
    assert "mian: there is no such branch" in done.stderr
    assert len(world.fork.pulls) == 1
    assert "has no branch mian" in world.run("doctor", "--config", world.config).stdout


@pytest.mark.parametrize("is_private", [False, True])
def test_actions_may_keep_the_mirrors_only_of_what_is_public(world, is_private):
    world.upstream.private = is_private
    output = world.folder / "output"
    output.touch()
    world.run("follow", "--config", world.config, env={"GITHUB_OUTPUT": str(output)})
    assert output.read_text() == ("" if is_private else "may-cache=true\n")


def test_rebase_opens_its_pull_request_after_a_stop(world):
    target = release(world, "v1.1.0", 10, {"pkg/brand.py": "theirs\n"})
    clone = world.clone()
    script = f"git remote set-url origin {world.hub.url}/acme/widgets.git\n"
    script += "backport-bot rebase origin/main --onto v1.1.0 --open --upstream upstream/widgets"
    assert paste(world, script, clone).returncode == 1
    done = paste(world, "echo both > pkg/brand.py; git add -u; backport-bot rebase --continue", clone)
    assert done.returncode == 0, done.stderr
    [pull] = world.fork.pulls
    assert (pull.title, pull.base) == ("Rebase main onto v1.1.0", "main")
    assert has(world, pull, target)
    assert f"/pull/{pull.number}" in done.stderr


def test_init_proposes_what_the_fork_has_followed(world):
    release(world, "v1.1.0", 10)
    follow(world)[0].merge()
    done = world.run("init", "--upstream", "upstream/widgets", "--yes", cwd=world.clone())
    assert '# follow: {"branches": {"main": {"tags": "v*"}}}' in done.stdout
