"""handle, sweep, doctor and the commit hook."""

import json
import sys

from bot.github.registration import registration_url
from bot.server.features.registry import needs_of
from tests.repos import git
from tests.world import CARRY


def handle(world, event, payload, *flags):
    path = world.folder / "event.json"
    path.write_text(json.dumps(payload))
    env = {
        "GITHUB_EVENT_NAME": event,
        "GITHUB_EVENT_PATH": str(path),
        "GITHUB_STEP_SUMMARY": str(world.folder / "summary"),
    }
    # Nothing is kept between the runs of a workflow.
    env["BACKPORT_BOT_CACHE_DIR"] = str(world.folder / f"cache{len(world.hub.calls)}")
    return world.run("handle", "--config", world.config, *flags, env=env)


def test_handle_binds_a_sign_off_without_any_database(world, hub):
    world.fork.land(("Owners", {"OWNERS": "approvers: [maintainer]\n"}))
    world.configure(features=["approve"])
    pull = world.open(CARRY)
    opened = hub.deliveries[-1][1]
    assert handle(world, "pull_request_target", opened, "--dry-run").returncode == 0
    assert not hub.writes
    assert handle(world, "pull_request_target", opened).returncode == 0
    assert pull.status() == "pending"
    assert "Brand the console" in (world.folder / "summary").read_text()
    hub.tick()
    pull.comment("maintainer", "/approve")
    world.fork.land(("Elsewhere", {"other": "x\n"}))
    pull.push(world.branch(CARRY))
    assert handle(world, "schedule", {}).returncode == 0
    assert pull.status() == "success"
    assert "pull_request.number" in handle(world, "pull_request", opened | {"pull_request": {}}).stderr


def test_sweep_goes_on_after_a_failure_and_reports_it(world, hub):
    stuck, fine = world.open(CARRY), world.open(world.pick(1))
    hub.fail(f'"number": {stuck.number},')
    done = world.run("sweep", "--config", world.config)
    assert done.returncode == 2
    assert stuck.status() == "error"
    assert fine.status() == "success"
    assert f"error: acme/widgets#{stuck.number}" in done.stderr


def test_doctor_names_each_problem_with_its_remedy(world, hub):
    def doctor():
        done = world.run("doctor", "--config", world.config)
        return done.returncode, done.stdout

    assert doctor()[0] == 0
    world.configure(other_upstreams=["upstream/gone"])
    assert doctor()[0] == 1
    assert "BACKPORT_BOT_UPSTREAM_TOKEN" in doctor()[1]

    world.credentials, hub.app_permissions = hub.app_env, dict(needs_of([]).permissions)
    world.fork.land(("Owners", {"pkg/OWNERS": "approvers: [\n"}))
    for branch in ("release-1", "release-2"):
        world.fork.set_branch(branch, world.fork.tip())
    world.configure(features=["approve", "ci"])
    status, output = doctor()
    assert output.count("OWNERS: missing") == 1
    assert status == 1
    assert all(x in output for x in ("actions: write", "workflow_run", "pkg/OWNERS", "OWNERS: missing"))

    world.credentials = hub.anonymous_env
    assert "/organizations/acme/settings/apps/new?" in doctor()[1]
    world.credentials = hub.env | {"GITHUB_TOKEN": "ghp_wrong"}
    assert "credentials do not work" in doctor()[1]
    assert {call.status for call in hub.writes} == {422}


def test_doctor_tries_for_labels_and_warns_of_the_tokens_own_commands(world, hub):
    hub.denied.add("Issues")
    done = world.run("doctor", "--config", world.config)
    assert done.returncode == 1
    assert "may not create labels" in done.stdout
    assert "If a person uses backport-robot" in done.stdout


def test_the_link_for_a_new_app_fits_the_account():
    link = registration_url("https://github.com", "a" * 39, needs_of([]), None, personal=True)
    assert link.startswith(f"https://github.com/settings/apps/new?name={'a' * 21}-backport-bot&")


def test_the_commit_hook(world):
    clone = world.clone()
    hook = clone / ".git/hooks/commit-msg"
    hook.parent.mkdir()
    hook.write_text(f'#!/bin/sh\nexec {sys.executable} -m bot commit-msg --prefix OURS: "$1" 2>>{world.folder}/said\n')
    hook.chmod(0o755)
    for subject in ("UPSTREAM #5 Fix", "Tidy", "OURS: Tidy", "UPSTREAM: 5: Fix", "fixup! UPSTREAM: 5: Fix"):
        git(clone, "commit", "--allow-empty", "-m", subject, check=False)
    assert git(clone, "rev-list", "--count", "origin/main..HEAD") == "3"
    said = (world.folder / "said").read_text()
    assert "Use this subject: UPSTREAM: 5: Fix" in said
    assert "UPSTREAM: <drop>: Title" in said
