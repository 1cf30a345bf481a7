"""What a write of ours does to a thread, so that the next command need not wait for another read. No I/O."""

from dataclasses import replace

from bot.threads.model import Event, Post, Thread
from bot.threads.plan import Write


def after_write(thread: Thread, write: Write) -> Thread | None:
    """None if only GitHub can tell."""
    body, adding = write.body or {}, write.method == "POST"
    # GitHub's time for it is not known, but is no earlier than anything that was read.
    now = max([post.written_at for post in (thread.opening, *thread.posts)] + [event.at for event in thread.events])

    def changed(present: frozenset[str], names: list[str]) -> frozenset[str]:
        return present.union(names) if adding else present.difference(names)

    def events(kind: str, subjects: list[str]) -> tuple[Event, ...]:
        return (*thread.events, *(Event(kind, None, now, subject, by_bot=True, mine=True) for subject in subjects))

    match write.path:
        case ("issues", thread.number, "labels", *removed):
            names = [str(name).lower() for name in removed or body["labels"]]
            kind = "Labeled" if adding else "Unlabeled"
            return replace(thread, labels=changed(thread.labels, names), events=events(kind, names))
        case ("issues", thread.number, "assignees"):
            return replace(thread, assignees=changed(thread.assignees, body["assignees"]))
        case ("pulls", thread.number, "requested_reviewers"):
            return replace(thread, reviewers=changed(thread.reviewers, body["reviewers"]))
        case ("issues", thread.number, "comments"):
            reply = Post("comment", "", 0, None, body["body"], now, mine=True, by_bot=True)
            return replace(thread, posts=(*thread.posts, reply))
        case ("actions", *_) | ("dispatches",):
            return thread
    return thread if "subjectId" in body.get("input", ()) else None
