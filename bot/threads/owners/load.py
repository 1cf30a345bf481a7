"""Reading the owners files above some paths, from one commit."""

from collections.abc import Iterable

from bot.base.errors import BotError
from bot.git.diffs import changed_entries
from bot.git.objects import existing, iter_blobs, object_ids
from bot.git.patches import SYMLINK
from bot.git.run import EMPTY_TREE, Git
from bot.project.config.policy import OwnersOptions
from bot.threads.owners.files import Aliases, OwnersFile, parse_aliases, parse_owners
from bot.threads.owners.tree import Owners, folders_of


def owners_paths(paths: Iterable[str], options: OwnersOptions) -> list[str]:
    """Every file that could have a say about the paths, whether it exists or not."""
    kinds = _kinds(options)
    return [*kinds.values(), *(_join(folder, name) for folder in _folders(paths, options) for name in kinds)]


def load_owners(git: Git, commit: str, paths: Iterable[str], options: OwnersOptions) -> Owners:
    paths = list(paths)
    folders = _folders(paths, options)
    kinds = _kinds(options)
    candidates = owners_paths(paths, options)
    present = {name.partition(":")[2] for name in existing(git, (f"{commit}:{path}" for path in candidates))}
    texts = {name.partition(":")[2]: data for name, data in iter_blobs(git, (f"{commit}:{path}" for path in present))}

    problems: list[str] = []
    aliases: dict[str, Aliases] = {}
    for name, path in kinds.items():
        try:
            aliases[name] = parse_aliases(path, _text(texts, path)) if path in present else {}
        except BotError as error:
            problems.append(str(error))
    files = {}
    for folder in folders:
        if kind := next((name for name in kinds if _join(folder, name) in present), None):
            files[folder] = _parse(texts, _join(folder, kind), aliases.get(kind, {}))
            problems += files[folder].problems
    if "" not in files:
        problems.append(f"{options.filename}: missing from the root, so there is no top-level approver")
    return Owners(files, tuple(problems))


def newly_broken(git: Git, before: str, after: str, changed: Iterable[str], options: OwnersOptions) -> tuple[str, ...]:
    """The problems that a change to these paths brings into owners and alias files."""
    kinds = _kinds(options)
    files = [path for path in changed if path.rpartition("/")[2] in kinds or path in kinds.values()]
    files += _with_changed_targets(git, before, after, [*(f"**/{name}" for name in kinds), *kinds.values()])
    problems = load_owners(git, after, files, options).problems if files else ()
    old = load_owners(git, before, files, options).problems if problems else ()
    return tuple(problem for problem in problems if problem not in old)


def _with_changed_targets(git: Git, before: str, after: str, patterns: list[str]) -> list[str]:
    """The links among these files behind which something has changed."""
    files = changed_entries(git, EMPTY_TREE, after, [f":(glob){pattern}" for pattern in patterns])
    links = [path for path, (_, (mode, _)) in files.items() if mode == SYMLINK]
    ids = object_ids(git, (f"{commit}:{path}" for commit in (before, after) for path in links))
    return [path for path in links if ids.get(f"{before}:{path}") != ids.get(f"{after}:{path}")]


def _folders(paths: Iterable[str], options: OwnersOptions) -> list[str]:
    """`vendor` itself is the fork's. What is inside it came with other projects' owners."""
    folders = {"", *(folder for path in paths for folder in folders_of(path))}
    vendored = set(options.vendored)
    return sorted(folder for folder in folders if vendored.isdisjoint(folder.split("/")[:-1]))


def _kinds(options: OwnersOptions) -> dict[str, str]:
    """Each kind of owners file has its own aliases."""
    kinds = {options.filename: options.aliases_filename}
    if options.fallback:
        kinds.setdefault(options.fallback, f"{options.fallback}_ALIASES")
    return kinds


def _parse(texts: dict[str, bytes], path: str, aliases: Aliases) -> OwnersFile:
    try:
        return parse_owners(path, _text(texts, path), aliases)
    except BotError as error:
        return OwnersFile(path, broken=True, problems=(str(error),))


def _text(texts: dict[str, bytes], path: str) -> bytes:
    if path not in texts:
        raise BotError(f"{path}: neither a file nor a link to one in this repository")
    return texts[path]


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name
