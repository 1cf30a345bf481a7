"""Jobs give way to the deliveries that are being stored, but not for ever."""

import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.project.config.file import WatchedConfig
from bot.server.jobs.database import prepare_database
from bot.server.jobs.intake import Intake
from bot.server.jobs.service import Service
from bot.server.web.app import create_app
from tests.world import eventually


def test_a_job_waits_for_the_last_delivery():
    intake = Intake()
    with ThreadPoolExecutor(1) as pool:
        with intake.storing():
            with intake.storing():
                job = pool.submit(intake.wait_for_a_lull, 60)
            assert not intake.wait_for_a_lull(0.01)
            assert not job.done()
        assert job.result(30)


def test_a_delivery_that_fails_holds_no_job_back():
    intake = Intake()
    with pytest.raises(OSError), intake.storing():
        raise OSError("the disk is full")
    assert intake.wait_for_a_lull(0)


def test_the_webhook_counts_its_delivery_and_the_job_looks_for_a_lull(world, monkeypatch):
    world.open(("UPSTREAM: <carry>: Add notes", {"notes": "one\n"}))
    event, payload = world.hub.deliveries[-1]
    body = json.dumps(payload).encode()
    signature = "sha256=" + hmac.new(world.hub.secret.encode(), body, "sha256").hexdigest()
    prepare_database(world.store.url)
    service = Service(world.runtime(), WatchedConfig(world.config), world.store)
    queue, steps = service.queue, []
    receive, is_lull = queue.receive, queue.intake.wait_for_a_lull
    monkeypatch.setattr(queue, "receive", lambda job: (steps.append("idle" if is_lull(0) else "storing"), receive(job)))
    monkeypatch.setattr(queue.intake, "wait_for_a_lull", lambda: steps.append("wait"))
    try:
        headers = {"Content-Type": "application/json", "X-GitHub-Event": event, "X-Hub-Signature-256": signature}
        assert create_app(service).test_client().post("/hook", data=body, headers=headers).status_code == 202
        queue.start(lambda job: steps.append("run"))
        eventually(lambda: "run" in steps)
    finally:
        queue.stop(5)
    assert steps == ["storing", "wait", "run"]
