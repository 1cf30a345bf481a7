"""Parsing one owners file or alias file. As in Prow, keys may have any letter case, and unknown ones are ignored."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import re2

from bot.base.errors import BotError
from bot.base.limits import OWNERS_NAMES, TooLarge
from bot.base.yaml_file import TextLoader, parse_yaml

OwnerRole = Literal["approvers", "reviewers", "required_reviewers", "labels"]
Aliases = Mapping[str, frozenset[str]]

_ROLES: tuple[OwnerRole, ...] = ("approvers", "reviewers", "required_reviewers", "labels")


@dataclass(frozen=True)
class Rule:
    # RE2, which takes linear time whatever the pattern. None matches every path.
    pattern: Any
    names: Mapping[OwnerRole, frozenset[str]]


@dataclass(frozen=True)
class OwnersFile:
    path: str
    rules: tuple[Rule, ...] = ()
    no_parent_owners: bool = False
    auto_approve_unowned_subfolders: bool = False
    broken: bool = False
    problems: tuple[str, ...] = ()

    def names(self, role: OwnerRole, relative_path: str) -> frozenset[str]:
        path = relative_path.encode(errors="replace")
        matching = (rule for rule in self.rules if rule.pattern is None or rule.pattern.search(path))
        return frozenset().union(*(rule.names[role] for rule in matching))


def parse_owners(path: str, data: bytes, aliases: Aliases) -> OwnersFile:
    try:
        document = _document(path, data)
        options = _folded(path, _mapping(path, document, "options"))
        filters = _mapping(path, document, "filters")
        plain = Rule(None, _lists(path, document, aliases))
        problems = []
        rules = [plain]
        if filters and any(plain.names.values()):
            problems.append(f"{path}: its filters are ignored, because it also has lists at the top level")
            filters = {}
        named = 0
        for pattern in filters:
            names = _lists(path, _folded(path, _mapping(path, filters, pattern)), aliases)
            named += sum(map(len, names.values()))
            if named > OWNERS_NAMES:
                raise TooLarge(f"{path}: over the limit of {OWNERS_NAMES:,} names, with its aliases written out")
            try:
                rules.append(Rule(_compile(str(pattern)), names))
            except re2.error:
                problems.append(f"{path}: the filter {pattern!r} is ignored, because it is no regular expression")
        flags = (_flag(path, options, name) for name in ("no_parent_owners", "auto_approve_unowned_subfolders"))
        return OwnersFile(path, tuple(rules), next(flags), next(flags), False, tuple(problems))
    except BotError as error:
        return OwnersFile(path, broken=True, problems=(str(error),))


def parse_aliases(path: str, data: bytes) -> dict[str, frozenset[str]]:
    aliases = _mapping(path, _document(path, data), "aliases")
    return {_login(str(name)): frozenset(map(_login, _strings(path, aliases, name))) for name in aliases}


def _document(path: str, data: bytes) -> dict[Any, Any]:
    return _folded(path, parse_yaml(data, path, TextLoader))


def _folded(path: str, section: dict[Any, Any]) -> dict[Any, Any]:
    folded = {}
    for key, value in section.items():
        if (name := str(key).lower()) in folded:
            raise BotError(f"{path}: the key {name!r} is there twice, in different letter case")
        folded[name] = value
    return folded


def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern.encode(errors="replace"), options)


def _lists(path: str, section: dict[Any, Any], aliases: Aliases) -> dict[OwnerRole, frozenset[str]]:
    def people(role: OwnerRole) -> frozenset[str]:
        logins = set(map(_login, _strings(path, section, role)))
        return frozenset().union(*(aliases.get(login, {login}) for login in logins))

    return {role: frozenset(_strings(path, section, role)) if role == "labels" else people(role) for role in _ROLES}


def _mapping(path: str, section: dict[Any, Any], key: object) -> dict[Any, Any]:
    value = section.get(key) or {}
    if not isinstance(value, dict):
        raise BotError(f"{path}: {key!r} must hold keys with values")
    return value


def _strings(path: str, section: dict[Any, Any], key: object) -> list[str]:
    value = section.get(key) or []
    if not isinstance(value, list) or not all(item is None or isinstance(item, str) for item in value):
        raise BotError(f"{path}: {key!r} must be a list of names")
    return [item.strip() for item in value if item and item.strip()]


def _flag(path: str, options: dict[Any, Any], name: str) -> bool:
    value = options.get(name) or "false"
    if not isinstance(value, str) or value.lower() not in ("true", "yes", "on", "false", "no", "off"):
        raise BotError(f"{path}: {name!r} must be true or false")
    return value.lower() in ("true", "yes", "on")


def _login(name: str) -> str:
    return name.strip().lower().removeprefix("@")
