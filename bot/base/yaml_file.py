"""YAML as people save it."""

from collections.abc import Hashable
from typing import Any

import webencodings
import yaml

from bot.base.errors import BotError
from bot.base.limits import YAML_BYTES, YAML_DEPTH, YAML_VALUES, TooLarge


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
    """A loader for files of names. `no`, `1.10` and `0123` stay text, as their writers meant."""


class FastTextLoader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """The same for thousands of files that programs wrote. Its errors are less exact."""


# The commit `0123456` and the branch `1.10` stay whole. The policy's model makes a number where it wants one.
for _tag in ("int", "float", "timestamp"):
    StrictLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)

for _tag in ("bool", "int", "float", "timestamp", "value"):
    for _loader in (TextLoader, FastTextLoader):
        _loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def parse_yaml(data: bytes, name: str, loader: type[yaml.SafeLoader] = StrictLoader) -> dict[Any, Any]:
    """The file's mapping, empty for an empty file. Errors name the file and the line."""
    if len(data) > YAML_BYTES:
        raise TooLarge(f"{name}: larger than the limit of {YAML_BYTES >> 20} MB")
    text = decode_text(data)
    text = "\n".join(line.rstrip() for line in text.splitlines())
    try:
        _measure(text, name, loader)
        documents = [document for document in yaml.load_all(text, loader) if document is not None]
    except TooLarge:
        raise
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


def _measure(text: str, name: str, loader: type[yaml.SafeLoader]) -> None:
    """Count before anything is built: a few aliases of aliases can stand for billions of values."""
    # Of each anchor, and of each collection that is open: how many values it holds, and how much text.
    anchors: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    values = letters = 0
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.AliasEvent):
            is_circular = any(anchor == event.anchor for anchor, _, _ in opened)
            size = (YAML_VALUES + 1, 0) if is_circular else anchors.get(event.anchor, (1, 0))
            values = values + size[0]
            letters = letters + size[1]
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = 1, len(event.value)
            values = values + 1
            letters = letters + len(event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, letters))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, letters_before = opened.pop()
            anchors[anchor] = values - values_before, letters - letters_before
        if len(opened) > YAML_DEPTH:
            raise TooLarge(f"{name}: nested deeper than the limit of {YAML_DEPTH} levels")
        if values > YAML_VALUES:
            raise TooLarge(f"{name}: over the limit of {YAML_VALUES:,} values, with its aliases written out")
        if letters > 4 * YAML_BYTES:
            raise TooLarge(f"{name}: over the limit of {4 * YAML_BYTES >> 20} MB, with its aliases written out")


def decode_text(data: bytes) -> str:
    """A text file as people's editors and shells save it: UTF-8, or UTF-16 with its byte order mark."""
    # Only comments hold other encodings' letters, so nothing that matters is replaced.
    text: str = webencodings.decode(data, "utf-8")[0]
    return text.replace("\xa0", " ")
