import json
import resource
import signal
import sys
import threading
import time
from pathlib import Path

import pytest

from bot.server.jobs import direct, runner, visits
from bot.server.jobs.job import Job
from bot.server.jobs.metrics import Metrics
from bot.server.visit import first_fetches, run_commands
from tests.world import CARRY, ListQueue, eventually


def block_once(hub, pattern):
    """Hold one request until released. Returns the events `reached` and `release`."""
    reached, release, answer = threading.Event(), threading.Event(), hub.answer

    def held(call, headers):
        if pattern in call.path and not reached.is_set():
            reached.set()
            release.wait(60)
        return answer(call, headers)

    hub.answer = held
    return reached, release


def test_an_acknowledged_job_survives_a_kill(world, hub):
    """A merge group, since no sweep would make up for losing its job."""
    pull = world.open(world.pick(1))
    server = world.serve()
    world.settle()
    reached, release = block_once(hub, f"/commits/{'a' * 40}")
    group = {"head_sha": "a" * 40, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{pull.number}-abc"}
    world.fork.emit("merge_group", "checks_requested", "maintainer", merge_group=group)
    hub.flush()
    assert reached.wait(60)
    server.kill()
    release.set()
    world.serve()
    eventually(lambda: "a" * 40 in world.fork.statuses)


def test_sigterm_lets_a_running_job_finish(world, hub):
    server = world.serve()
    reached, release = block_once(hub, "/comments")
    pull = world.open(CARRY)
    assert reached.wait(60)
    server.process.send_signal(signal.SIGTERM)
    threading.Timer(2, release.set).start()
    assert server.process.wait(60) == 0
    assert pull.status() == "pending"


def test_a_rate_limit_pauses_every_job_of_the_credential(world, hub):
    world.serve()
    world.settle()
    hub.fail("graphql", 403, times=1, Retry_After=3)
    first = world.open(CARRY)
    limited = eventually(lambda: [call.at for call in hub.calls if call.status == 403])[0]
    eventually(lambda: "rate limit" in world.servers[0].log.read_text())
    second = world.open(world.pick(1))
    eventually(lambda: first.status() and second.status())
    assert not [call for call in hub.api_calls if limited < call.at < limited + 3]


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more_gives_5xx_until_it_does(world, hub):
    server = world.serve()
    reached, release = block_once(hub, "/statuses/")
    pull = world.open(CARRY)
    assert reached.wait(60)
    [worker] = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    payload = {
        "action": "reopened",
        "repository": {"full_name": "acme/widgets"},
        "pull_request": {"number": pull.number},
    }
    resource.prlimit(int(worker), resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    assert hub.post_hook(server.port, "pull_request", json.dumps(payload).encode()) == 503
    # The job that was running cannot record its end either.
    release.set()
    eventually(pull.status)
    time.sleep(1)
    resource.prlimit(int(worker), resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    pull.push(world.branch(world.pick(1)))
    eventually(lambda: pull.status() == "success")


def test_a_swapped_configuration_is_picked_up_and_a_broken_one_refused(world):
    def swap(name, text):
        (world.folder / name).write_text(text)
        (world.folder / "link").symlink_to(name)
        (world.folder / "link").replace(world.config)

    pull = world.open(("OURS: Brand", CARRY[1]))
    server = world.serve()
    eventually(lambda: pull.status() == "failure")
    swap("second", "repositories: {acme/widgets: {upstream: upstream/widgets, prefixes: ['OURS:']}}")
    eventually(lambda: pull.status() == "pending")
    swap("third", "repositories: {acme/widgets: {upstraem: upstream/widgets}}")
    eventually(lambda: "upstraem" in server.log.read_text())
    later = world.open(("OURS: More", CARRY[1]))
    assert eventually(later.status) == "pending"
    assert "previous configuration" in server.get("/readyz")[1]


def test_a_job_that_keeps_failing_backs_off_and_is_parked(world, hub):
    pull, queue = world.open(CARRY), ListQueue()
    run = runner.Runner(world.runtime(), world.store, queue, Metrics()).run
    hub.fail("graphql")
    run(Job(kind="thread", repository="acme/widgets", number=pull.number, delivery="1"))
    for job, _ in queue:
        run(job)
    delays = [delay for _, delay in queue]
    [failure] = world.store.failures()
    assert delays == sorted(delays)
    assert delays[0] <= 5
    assert len(delays) == runner.MOST_ATTEMPTS - 1
    assert failure.parked
    assert "502" in failure.error
    assert pull.status() == "error"
    hub.faults.clear()
    run(Job(kind="thread", repository="acme/widgets", number=pull.number))
    assert not world.store.failures()
    assert pull.status() == "pending"


def test_a_backlog_of_commands_is_neither_slowed_nor_parked_while_it_shrinks(world, monkeypatch):
    monkeypatch.setattr(run_commands, "_MOST_POSTS", 1)
    world.configure(features=["approve"])
    pull, queue = world.visited(CARRY), ListQueue()
    comments = [pull.comment("maintainer", text) for text in ("/hold", "/unhold") * runner.MOST_ATTEMPTS]
    run = runner.Runner(world.runtime(), world.store, queue, Metrics()).run
    run(Job(kind="thread", repository="acme/widgets", number=pull.number, delivery="1"))
    for job, _ in queue:
        run(job)
    assert all(comment.reactions for comment in comments)
    assert "do-not-merge/hold" not in pull.labels
    assert {delay for _, delay in queue} == {runner.wait_before_retry(1)}
    assert not world.store.failures()


def test_a_slow_first_fetch_is_announced_and_holds_no_worker(world, hub, monkeypatch):
    monkeypatch.setattr(first_fetches, "GRACE_SECONDS", 0)
    pull, queue, runtime = world.open(CARRY), ListQueue(), world.runtime()
    runtime.first_fetches = first_fetches.FirstFetches(runtime.github)
    run = runner.Runner(runtime, world.store, queue, Metrics()).run
    _, release = block_once(hub, "/upstream/widgets.git")
    run(Job(kind="thread", repository="acme/widgets", number=pull.number, delivery="1", created=time.time() - 60))
    assert pull.status() == "pending"
    assert "Fetching the history" in pull.description()
    release.set()
    eventually(lambda: run(queue.pop()[0]) or not queue)
    assert pull.bot_comments


def test_a_crash_in_one_job_ends_no_sweep(world, monkeypatch):
    broken, fine = world.open(CARRY), world.open(world.pick(1))
    reconcile = visits.reconcile
    monkeypatch.setattr(direct, "RETRY_SECONDS", ())
    monkeypatch.setattr(visits, "reconcile", lambda *a, **k: {}[0] if a[3] == broken.number else reconcile(*a, **k))
    finished = direct.run_directly(world.runtime(), world.store, [Job(kind="sweep", repository="acme/widgets")])
    assert [done.problem for done in finished] == [None, "internal error: KeyError", None]
    assert (broken.status(), fine.status()) == ("error", "success")
