"""The named queries of thread.graphql."""

import re
from functools import cache
from importlib.resources import files


@cache
def _definitions() -> dict[str, str]:
    text = files(__package__).joinpath("thread.graphql").read_text()
    return {match[1]: match[0] for match in re.finditer(r"^(?:query|fragment) (\w+).*?(?=\n\n|\Z)", text, re.M | re.S)}


@cache
def query(name: str) -> str:
    """With the fragments that it uses and no others, since GitHub refuses an unused one."""
    needed = [name]
    for definition in needed:
        used = dict.fromkeys(re.findall(r"\.\.\.(\w+)", _definitions()[definition]))
        needed += [fragment for fragment in used if fragment not in needed]
    return " ".join(" ".join(_definitions()[definition].split()) for definition in needed)
