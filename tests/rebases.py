"""Making the rebases that forks make."""

from tests.repos import module

SHAPES = ("target-first", "fork-first", "replay-first", "no-join")


def release(world, *changes, tag="v2.0.0"):
    """Upstream moves on and tags a release, which the fork fetches."""
    world.upstream.land(("Add the next thing (#90)", module("next")), *changes)
    world.upstream.git("tag", tag, "main")
    world.fork.git("fetch", "--quiet", "--no-tags", world.upstream.path, "main")
    return world.upstream.tip()


def rebased(world, target, *changes, shape="target-first"):
    """The head of a branch that replays these changes on the target."""
    fork, old = world.fork, world.fork.tip()
    parents = {"target-first": (target, old), "fork-first": (old, target)}.get(shape)
    start = fork.merge_commit(*parents, "Join", f"{target}^{{tree}}") if parents else target
    head = fork.stack(start, *changes)
    return fork.merge_commit(head, old, "Join", f"{head}^{{tree}}") if shape == "replay-first" else head
