"""Earlier answers with their ETags. GitHub charges nothing for saying that one still holds."""

import json
import zlib
from collections.abc import Callable

from bot.base.memo import Memo
from bot.github.transport import Response

_ROOM_BYTES = 8 << 20


class Answers:
    """One credential's earlier answers. Every use asks GitHub, so no answer is ever stale."""

    def __init__(self) -> None:
        self._kept: Memo[tuple[str, bytes]] = Memo(_ROOM_BYTES)

    def get(self, url: str, send: Callable[[str], Response]) -> Response:
        """`send` makes the request, given the ETag to ask with."""
        etag, packed = self._kept.get(url) or ("", b"")
        response = send(etag)
        if response.status == 304 and etag:
            return Response(200, response.headers, json.loads(zlib.decompress(packed)))
        if response.status == 200 and response.data is not None and (etag := response.headers.get("etag", "")):
            packed = zlib.compress(json.dumps(response.data).encode(), 1)
            self._kept.put(url, (etag, packed), len(packed) + len(url) + 300)
        return response
