"""Holding every vendored file of a changed module against that module's source."""

from collections.abc import Sequence

from bot.deps.proxy import ModuleSource, NotOffered, Proxy
from bot.deps.vendoring import VendoredModule, Vendoring, VendoringState, local_folder
from bot.git.objects import read_file
from bot.git.run import Git
from bot.git.trees import list_files


def verify_vendoring(git: Git, commit: str, modules: Sequence[VendoredModule], proxy: Proxy) -> Vendoring:
    """All of each module's files count, so one that a bump left behind is found too."""
    differing, obstacles = [], []
    for module in modules:
        folder = f"{module.root}vendor/{module.name}/"
        nested = tuple(f"{other.removeprefix(f'{module.name}/')}/" for other in module.nested)
        files = {path: blob for path, blob in list_files(git, commit, folder).items() if not path.startswith(nested)}
        if not files:
            continue
        try:
            source = _source(git, commit, module, proxy)
        except NotOffered as error:
            obstacles.append(str(error))
            continue
        packages = {path.rpartition("/")[0] for path in files if path.endswith(".go")}
        differing += [folder + path for path, blob in files.items() if not source.has(path, blob)]
        differing += [
            folder + path for path in source.needed if path not in files and path.rpartition("/")[0] in packages
        ]
        if source.h1 and not _is_summed(git, commit, module, source.h1):
            differing.append(f"{module.root}go.sum")
    state: VendoringState = "differs" if differing else "unverified" if obstacles else "verified"
    return Vendoring(state, tuple(dict.fromkeys(differing)), tuple(obstacles))


def _source(git: Git, commit: str, module: VendoredModule, proxy: Proxy) -> ModuleSource:
    folder = local_folder(module.root, module.pin)
    if folder is not None:
        return ModuleSource("", list_files(git, commit, folder), ())
    return proxy.source(*module.pin.replacement or (module.name, module.pin.required))


def _is_summed(git: Git, commit: str, module: VendoredModule, h1: str) -> bool:
    sums = read_file(git, commit, f"{module.root}go.sum")
    name = list(module.pin.replacement or (module.name, module.pin.required))
    entries = (line.split() for line in (sums or b"").decode(errors="replace").splitlines())
    return sums is None or {entry[2] for entry in entries if entry[:2] == name and entry[2:]} == {h1}
