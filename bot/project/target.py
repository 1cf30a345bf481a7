"""Finding the upstream commit that `--onto` names."""

from difflib import get_close_matches

from bot.base.errors import BadArgument
from bot.git.clone import Clone
from bot.git.objects import resolve
from bot.project.upstream.source import Upstream


def find_target(name: str, upstream: Upstream, clone: Clone) -> str:
    """Upstream's names come first: the clone's own `main` is the fork's."""
    refs = upstream.refs()
    short = name.removeprefix("refs/")
    for ref in (f"tags/{name}", f"heads/{name}", short, f"heads/{name.removeprefix('upstream/')}"):
        if ref in refs and ref.startswith(("tags/", "heads/")):
            return refs[ref]
    local = resolve(clone.git, name)
    for sha in filter(None, (local, resolve(upstream.git, name))):
        if sha in refs.values() or upstream.history.get(sha):
            return sha
    if local:
        raise BadArgument(f"{name!r} is not one of upstream's commits; --onto takes a tag or branch of upstream")
    known = [ref.partition("/")[2] for ref in refs if ref.startswith(("tags/", "heads/"))]
    if near := get_close_matches(name, known, n=1):
        raise BadArgument(f"upstream has no tag or branch {name!r}; did you mean {near[0]!r}?", correct=(name, near[0]))
    raise BadArgument(f"upstream has no tag or branch {name!r}; check its spelling")
