"""The Go packages that a change starts to import, and that the repository's `vendor/` lacks."""

import re
from pathlib import PurePosixPath

from bot.git.objects import existing, iter_blobs
from bot.git.patches import Span, read_patches
from bot.git.run import Git
from bot.project.deps.manifests import LISTING, read_manifest
from bot.project.deps.vendoring import is_vendored

_IMPORT = re.compile(r'(?:import |\t)(?:[\w.]+ )?"([\w.~-]+/[\w./~-]+)"\s*(?://.*)?')
_GO_FILES = (":(top,glob)**/*.go", ":(top,glob,exclude)**/vendor/**", ":(top,glob,exclude)**/testdata/**")


def unvendored_imports(git: Git, span: Span) -> list[str]:
    """Go vendors only the packages in use, so a module can be there at the right version and still lack one."""
    head = span[1]
    texts = dict(iter_blobs(git, (f"{head}:{name}" for name in (LISTING, "go.mod"))))
    manifest = read_manifest("go.mod", texts.get(f"{head}:go.mod", b""))
    if not manifest or not (listed := set(texts.get(f"{head}:{LISTING}", b"").decode(errors="replace").split())):
        return []
    modules = tuple(f"{name}/" for name in manifest.pins)
    found = {
        (file.path, match[1])
        for file in read_patches(git, [span], is_vendored, _GO_FILES)[span].files
        for line in file.lines
        if line.is_added and (match := _IMPORT.fullmatch(line.text))
        if f"{match[1]}/".startswith(modules) and match[1] not in listed
    }
    # A folder with a `go.mod` of its own does not use the root's vendored code.
    above = {path: {f"{head}:{x}/go.mod" for x in PurePosixPath(path).parents[:-1]} for path, _ in found}
    nested = existing(git, set().union(*above.values())) if found else set()
    return sorted({package for path, package in found if nested.isdisjoint(above[path])})
