"""Arguments and members that have been renamed."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any


def accept_old_words(thing: Any, words: Mapping[str, str]) -> Any:
    """`words` maps old to new. A class is changed in place, so that the objects which the bot returns have both."""
    if not inspect.isclass(thing):
        return _with_old_keywords(thing, words)
    members = {*vars(thing), *getattr(thing, "__annotations__", ())}
    for name, member in list(vars(thing).items()):
        if inspect.isfunction(member):
            setattr(thing, name, _with_old_keywords(member, words))
    for old, new in words.items():
        if new in members:
            setattr(thing, old, vars(thing)[new] if inspect.isfunction(vars(thing).get(new)) else _alias(new))
    return thing


def _alias(name: str) -> property:
    return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value))


def _with_old_keywords(function: Callable[..., Any], words: Mapping[str, str]) -> Callable[..., Any]:
    signature = inspect.signature(function)
    old_names = {new: old for old, new in words.items() if new in signature.parameters}
    if not old_names:
        return function

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # `dataclasses.replace` passes both spellings, and the old one is what its caller asked for.
        renamed = {new: kwargs.pop(old) for new, old in old_names.items() if old in kwargs}
        return function(*args, **kwargs | renamed)

    parameters = [p.replace(name=old_names.get(p.name, p.name)) for p in signature.parameters.values()]
    vars(call)["__signature__"] = signature.replace(parameters=parameters)
    return call
