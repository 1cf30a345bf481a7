"""Which of a record's entries are about a branch. In Go, each major version is a module of its own. No I/O."""

from collections.abc import Collection, Sequence

from bot.project.deps.packages import Package
from bot.project.osv.ranges import named_versions
from bot.project.osv.records import Affected
from bot.project.versions.order import semantic


def package_of(entry: Affected) -> Package:
    return Package(entry.package.ecosystem, entry.package.name) if entry.package else Package("", "")


def about_the_branch(entries: Sequence[Affected], declared: Collection[Package]) -> list[Affected]:
    """A Go module may have had other names. If the record has one that the branch declares, the others do not count."""
    keys = {package.key for package in declared}
    is_named = any(package_of(x).ecosystem == "Go" and package_of(x).key in keys for x in entries)
    return [x for x in entries if not is_named or package_of(x).ecosystem != "Go" or package_of(x).key in keys]


def is_of_version(entry: Affected, version: str, entries: Sequence[Affected], declared: Collection[Package]) -> bool:
    """Whether the release with this version belongs to the entry's module, and not to another major version."""
    package = package_of(entry)
    parsed = semantic(version)
    if package.ecosystem != "Go" or parsed is None:
        return True
    relatives = [each for each in entries if package_of(each).key == package.key]
    is_declared = any(other.key == package.key and other.major == parsed.major for other in declared)
    if parsed.major < 2 or is_declared:
        return package.major == parsed.major or (package.major is None and parsed.major < 2)
    # A v3 without `/v3` in its path is what Go calls incompatible. Records list it under either name.
    plain = (each for each in relatives if package_of(each).major is None)
    is_listed_plainly = any(x.startswith(f"{parsed.major}.") for each in plain for x in named_versions(each))
    has_own_entry = any(package_of(each).major == parsed.major for each in relatives)
    return package.major == (parsed.major if has_own_entry and not is_listed_plainly else None)
