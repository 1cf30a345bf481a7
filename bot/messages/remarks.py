"""Remarks on a whole file, such as that it is deleted, as sentences."""

import re
from collections.abc import Sequence

from bot.base.diff import Line, remark

_KINDS = {"100644": "an ordinary file", "100755": "executable", "120000": "a symbolic link", "160000": "a submodule"}
# For each remark: the sentence if the result lacks what was expected, and the sentence if it has it unexpectedly.
_SENTENCES = {
    "deleted file": ("This file should have been deleted.", "This file is deleted."),
    "new file mode 100644": ("This file is missing.", "This file is new."),
    r"new file mode (\d+)": ("This file is missing, and should be {}.", "This file is new, and is {}."),
    r"mode (\d+)": ("This file should be {}.", "This file is now {}."),
    r"content (\w+)": ("Its content should be the object {}.", "Its content is the object {}."),
    "(?s)(.*)": ("Missing: {}", "Note: {}"),
}


def remarks_in_words(lines: Sequence[Line], *, is_rebase: bool) -> list[Line]:
    """`lines` are those of a difference that is about a whole file."""
    return [remark(_sentence(line, is_rebase)) if line.text.startswith("! ") else line for line in lines]


def _sentence(line: Line, is_rebase: bool) -> str:
    text = line.text.removeprefix("! ")
    if is_rebase and line.is_removed and text == "deleted file":
        return "This file is back. The branch had deleted it."
    matches = ((re.fullmatch(pattern, text), sentences) for pattern, sentences in _SENTENCES.items())
    return next(
        sentences[line.is_added].format(*(_KINDS.get(part, part) for part in match.groups()))
        for match, sentences in matches
        if match
    )
