import threading
import time
from collections import Counter

import pytest

from bot.server.jobs.database import prepare_database
from bot.server.jobs.job import Job
from bot.server.jobs.queue import Queue
from bot.server.jobs.tables import sqlite_url
from tests.world import eventually


@pytest.fixture
def queue(tmp_path):
    url = sqlite_url(tmp_path / "queue.sqlite")
    prepare_database(url)
    queue = Queue(url, "local")
    yield queue
    queue.stop(5)


def test_nobody_waits_for_sweeps_or_a_noisy_fork_and_no_key_overlaps(queue):
    started, running, overlaps, release = [], Counter(), [], threading.Event()

    def run(job):
        running[job.key] += 1
        overlaps.append(running[job.key] > 1)
        started.append(job)
        if job.repository != "a/quiet":
            release.wait(60)
        running[job.key] -= 1

    for number in range(1, 9):
        queue.put(Job(kind="thread", repository="a/noisy", number=number, delivery="1"))
        queue.put(Job(kind="thread", repository="a/swept", number=number, caused_by="sweep"))
    queue.start(run)
    eventually(lambda: len(started) == 9)
    in_use = next(job for job in started if job.repository == "a/swept")
    again = Job(kind="thread", repository="a/swept", number=in_use.number, delivery="2")
    person = Job(kind="thread", repository="a/swept", number=99, delivery="3")
    quiet = Job(kind="thread", repository="a/quiet", number=1, delivery="4")
    for job in (again, person, quiet):
        queue.put(job)
    eventually(lambda: person in started and quiet in started)
    time.sleep(0.3)
    release.set()
    eventually(lambda: again in started and not queue.depth())
    assert not any(overlaps)


def test_a_burst_of_check_events_is_stored_once_or_twice(queue):
    for delivery in range(10):
        queue.receive(Job(kind="head", repository="a/b", target="a" * 40, delivery=str(delivery)))
    assert queue.depth() in (1, 2)
