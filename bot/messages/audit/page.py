"""An audit as one HTML page that loads nothing else."""

import base64
import hashlib
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.messages.audit.rows import day, rows
from bot.messages.audit.wording import age, remarks
from bot.messages.text import counted, printable
from bot.rebase.model import Action, Audit


def as_html(audit: Audit) -> str:
    environment = Environment(
        loader=PackageLoader("bot.messages.audit"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"age": age, "counted": counted, "day": day, "printable": printable}
    style, script = (
        files("bot.messages.audit").joinpath("templates", name).read_text() for name in ("page.css", "page.js")
    )
    page = environment.get_template("page.html.j2").render(
        audit=audit,
        rows=rows(audit),
        actions=Action,
        remarks=remarks(audit),
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )
    # In ASCII, it reads the same whatever encoding the shell saves it in.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
