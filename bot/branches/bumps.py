"""How a change that raises modules stands on a branch: by the versions there, however the branch came by them."""

from collections.abc import Callable
from dataclasses import replace

from bot.branches.files import Files
from bot.branches.model import Presence
from bot.branches.sought import Sought
from bot.branches.trail import Trail
from bot.branches.versions import Versions, reaches, versions_at
from bot.git.patches import blobs_of
from bot.upstream.history import LaterCommit


class BumpFinder:
    def __init__(self, trail: Trail, files: Files, name: Callable[[str], tuple[LaterCommit, ...]]) -> None:
        self._trail, self._files, self._name = trail, files, name

    def presence(self, sought: Sought, tip: str, code: Presence) -> Presence:
        """`code` is how the rest of the change stands, and has any commit that the comparison takes for its pick."""
        versions = versions_at(sought.raised, tip, self._files)
        # Whoever redid only its versions, and cited it, took it for a bump.
        is_redone = code.impostors and any(c in code.impostors for c in self._crossing(sought, tip, upwards=True))
        is_bump = sought.raised.named or not sought.files or is_redone
        wanted = {module.name: module.after.version for module in sought.raised.modules if module.after}
        short = {**versions.behind, **versions.unvendored, **(versions.elsewhere if is_bump else {})}
        lacking = (*(f"{name} {wanted[name]} (has {have})" for name, have in short.items()), *code.lacking)
        if not is_bump:
            return replace(code, state="partial" if code.has_any else code.state, lacking=lacking) if short else code
        if short:
            return self._falling_short(sought, tip, replace(code, lacking=lacking), versions)
        if not versions.met:
            return replace(code, remark=code.remark or f"the branch does not use {next(iter(wanted))}")
        at = tuple(f"{name} {version}" for name, version in versions.met.items())
        if code.state == "present":
            return replace(code, versions=at)
        bumped = Presence("present", "bump", code.commits or self._crossing(sought, tip, upwards=True), versions=at)
        unmet = sought.lacking_on(tip, self._files)
        return replace(bumped, state="partial", lacking=unmet) if unmet else bumped

    def _falling_short(self, sought: Sought, tip: str, found: Presence, versions: Versions) -> Presence:
        if versions.unvendored:
            raised = found.commits or self._crossing(sought, tip, upwards=True)
            return replace(found, state="partial", how=found.how or "bump", commits=raised, impostors=())
        if not versions.met and not versions.elsewhere and (lowered := self._crossing(sought, tip, upwards=False)):
            return replace(found, state="reverted", undone_by=lowered)
        if found.commits or (versions.behind and len(versions.met) >= len(versions.behind)):
            return replace(found, state="partial", how=found.how or "bump")
        if versions.behind:
            return found
        return replace(found, state="unknown", remark="the versions of another source have no order with upstream's")

    def _crossing(self, sought: Sought, tip: str, *, upwards: bool) -> tuple[LaterCommit, ...]:
        """The last commit that took the first module up to the change's version, or back below it."""
        module, files = sought.raised.modules[0], self._files
        for path in files.homes(tip, module.manifest)[:1]:
            name, touches = module.name.encode(), self._trail.touches(tip, path)
            touches = [touch for touch in touches if any(name in (hunk.text or b"") for hunk in touch.file.hunks)]
            files.read(blob for touch in touches for blob in blobs_of(touch.file))
            for touch in touches:
                pins = (files.pins(path, blob).get(module.name) for blob in (touch.file.old_blob, touch.file.new_blob))
                if [reaches(module, pin) for pin in pins] == [not upwards, upwards]:
                    return self._name(touch.sha)
        return ()
