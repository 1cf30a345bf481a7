"""The forms that a subject may take, for a terminal."""

from bot.project.conventions.model import Convention


def describe_forms(convention: Convention) -> list[str]:
    columns = (f"    {form:<26}  {use}" for form, use in convention.forms())
    return ["Each subject must take one of these forms:", *columns]
