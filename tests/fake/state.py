"""Repositories, pull requests and their threads. Tests act through these, and so does the API."""

import itertools
from dataclasses import dataclass, field

from tests.fake.graph import stamp
from tests.repos import Repository

_ids = itertools.count(5_000_000_000)  # beyond 32 bits, as on GitHub


def progress(conclusion):
    return {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}


@dataclass(eq=False)
class Comment:
    user: str
    body: str
    at: float
    id: int = field(default_factory=lambda: next(_ids))
    editor: str | None = None
    edited_at: float | None = None
    reactions: set = field(default_factory=set)
    # For reviews.
    state: str | None = None
    commit: str | None = None
    inline: list = field(default_factory=list)


@dataclass(eq=False)
class Run:
    """A run of a GitHub Actions workflow, with a conclusion for each job; None while it runs."""

    repo: "Repo"
    sha: str
    name: str
    jobs: dict
    started_at: float
    held: bool = False
    attempt: int = 1
    id: int = field(default_factory=lambda: next(_ids))
    reruns: list = field(default_factory=list)

    @property
    def conclusion(self):
        if self.held:
            return "action_required"
        found = set(self.jobs.values())
        return None if None in found else next(iter(found - {"success"}), "success")

    def finish(self, conclusion):
        self.jobs = {name: old or conclusion for name, old in self.jobs.items()}
        self.announce("completed")

    def restart(self, names):
        self.reruns.append(sorted(names))
        self.jobs |= dict.fromkeys(names)
        self.attempt, self.started_at, self.held = self.attempt + 1, self.repo.hub.now(), False
        self.announce("in_progress")

    def announce(self, action):
        self.repo.emit(
            "workflow_run", action, "actions", workflow_run={"head_sha": self.sha} | progress(self.conclusion)
        )


class Issue:
    is_pull = False

    def __init__(self, repo, number, user, title, body):
        self.repo, self.number, self.title, self.hub = repo, number, title, repo.hub
        self.opening = Comment(user, body, self.hub.now())
        self.state, self.closed_at, self.updated_at = "open", None, self.hub.now()
        self.comments, self.events, self.labels, self.assignees = [], [], set(), set()
        self.milestone = None

    @property
    def bot_comments(self):
        return [comment for comment in self.comments if comment.user in self.hub.bot_logins]

    def said(self, phrase):
        return [comment.body for comment in self.bot_comments if phrase in comment.body]

    def emit(self, action, user, **more):
        self.updated_at = self.hub.now()
        event, key = ("pull_request", "pull_request") if self.is_pull else ("issues", "issue")
        subject = {"number": self.number, "body": self.opening.body, "updated_at": stamp(self.updated_at)}
        subject |= {"head": {"sha": self.head}} if self.is_pull else {}
        self.repo.emit(event, action, user, **{key: subject}, **more)

    def record(self, kind, user, subject=None):
        self.events = [*self.events, (kind, user, self.hub.now(), subject)]

    def comment(self, user, body):
        comment = Comment(user, body, self.hub.now())
        self.comments = [*self.comments, comment]
        self._comment_changed("created", user, comment)
        return comment

    def edit_comment(self, comment, body, editor=None):
        if body != comment.body:
            old, comment.body = comment.body, body
            comment.editor, comment.edited_at = editor or comment.user, self.hub.now()
            self._comment_changed("edited", comment.editor, comment, changes={"body": {"from": old}})

    def delete_comment(self, comment, user):
        self.comments = [other for other in self.comments if other is not comment]
        self._comment_changed("deleted", user, comment)

    def _comment_changed(self, action, user, comment, **more):
        self.updated_at = self.hub.now()
        issue = {"number": self.number, "body": self.opening.body} | ({"pull_request": {}} if self.is_pull else {})
        self.repo.emit("issue_comment", action, user, issue=issue, comment={"body": comment.body}, **more)

    def edit(self, body, editor=None):
        before, self.opening.body, self.opening.edited_at = self.opening.body, body, self.hub.now()
        self.opening.editor = editor or self.opening.user
        self.emit("edited", self.opening.editor, changes={"body": {"from": before}})

    def label(self, user, name):
        if name not in self.labels:
            self.labels = self.labels | {name}
            self.record("Labeled", user, name)
            self.emit("labeled", user)

    def unlabel(self, user, name):
        self.labels = self.labels - {name}
        self.record("Unlabeled", user, name)
        self.emit("unlabeled", user)

    def set_state(self, user, state):
        if state != self.state:
            self.state, self.closed_at = state, None if state == "open" else self.hub.now()
            self.record("Reopened" if state == "open" else "Closed", user)
            self.emit("reopened" if state == "open" else "closed", user)


