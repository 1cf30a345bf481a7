from bot.server.jobs.job import Job
from bot.server.jobs.metrics import Metrics
from bot.server.jobs.runner import MOST_ATTEMPTS, Runner
from bot.server.jobs.store import Failure
from tests.world import CARRY, ListQueue


def test_a_sweep_retries_every_kind_of_parked_job(world):
    closed = world.open(CARRY).merge()
    for fields in (
        {"kind": "branch", "target": "release/1#a:b"},
        {"kind": "head", "target": "a" * 40},
        {"kind": "merge-group", "target": "a" * 40},
        {"kind": "thread", "number": closed.number},
    ):
        job = Job(repository="acme/widgets", **fields)
        world.store.note_failure(Failure(job.key, job.repository, MOST_ATTEMPTS, "", "down", 0))
    queue = ListQueue([(Job(kind="sweep", repository="acme/widgets"), 0)])
    runner = Runner(world.runtime(), world.store, queue, Metrics())
    while queue:
        runner.run(queue.pop()[0])
    assert world.store.failures() == []
