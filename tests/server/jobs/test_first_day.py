"""What differs between a fake GitHub and the real one, or between a server and GitHub Actions."""

import json
import logging
import time

from bot.server.jobs.job import Job
from bot.server.jobs.perform import perform
from tests.world import CARRY


def test_any_run_in_actions_does_its_pull_requests_outstanding_work(world, tmp_path):
    pull = world.open(world.pick(1))
    issue = {"number": pull.number, "pull_request": {}}
    event = {
        "action": "created",
        "repository": {"full_name": "acme/widgets"},
        "issue": issue,
        "comment": {"body": "Hi"},
    }
    (tmp_path / "event.json").write_text(json.dumps(event))
    env = {"GITHUB_EVENT_NAME": "issue_comment", "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
    assert world.run("handle", "--config", world.config, env=env).returncode == 0
    assert pull.status() == "success"


def test_a_dry_run_logs_the_text_that_it_would_post(world, caplog):
    pull = world.open(CARRY)
    with caplog.at_level(logging.INFO, "bot"):
        perform(
            world.runtime(dry_run=True), world.store, Job(kind="thread", repository="acme/widgets", number=pull.number)
        )
    assert "could not be automatically validated" in caplog.text
    assert not pull.bot_comments


def test_an_idle_sweep_fetches_a_shared_upstream_once(world, hub):
    other = hub.create("acme/other", world.upstream)
    world.configure({"repositories": dict.fromkeys(("acme/widgets", "acme/other"), "upstream/widgets")})
    pick = world.pick(1)
    for pull in (world.open(pick), other.open_pull(other.stack(other.tip(), pick))):
        world.visit(pull)
    hub.calls.clear()
    now = time.time()
    for name in ("acme/widgets", "acme/other"):
        assert not world.do(Job(kind="sweep", repository=name, created=now)).follow_ups
    assert sum(call.path == "/upstream/widgets.git/info/refs" for call in hub.calls) == 1


def test_doctor_warns_that_a_backport_may_need_to_write_workflows(world, hub):
    world.configure(features=["cherry-pick"])
    world.credentials = hub.app_env
    assert "lacks the permission workflows: write" in world.run("doctor", "--config", world.config).stdout
