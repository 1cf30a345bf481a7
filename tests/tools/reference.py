"""`make reference`: files and tables that derive from declarations. A test keeps them current."""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from bot.project.config.policy import Config, Policy
from bot.server.features.registry import COMMANDS, SWITCHES, needs_of, needs_of_switch
from bot.threads.needs import MERGE_QUEUE

ROOT = Path(__file__).parents[2]


def schema():
    """pydantic's schema, widened to what the loader also takes: short forms, a bare `off`, and empty keys."""
    document = Config.model_json_schema()
    policy = document["$defs"]["Policy"]
    is_own = {"properties": {"convention": {"const": "trailer"}}, "required": ["convention"]}
    policy["anyOf"] = [{"required": ["upstream"]}, is_own]
    policy["properties"]["content"] = {**policy["properties"]["content"], "enum": ["strict", "related", "off", False]}
    del policy["properties"]["content"]["type"]
    forks = document["properties"]["repositories"]
    forks["additionalProperties"] = {"anyOf": [{"type": "string"}, forks["additionalProperties"]]}
    for section in (document, *document["$defs"].values()):
        for name, key in section["properties"].items():
            key.pop("title", None)
            described = {word: key.pop(word) for word in ("description", "default") if word in key}
            forms = [form for form in key.get("anyOf", [key]) if form != {"type": "null"}]
            forms += [form["items"] for form in forms if form.get("type") == "array"]
            optional = name not in ("repositories", "upstream")
            section["properties"][name] = described | {"anyOf": forms + [{"type": "null"}] * optional}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **document, "required": ["repositories"]}


def manifest():
    needs = needs_of([])
    return {
        "name": "backport-bot",
        "url": "https://bot.example.com",
        "hook_attributes": {"url": "https://bot.example.com/hook"},
        "redirect_url": "https://bot.example.com/",
        "public": False,
        "default_permissions": needs.permissions,
        "default_events": needs.events,
    }


def table(headings, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def keys(model, prefix=""):
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from keys(field.annotation, f"{name}.")
        else:
            shown = "" if field.default_factory or field.default in (None, ()) else json.dumps(field.default).strip('"')
            yield f"`{prefix}{name}`", shown and f"`{shown}`", field.description


def quoted(items):
    return ", ".join(f"`{item}`" for item in items)


def tables():
    features = {f"`{name}`" if name else "Validation": needs_of_switch(name) for name in SWITCHES}
    features["A merge queue"] = MERGE_QUEUE
    return {
        "top-level keys": table(("Key", "Default", "Meaning"), keys(Config)),
        "policy keys": table(("Key", "Default", "Meaning"), keys(Policy)),
        "commands": table(
            ("Command", "Effect", "Who", "Feature"),
            ((quoted(c.forms), c.summary, c.who.value, quoted(filter(None, [c.feature]))) for c in COMMANDS),
        ),
        "permissions": table(
            ("For", "Permissions", "Events"),
            (
                (name, quoted(f"{key}: {level}" for key, level in needs.permissions.items()), quoted(needs.events))
                for name, needs in features.items()
                if needs.permissions
            ),
        ),
    }


def generated():
    files = {ROOT / "config/schema.json": schema(), ROOT / "config/app-manifest.json": manifest()}
    texts = {path: json.dumps(data, indent=2) + "\n" for path, data in files.items()}
    block, made = re.compile(r"(<!-- make reference: (.+?) -->\n).*?(<!-- end -->)", re.S), tables()
    for path in (ROOT / "docs").glob("*.md"):
        texts[path] = block.sub(lambda match: f"{match[1]}{made[match[2]]}\n{match[3]}", path.read_text())
    return texts


if __name__ == "__main__":
    for path, text in generated().items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
