"""What commits do to their modules and their vendored files, whether they are picks or the fork's own."""

from collections.abc import Sequence

from bot.base.errors import Unavailable
from bot.changes import Comparison, Precedents, Prover
from bot.git.diffs import changed_paths
from bot.git.objects import Commit, iter_blobs
from bot.git.patches import iter_changed_files
from bot.git.workbench import Workbench
from bot.project.config.policy import Policy
from bot.project.deps.bumps import Bump, is_lowered
from bot.project.deps.manifests import kind_of, read_manifest
from bot.project.deps.vendoring import VendoredModule, Vendoring, holds_versions, read_manifests
from bot.project.deps.verify import verify_vendoring
from bot.project.repository import ForkRepository
from bot.project.upstream.source import Upstream
from bot.tasks.validate.model import Evidence


def precedents_for(fork: ForkRepository, upstream: Upstream, policy: Policy, bench: Workbench) -> Precedents:
    if not policy.go_proxy:
        return Precedents(bench, upstream.tips.all, None)
    from bot.project.deps.proxy import Proxy  # its libraries take a while to import

    return Precedents(bench, upstream.tips.all, Proxy(policy.go_proxy, fork.cache))


class Dependencies:
    def __init__(self, fork: ForkRepository, precedents: Precedents, prover: Prover, head: str) -> None:
        """`head` is the last commit of the range."""
        self._fork = fork
        self._git = fork.git
        self._proxy = precedents.proxy
        self._prover = prover
        self._head = head

    def note_pick(self, evidence: Evidence, comparison: Comparison, last_sibling: Commit) -> None:
        evidence.new_sources = self._new_sources(comparison.redirected)
        evidence.mismatches = comparison.mismatches
        if comparison.mismatches and last_sibling.sha != self._head:
            # Many forks vendor in a commit of their own, which needs approval in its turn.
            paths = changed_paths(self._git, *evidence.commit.span)
            span = (evidence.commit.parent, self._head)
            left = {(each.root, each.name) for each in read_manifests(self._git, paths, span).mismatches}
            evidence.mismatches = tuple(each for each in comparison.mismatches if (each.root, each.name) in left)
        evidence.vendoring = self._vendoring(last_sibling, comparison.vendored)

    def note_own(self, own: Sequence[Evidence]) -> bool:
        """These need a person in any case, so a proxy that fails costs no verdict. False if one did."""
        is_complete = True
        changed = dict(iter_changed_files(self._git, [evidence.commit.span for evidence in own])) if own else {}
        for evidence in own:
            paths = [file.path for file in changed[evidence.commit.span]]
            if not any(map(holds_versions, paths)):
                continue
            manifests = read_manifests(self._git, paths, evidence.commit.span)
            # A lock file repeats its manifest's rows, unless only the lock file moves.
            rows = [row for row in manifests.changes if kind_of(row.manifest) == "manifest" or is_lowered(row)]
            rows = sorted(rows or manifests.changes, key=lambda row: (not is_lowered(row), row.is_indirect))
            evidence.own_bump = Bump(tuple(rows), lowered=tuple(filter(is_lowered, rows)))
            if modules := manifests.vendored(paths):
                try:
                    evidence.vendoring = self._vendoring(evidence.commit, modules)
                    evidence.vendor_proof = self._prover.prove_vendored(evidence.commit.span)
                except Unavailable as error:
                    evidence.vendoring = Vendoring("unverified", obstacles=(str(error),))
                    is_complete = False
        return is_complete

    def _vendoring(self, commit: Commit, modules: Sequence[VendoredModule]) -> Vendoring | None:
        if not modules:
            return None
        return verify_vendoring(self._git, commit.sha, modules, self._proxy) if self._proxy else Vendoring("unverified")

    def _new_sources(self, redirected: Sequence[tuple[str, str, str]]) -> tuple[str, ...]:
        paths = {path for path, _, _ in redirected}
        names = [f"{tip}:{path}" for path in paths for tip in self._fork.branch_tips()]
        manifests = iter_blobs(self._git, names)
        parsed = filter(None, (read_manifest(name.partition(":")[2], data) for name, data in manifests))
        in_use = {(name, pin.source(name)) for manifest in parsed for name, pin in manifest.pins.items()}
        return tuple(source for _, module, source in redirected if (module, source) not in in_use)
