from bot.server.jobs.job import Job
from tests.world import CARRY


def test_a_conflict_comes_with_the_base_and_goes_with_a_rebase(world):
    world.configure(features=["needs-rebase"])
    pull = world.visited((CARRY[0], {"README.md": "mine\n"}))
    world.fork.land(("Theirs", {"README.md": "theirs\n"}))
    world.do(Job(kind="branch", repository="acme/widgets", target="main"))
    assert "needs-rebase" in pull.labels
    assert "`README.md`" in pull.said("needs rebase")[0]
    pull.push(world.branch((CARRY[0], {"README.md": "both\n"})))
    world.visit(pull)
    assert "needs-rebase" not in pull.labels
    assert not pull.said("needs rebase")
