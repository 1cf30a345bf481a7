"""Small results kept on disk as JSON. Losing one costs only the work of making it again."""

import hashlib
import json
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any


class CacheFile:
    def __init__(self, folder: Path | None, key: str) -> None:
        self._path = folder / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()}.json" if folder else None

    def read(self, since: float = 0) -> Any:
        """None if there is none, if it is damaged, or if it was written before the time `since`."""
        with suppress(OSError, ValueError):
            if self._path and since <= self._path.stat().st_mtime <= time.time() + 1:
                return json.loads(self._path.read_bytes())
        return None

    def write(self, value: Any) -> None:
        with suppress(OSError):
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                draft = self._path.with_name(f"{uuid.uuid4().hex}.tmp")
                draft.write_text(json.dumps(value))
                draft.replace(self._path)
