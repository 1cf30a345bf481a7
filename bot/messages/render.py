"""Filling in the Markdown templates."""

import re
import shlex
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.messages import text


@cache
def _environment() -> Environment:
    # The output is Markdown, which HTML escaping would spoil: users' text goes through `code` instead.
    environment = Environment(
        loader=PackageLoader("bot.messages"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    for function in (
        text.code,
        text.cell,
        text.fenced,
        text.mention,
        text.listed,
        text.counted,
        text.safe_url,
    ):
        environment.filters[function.__name__] = function
    environment.filters["shell"] = shlex.quote
    return environment


def render(template: str, /, **values: object) -> str:
    return re.sub(r"\n{3,}", "\n\n", _environment().get_template(f"{template}.md.j2").render(values)).strip()
