"""What to do about each kind of conflict."""

from collections.abc import Callable, Iterator, Sequence

from bot.messages.text import Plain, listed
from bot.tasks.pick.conflicts import ConflictedFile

_MOST_NAMED = 20
_MARKERS = (
    "Below `<<<<<<<` are the branch's lines. Below `|||||||` are the lines that the change starts from, "
    "and below `=======` is what it makes of them."
)


def conflict_advice(
    files: Sequence[ConflictedFile], markup: Plain, *, by_git: bool = False
) -> list[tuple[str, list[str]]]:
    """For each kind that occurs, a paragraph and its files. `by_git` says that plain `git cherry-pick` stops there."""

    def named(file: ConflictedFile) -> str:
        places = listed(markup.code(path, 1000) for path in file.moved_to)
        return markup.code(file.path, 1000) + (f", whose code may have moved to {places}" if places else "")

    found = []
    for paragraph, concerns in _paragraphs(by_git=by_git):
        names = [named(file) for file in files if concerns(file)]
        more = [f"and {len(names) - _MOST_NAMED} more"] if names[_MOST_NAMED:] else []
        found += [(paragraph, [*names[:_MOST_NAMED], *more])] if names else []
    return found


def conflict_lines(files: Sequence[ConflictedFile]) -> list[str]:
    """The advice for a terminal, where the markers are in the files."""
    said = [x for text, names in conflict_advice(files, Plain()) for x in (text, *(f"  {name}" for name in names))]
    if any(file.kind in ("content", "formatting") for file in files):
        said.append(_MARKERS)
    return [*said, "To see only what the change edits: git show CHERRY_PICK_HEAD"]


def _paragraphs(*, by_git: bool) -> Iterator[tuple[str, Callable[[ConflictedFile], bool]]]:
    yield (
        "In these files, the branch differs where the change edits. Make the change's edit in the branch's lines, "
        "and take none of its surrounding lines that the branch lacks:",
        lambda file: file.kind == "content",
    )
    yield (
        "In these files, the branch differs there only in white space. Make the change's edit in the branch's style:",
        lambda file: file.kind == "formatting",
    )
    left_out = "Remove them with `git rm`" if by_git else "They are left out, and `git add` records that"
    yield (
        f"The branch does not have these files, so do not bring them in. {left_out}. "
        "If the branch has their code in another file, make the change's edit there. "
        "Otherwise also take out whatever else of the change serves only these files:",
        lambda file: file.kind == "absent",
    )
    yield (
        "These files are generated or vendored, and the change is about them. Run the tool that writes them, "
        "or make the change's edit by hand if it is a patch:",
        lambda file: file.kind == "generated",
    )
    yield (
        "The change removes these files, and the branch has edited them. Move any edit that is still needed, "
        "and remove them with `git rm`:",
        lambda file: file.is_removed,
    )
    yield (
        "git cannot mark the conflict in these files, because they are binary, links or submodules, or were renamed. "
        "`git status` says which. Keep a side with `git checkout --ours` or `--theirs`:",
        lambda file: file.kind == "other" and not file.is_removed,
    )
