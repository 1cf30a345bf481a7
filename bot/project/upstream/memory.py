"""Merged pull requests stay merged, so each is looked up again only for its description."""

import json
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from bot.base.names import LARGEST_NUMBER
from bot.project.upstream.model import UpstreamPull


class MergedPulls:
    """A file for each. One that cannot be read or written only costs another lookup."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def recall(self, numbers: Iterable[int], since: float = 0) -> dict[int, UpstreamPull]:
        found = {}
        for number in numbers:
            if number <= LARGEST_NUMBER:
                with suppress(OSError, ValueError, TypeError):
                    file = self._folder / f"{number}.json"
                    if file.stat().st_mtime >= since:
                        found[number] = UpstreamPull(**json.loads(file.read_bytes()))
        return found

    def remember(self, pulls: Iterable[UpstreamPull]) -> None:
        with suppress(OSError):
            for pull in pulls:
                if pull.state == "merged" and pull.merge_commit:
                    self._folder.mkdir(parents=True, exist_ok=True)
                    draft = self._folder / f"{uuid.uuid4().hex}.tmp"
                    draft.write_text(json.dumps(asdict(pull)))
                    draft.replace(self._folder / f"{pull.number}.json")
