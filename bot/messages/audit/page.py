"""An audit as one HTML page that loads nothing else."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.messages.as_written import as_written
from bot.messages.audit.rows import day, rows
from bot.messages.audit.wording import age, remarks
from bot.messages.differences import difference_lines
from bot.messages.text import counted
from bot.messages.theme import theme
from bot.messages.written_order import code_markup
from bot.tasks.rebase.model import Action, Audit, Item


def as_html(audit: Audit) -> str:
    environment = Environment(
        loader=PackageLoader("bot.messages.audit"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "age": age,
        "counted": counted,
        "day": day,
        "printable": as_written,
        "as_code": code_markup,
    }
    style, script = (
        files("bot.messages.audit").joinpath("templates", name).read_text() for name in ("page.css", "page.js")
    )
    style = theme() + style
    page = environment.get_template("page.html.j2").render(
        audit=audit,
        rows=rows(audit),
        details={item.commit.sha: _details(item) for item in audit.items},
        actions=Action,
        remarks=remarks(audit),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )
    # In ASCII, it reads the same whatever encoding the shell saves it in.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _details(item: Item) -> dict[str, list[str]]:
    comparison = item.facts.judgement.evidence.comparison if item.facts.judgement else None
    own = [d for d in comparison.differences if d.kind != "generated"] if comparison and item.basis == "adapted" else []
    return {"files": [file.path for file in item.facts.files], "lines": difference_lines(own)}


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
