"""The forms that a subject may take."""

from collections.abc import Iterable

_FORMS = (
    ("UPSTREAM: 12345: Title", "a pick of upstream's pull request 12345"),
    ("UPSTREAM: <carry>: Title", "the fork's own change, to keep through every rebase"),
    ("UPSTREAM: <drop>: Title", "the fork's own change, to leave behind at the next rebase"),
)


def forms(prefixes: Iterable[str]) -> list[tuple[str, str]]:
    return [*_FORMS, *((f"{prefix} Title", "a further form that this fork allows") for prefix in prefixes)]


def forms_in_columns(prefixes: Iterable[str]) -> list[str]:
    return ["Each subject must take one of these forms:", *(f"    {form:<26}  {use}" for form, use in forms(prefixes))]
