"""Wrappers for functions and classes whose arguments or members have been renamed. Ours stay as they are."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from bot.compat.table import RENAMED, Words

# The members through which a result leads to an object with renamed members.
_LEADING_ON = ("outcome", "facts", "decision", "thread", "record", "context")
_SUBCLASSES: dict[type, type] = {}


def wrapped(thing: Any) -> Any:
    """What a released name gives for one of our functions or classes."""
    if not (inspect.isclass(thing) or inspect.isfunction(thing)) or _name(thing) not in RENAMED:
        return thing
    return _subclass(thing) if inspect.isclass(thing) else _wrapper(thing, RENAMED[_name(thing)])


def _name(thing: Any) -> str:
    return f"{thing.__module__.removeprefix('bot.')}:{thing.__qualname__}"


def _subclass(ours: type) -> type:
    if ours in _SUBCLASSES:
        return _SUBCLASSES[ours]
    words = RENAMED[_name(ours)]
    methods = {name: member for name, member in vars(ours).items() if inspect.isfunction(member)}
    members: dict[str, Any] = {
        name: _wrapper(method, words) for name, method in methods.items() if name == "__init__" or name[0] != "_"
    }
    members |= {old: members.get(new) or _alias(new) for old, new in words.items()}
    if "__eq__" in methods:
        # A dataclass equals only those of its very class.
        members["__eq__"] = lambda self, other: isinstance(other, ours) and ours.__eq__(*_as(ours, self, other))
        members["__hash__"] = ours.__hash__
    meta = type("Released", (type(ours),), {"__instancecheck__": lambda _, value: isinstance(value, ours)})
    return _SUBCLASSES.setdefault(ours, meta(ours.__name__, (ours,), {**members, "__module__": __name__}))


def _as(kind: type, *values: Any) -> list[Any]:
    copies: list[Any] = [object.__new__(kind) for _ in values]
    for copy, value in zip(copies, values, strict=True):
        vars(copy).update(vars(value))
    return copies


def _alias(name: str) -> property:
    return property(lambda self: _handed_out(getattr(self, name)), lambda self, value: setattr(self, name, value))


def _wrapper(function: Callable[..., Any], words: Words) -> Callable[..., Any]:
    signature = inspect.signature(function)
    old_names = {new: old for old, new in words.items() if new in signature.parameters}

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # `dataclasses.replace` passes both spellings, and the old one is what its caller asked for.
        renamed = {new: kwargs.pop(old) for new, old in old_names.items() if old in kwargs}
        return _handed_out(function(*args, **kwargs | renamed))

    parameters = [p.replace(name=old_names.get(p.name, p.name)) for p in signature.parameters.values()]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call


def _handed_out(value: Any) -> Any:
    """The objects in a result become instances of their released subclasses."""
    if isinstance(value, tuple):
        inner: Any = value[:2]
    elif type(value).__module__.startswith("bot.") and isinstance(members := getattr(value, "__dict__", None), Mapping):
        if _name(type(value)) in RENAMED:
            object.__setattr__(value, "__class__", _subclass(type(value)))
        inner = (members[name] for name in _LEADING_ON if name in members)
    else:
        return value
    for each in inner:
        _handed_out(each)
    return value
