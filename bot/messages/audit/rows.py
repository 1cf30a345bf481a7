"""One flat record for each commit. JSON prints these as they are: fields may be added, but none removed or changed."""

from dataclasses import dataclass
from datetime import UTC, datetime

from bot.messages.audit.wording import reason
from bot.tasks.rebase.model import Action, Audit, Item

# The last second that a date can show. Git accepts later ones.
_END_OF_TIME = 253402300799


@dataclass(frozen=True)
class AuditRow:
    sha: str
    subject: str
    action: Action
    basis: str
    reason: str
    conflicts: tuple[str, ...]
    kind: str
    upstream_pr: int | None
    upstream_url: str | None
    url: str | None
    author: str
    # A rebase keeps the author's date, so this tells how long a commit has been carried.
    authored: str
    age_days: int
    upstream_commit: str | None = None


def rows(audit: Audit) -> list[AuditRow]:
    return [_row(item, audit) for item in audit.items]


def day(timestamp: float) -> str:
    return datetime.fromtimestamp(min(timestamp, _END_OF_TIME), UTC).date().isoformat()


def _row(item: Item, audit: Audit) -> AuditRow:
    commit = item.commit
    claim = item.facts.claim
    origin = item.facts.origin
    number = origin.number if origin else None
    repository = audit.upstream
    if claim and claim.number:
        number = claim.number
        repository = claim.repository or repository
    judgement = item.facts.judgement
    cited = judgement.cited_commit if judgement else None
    page = f"commit/{cited}" if cited else f"pull/{number}" if number else None
    if judgement and cited:
        number = judgement.cited_number
    return AuditRow(
        sha=commit.sha,
        subject=commit.subject,
        action=item.action,
        basis=item.basis,
        reason=reason(item, audit),
        conflicts=item.conflicts,
        kind="merge" if commit.is_merge else "other" if not claim else "revert" if claim.revert else claim.kind,
        upstream_pr=number,
        upstream_url=f"{audit.server_url}/{repository}/{page}" if repository and page else None,
        url=f"{audit.server_url}/{audit.fork}/commit/{commit.sha}" if audit.fork else None,
        author=commit.author,
        authored=day(commit.authored_at),
        age_days=max(0, int(audit.made_at - commit.authored_at) // 86400),
        upstream_commit=cited,
    )