class Pull(Issue):
    is_pull = True

    def __init__(self, repo, number, user, title, body, head, base, head_ref=None):
        super().__init__(repo, number, user, title, body)
        self.head, self.base, self.base_sha, self.head_ref = head, base, repo.tip(base), head_ref
        self.source = repo.name
        self.merge_commit, self.draft, self.queued = None, False, False
        self.reviews, self.reviewers, self.is_stacked = [], set(), False
        repo.git("update-ref", f"refs/pull/{number}/head", head)
        self.commit_count = self._count()

    def _count(self):
        return int(self.repo.git("rev-list", "--count", f"{self.base_sha}..{self.head}"))

    def status(self, context="backport-bot/commits"):
        return self.repo.statuses.get(self.head, {}).get(context, {}).get("state")

    def description(self, context="backport-bot/commits"):
        return self.repo.statuses[self.head][context]["description"]

    def push(self, sha, user=None):
        forced = self.repo.git("merge-base", self.head, sha) != self.head
        self.repo.git("update-ref", f"refs/pull/{self.number}/head", sha)
        before, self.head, self.base_sha = self.head, sha, self.repo.tip(self.base)
        self.commit_count = self._count()
        if forced:
            self.record("HeadRefForcePushed", user or self.opening.user, (before, sha))
        self.emit("synchronize", user or self.opening.user)

    def set_draft(self, user, draft):
        self.draft = draft
        self.emit("converted_to_draft" if draft else "ready_for_review", user)

    def retarget(self, base):
        self.base, self.base_sha = base, self.repo.tip(base)
        self.record("BaseRefChanged", self.opening.user)
        self.emit("edited", self.opening.user, changes={"base": {}})

    def review(self, user, state, body="", commit=None, inline=()):
        review = Comment(user, body, self.hub.now(), state=state, commit=commit or self.head)
        review.inline = [Comment(user, text, review.at) for text in inline]
        self.reviews, self.updated_at = [*self.reviews, review], review.at
        self.repo.emit("pull_request_review", "submitted", user, pull_request={"number": self.number})
        return review

    def run(self, name, conclusion=None, *, jobs=None, held=False):
        run = Run(self.repo, self.head, name, jobs or {name: conclusion}, self.hub.now(), held)
        self.repo.runs.append(run)
        run.announce("requested" if held else "completed")
        return run

    def merge(self, method="merge", user="maintainer", message=None):
        repo, tip = self.repo, self.repo.tip(self.base)
        if method == "merge":
            text = message or f"Merge pull request #{self.number} from dev/topic\n\n{self.title}"
            sha = repo.merge_commit(tip, self.head, text)
        elif method == "squash":
            tree = repo.git("merge-tree", "--write-tree", tip, self.head)
            sha = repo.git("commit-tree", tree, "-p", tip, "-m", message or f"{self.title} (#{self.number})")
        else:
            sha = repo.rebase(self.head, tip)
            repo.landed |= dict.fromkeys(repo.git("rev-list", f"{tip}..{sha}").split(), self)
        self.base_sha, self.merge_commit, self.queued = tip, sha, False
        repo.set_branch(self.base, sha, user)
        self.set_state(user, "merged")
        return self


class Repo(Repository):
    def __init__(self, hub, name, source=None, hooks=False):
        super().__init__(hub.root / f"{name}.git", source)
        self.hub, self.name, self.hooks = hub, name, hooks
        self.private = self.merge_queue = False
        self.default_branch, self.has_issues = "main", True
        self.issues, self.statuses, self.landed, self.check_runs = {}, {}, {}, {}
        self.runs, self.dispatches, self.status_log, self.queue_method = [], [], [], "MERGE"
        self.milestones, self.signed = {}, set()
        self.made_trees = set()
        hub.repos[name] = self

    @property
    def pulls(self):
        return [issue for issue in self.issues.values() if issue.is_pull]

    def branch_tip(self, branch):
        """Without a process, since a listing asks this for every pull request."""
        loose = self.path / "refs/heads" / branch
        return loose.read_text().strip() if loose.is_file() else self.tip(branch)

    def emit(self, event, action, user, **payload):
        if self.hooks:
            envelope = {"action": action, "repository": {"full_name": self.name}, "sender": {"login": user}}
            self.hub.deliver(event, envelope | payload)

    def set_branch(self, branch, sha, user="maintainer"):
        super().set_branch(branch, sha)
        self.emit("push", None, user, ref=f"refs/heads/{branch}")

    def set_status(self, sha, context, state, user="ci", description="", target_url=""):
        status = {"context": context, "state": state, "description": description, "target_url": target_url}
        self.statuses[sha] = self.statuses.get(sha, {}) | {context: status}
        self.status_log.append((sha, status | {"creator": {"login": user}, "created_at": stamp(self.hub.now())}))
        self.emit("status", None, user, sha=sha, context=context, state=state)

    def set_check(self, sha, name, conclusion):
        """A check run of an App other than Actions."""
        self.check_runs[sha] = self.check_runs.get(sha, {}) | {name: conclusion}
        self.emit("check_run", "completed", "ci[bot]", check_run={"head_sha": sha} | progress(conclusion))

    def open_issue(self, number=None, user="reporter", body=""):
        return self._publish(Issue(self, number or self._next_number(), user, "A problem", body))

    def open_pull(
        self, head, number=None, user="contributor", title="A change", body="", base="main", head_ref=None, draft=False
    ):
        pull = Pull(self, number or self._next_number(), user, title, body, head, base, head_ref)
        pull.draft = draft
        return self._publish(pull)

    def follow_branches(self, user):
        """After a push over HTTP: a pull request's head is its branch's tip."""
        for pull in self.pulls:
            tip = pull.state == "open" and pull.head_ref and ":" not in pull.head_ref and self.branch_tip(pull.head_ref)
            if tip and tip != pull.head:
                pull.push(tip, user)

    def _publish(self, thread):
        """Only once it is whole, since a test and the API read from different threads."""
        self.issues = self.issues | {thread.number: thread}
        thread.emit("opened", thread.opening.user)
        return thread

    def _next_number(self):
        return max(self.issues, default=0) + 1
