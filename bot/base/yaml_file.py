"""YAML as people save it."""

import codecs
from collections.abc import Hashable
from typing import Any

import yaml

from bot.base.errors import BotError


class StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} appears twice", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class TextLoader(yaml.SafeLoader):
    """For files that hold names: `no`, `1.10` and `0123` stay text, as their writers meant."""


for _tag in ("bool", "int", "float", "timestamp", "value"):
    TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(data: bytes, name: str, loader: type[yaml.SafeLoader] = StrictLoader) -> dict[Any, Any]:
    """The file's mapping, empty for an empty file. Errors name the file and the line."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only comments hold other encodings' letters, so nothing that matters is replaced.
    text = data.decode("utf-16" if utf16 else "utf-8-sig", errors="replace").replace("\xa0", " ")
    text = "\n".join(line.rstrip() for line in text.splitlines())
    try:
        documents = [document for document in yaml.load_all(text, loader) if document is not None]
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = "a tab stands where YAML needs spaces" if "'\\t'" in str(error.problem) else error.problem
        raise BotError(f"{name}{line}: {problem}") from None
    except Exception as error:  # on odd escapes and tags, PyYAML lets Python's own errors through
        raise BotError(f"{name}: not YAML: {str(error).splitlines()[0]}") from None
    if len(documents) > 1:
        raise BotError(f"{name}: holds {len(documents)} YAML documents; keep one")
    if documents and not isinstance(documents[0], dict):
        raise BotError(f"{name}: expected keys with values at the top level")
    return documents[0] if documents else {}
