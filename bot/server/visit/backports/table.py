"""Writing the comment that lists a thread's backports."""

from dataclasses import replace

from bot.github.apply import Writer
from bot.github.writes import comment_writes
from bot.messages.backports import tables
from bot.project.order import age_key
from bot.threads.backports import PURPOSE, Backport, BackportRow, Request, Table, read_table, table_body
from bot.threads.markers import COMMENT_LIMIT, own_comments
from bot.threads.model import Post, Thread


class TableComment:
    """It remembers what it wrote, since GitHub may be slow to show a new comment."""

    def __init__(self, writer: Writer, thread: Thread) -> None:
        self._writer = writer
        self._thread = replace(thread, posts=tuple(own_comments(thread, PURPOSE)))
        stored = read_table(thread)
        self.rows: dict[Backport, BackportRow] = {row.backport: row for row in stored.rows}
        self.answers = stored.answers
        self.refused: list[Request] = []
        self._stuck = _stuck(stored.rows)

    def save(self) -> None:
        rows = self._in_order()
        body = self._body(rows)
        while body and len(body) > COMMENT_LIMIT:
            rows = (
                [replace(row, note="", advice="") for row in rows]
                if any(r.note or r.advice for r in rows)
                else rows[1:]
            )
            body = self._body(rows)
        # An edit notifies nobody, so the comment is posted anew when somebody must act.
        if _stuck(tuple(rows)) - self._stuck:
            self._write(None)
        self._write(body)
        self._stuck = _stuck(tuple(rows))

    def _in_order(self) -> list[BackportRow]:
        """Each change keeps the advice for its newest branch only: that is the one to start with."""
        ordered: list[BackportRow] = []
        for change in dict.fromkeys(key.change for key in self.rows):
            own = [row for key, row in self.rows.items() if key.change == change]
            own.sort(key=lambda row: age_key(row.backport.branch), reverse=True)
            first = next((row for row in own if row.advice), None)
            ordered += [row if row is first else replace(row, advice="") for row in own]
        return ordered

    def _body(self, rows: list[BackportRow]) -> str | None:
        text = tables(rows, self.refused)
        return table_body(self._thread, text, Table(tuple(rows), self.answers)) if text else None

    def _write(self, body: str | None) -> None:
        writes = comment_writes(self._thread, PURPOSE, body)
        answers = [self._writer.perform(write) for write in writes]
        kept = self._thread.posts[0].id if self._thread.posts else 0
        if body and writes:
            post_id = kept or (answers[-1] or {}).get("id", 0)
            self._thread = replace(self._thread, posts=(Post("comment", "", post_id, None, body, 0, mine=True),))
        elif not body:
            self._thread = replace(self._thread, posts=())


def _stuck(rows: tuple[BackportRow, ...]) -> set[Backport]:
    return {row.backport for row in rows if row.advice}
