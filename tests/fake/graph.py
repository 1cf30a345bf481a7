"""GraphQL, answered by walking the query over plain dictionaries. A callable takes the field's arguments."""

from datetime import UTC, datetime
from functools import cache

import graphql

_INTERFACES = {"Actor", "Comment", "Reactable", "Node", "IssueOrPullRequest"}


class GraphError(Exception):
    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


def stamp(seconds):
    return seconds and datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


_parse = cache(graphql.parse)


def execute(root, text, variables):
    definitions = _parse(text).definitions
    fragments = {d.name.value: d for d in definitions if isinstance(d, graphql.FragmentDefinitionNode)}
    errors = []

    def arguments(node):
        return {a.name.value: graphql.value_from_ast_untyped(a.value, variables) for a in node.arguments or ()}

    def select(value, selections, path):
        if isinstance(value, list):
            return [select(item, selections, [*path, i]) for i, item in enumerate(value)]
        if value is None or selections is None:
            return value
        result = {}
        for node in selections.selections:
            if any(not arguments(directive)["if"] for directive in node.directives or ()):
                continue
            if not isinstance(node, graphql.FieldNode):
                fragment = fragments[node.name.value] if isinstance(node, graphql.FragmentSpreadNode) else node
                on = fragment.type_condition.name.value
                if on in _INTERFACES or value.get("__typename", on) == on:
                    result |= select(value, fragment.selection_set, path)
                continue
            key, found = (node.alias or node.name).value, value[node.name.value]
            try:
                found = found(**arguments(node)) if callable(found) else found
                result[key] = select(found, node.selection_set, [*path, key])
            except GraphError as error:
                result[key] = None
                errors.append({"type": error.kind, "message": str(error), "path": [*path, key]})
        return result

    [operation] = [d for d in definitions if isinstance(d, graphql.OperationDefinitionNode)]
    return {"data": select(root, operation.selection_set, [])} | ({"errors": errors} if errors else {})


def forbidden(**_):
    raise GraphError("FORBIDDEN", "Resource not accessible by integration")


def connection(items, shape=lambda item: item):
    def page(first=None, last=None, after=None, **_):
        assert (first or last or 0) <= 100
        start = int(after or 0)
        chosen = items[-last:] if last else items[start : start + (first or 0)]
        more = {"hasNextPage": not last and start + len(chosen) < len(items), "endCursor": str(start + len(chosen))}
        return {"totalCount": len(items), "pageInfo": more, "nodes": lambda: [shape(item) for item in chosen]}

    return page


class Graph:
    def __init__(self, hub, viewer):
        self.hub, self.viewer = hub, viewer

    def root(self):
        return {
            "viewer": {"login": self.viewer},
            "repository": self.repository,
            "node": lambda id: self.thread(self._find(id)[0]),
            "addReaction": self.add_reaction,
            "enqueuePullRequest": lambda input: self.set_queued(input["pullRequestId"], input["expectedHeadOid"]),
            "markPullRequestReadyForReview": self.mark_ready,
            "convertPullRequestToDraft": lambda input: self.mark_ready(input, draft=True),
            "dequeuePullRequest": lambda input: self.set_queued(input["id"], None),
        }

    def _find(self, node_id):
        for repo in self.hub.repos.values():
            for issue in repo.issues.values():
                for comment in (issue.opening, *issue.comments, *getattr(issue, "reviews", ())):
                    if f"N{comment.id}" == node_id:
                        return issue, comment
        raise GraphError("NOT_FOUND", f"Could not resolve to a node with the global id of '{node_id}'")

    def add_reaction(self, input):
        self._find(input["subjectId"])[1].reactions.add(input["content"])
        return {"clientMutationId": None}

    def mark_ready(self, input, draft=False):
        self._find(input["pullRequestId"])[0].set_draft(self.viewer, draft)
        return {"clientMutationId": None}

    def set_queued(self, node_id, head):
        pull, _ = self._find(node_id)
        if head not in (None, pull.head) or pull.queued == bool(head):
            raise GraphError("UNPROCESSABLE", "The pull request cannot enter or leave the queue")
        pull.queued = bool(head)
        return {"clientMutationId": None}

    def repository(self, owner, name):
        repo = self.hub.repos.get(f"{owner}/{name}".lower())
        if not repo:
            raise GraphError("NOT_FOUND", f"Could not resolve to a Repository with the name '{owner}/{name}'.")

        def numbered(number):
            assert number < 2**31
            if number not in repo.issues:
                raise GraphError("NOT_FOUND", f"Could not resolve to an issue with the number of {number}.")
            return self.thread(repo.issues[number])

        def listed(is_pull):
            def page(states=None, orderBy=None, **paging):
                issues = [i for i in repo.issues.values() if i.is_pull == is_pull]
                issues = [i for i in issues if not states or i.state.upper() in states]
                ordered = sorted(issues, key=lambda issue: -issue.updated_at) if orderBy else issues
                return connection(ordered, self.thread)(**paging)

            return page

        def git_object(oid=None, expression=None):
            pull = expression and repo.issues.get(int(expression.split("/")[2]))
            return self.commit(repo, oid or pull.head) if oid or (pull and pull.is_pull) else None

        return {
            "isPrivate": repo.private,
            "defaultBranchRef": {"name": repo.default_branch},
            "issueOrPullRequest": numbered,
            "pullRequests": listed(True),
            "issues": listed(False),
            "object": git_object,
        }

    def commit(self, repo, sha):
        statuses = [
            status | {"state": status["state"].upper(), "targetUrl": status["target_url"] or None}
            for status in repo.statuses.get(sha, {}).values()
        ]
        outcomes = [(run.conclusion, run.started_at) for run in repo.runs if run.sha == sha]
        outcomes += [(conclusion, None) for conclusion in repo.check_runs.get(sha, {}).values()]
        suites = [{"status": "", "conclusion": conclusion, "updatedAt": stamp(at)} for conclusion, at in outcomes]
        merged = [repo.landed[sha]] if sha in repo.landed else []
        return {
            "__typename": "Commit",
            "oid": sha,
            "status": {"contexts": statuses} if statuses else None,
            "checkSuites": forbidden if "Checks" in self.hub.denied else connection(suites),
            "associatedPullRequests": connection(merged, self.thread),
        }

    def headlines(self, pull, most):
        subjects = pull.repo.git("log", "--reverse", "--format=%s", f"{pull.base_sha}..{pull.head}").split("\n")
        return [{"commit": {"messageHeadline": subject[:70]}} for subject in subjects[:most]]

    def actor(self, login):
        return login and {"__typename": "Bot" if "[bot]" in login else "User", "login": login.removesuffix("[bot]")}

    def reviewer(self, name):
        return forbidden if name and name.startswith("acme/") else self.actor(name)

    def written(self, comment):
        return {
            "id": f"N{comment.id}",
            "fullDatabaseId": str(comment.id),
            "body": comment.body,
            "createdAt": stamp(comment.at),
            "submittedAt": stamp(comment.at),
            "lastEditedAt": stamp(comment.edited_at),
            "author": self.actor(comment.user),
            "editor": self.actor(comment.editor),
            "reactionGroups": [
                {"content": name, "viewerHasReacted": self.hub.shows_reactions} for name in comment.reactions
            ],
            "state": comment.state,
            "commit": {"oid": comment.commit},
            "comments": connection(comment.inline, self.written),
        }

    def event(self, event):
        kind, user, at, subject = event
        before, after = subject if kind == "HeadRefForcePushed" else (None, None)
        person = None if before else self.reviewer(subject)
        return {
            "__typename": f"{kind}Event",
            "createdAt": stamp(at),
            "actor": self.actor(user),
            "label": {"name": subject},
            "beforeCommit": {"oid": before},
            "afterCommit": {"oid": after},
            "assignee": person,
            "requestedReviewer": person,
        }

    def thread(self, issue):
        repo = issue.repo
        fields = self.written(issue.opening) | {
            "__typename": "PullRequest" if issue.is_pull else "Issue",
            "number": issue.number,
            "title": issue.title,
            "state": issue.state.upper(),
            "updatedAt": stamp(issue.updated_at),
            "closedAt": stamp(issue.closed_at),
            "repository": {"nameWithOwner": repo.name, "isPrivate": repo.private},
            "labels": connection([{"name": name} for name in sorted(issue.labels)]),
            "assignees": connection(sorted(issue.assignees), self.actor),
            "comments": connection(issue.comments, self.written),
            "timelineItems": connection(issue.events, self.event),
        }
        if not issue.is_pull:
            return fields
        return fields | {
            "merged": bool(issue.merge_commit),
            "mergeCommit": issue.merge_commit and {"oid": issue.merge_commit},
            "isCrossRepository": not issue.head_ref or ":" in issue.head_ref,
            "isDraft": issue.draft,
            "headRefOid": issue.head,
            "headRefName": issue.head_ref or "topic",
            "baseRefName": issue.base,
            "baseRefOid": issue.base_sha,
            "baseRef": lambda: (tip := repo.branch_tip(issue.base)) and {"target": {"oid": tip}},
            "isMergeQueueEnabled": repo.merge_queue,
            "mergeQueue": {"configuration": {"mergeMethod": repo.queue_method}} if repo.merge_queue else None,
            "isInMergeQueue": issue.queued,
            "mergeQueueEntry": {"headCommit": self.commit(repo, "a" * 40)} if issue.queued else None,
            "reviews": connection(issue.reviews, self.written),
            "reviewRequests": connection(
                sorted(issue.reviewers), lambda login: {"requestedReviewer": self.reviewer(login)}
            ),
            "commits": lambda first=None, last=None: {
                "totalCount": issue.commit_count,
                "nodes": lambda: self.headlines(issue, first) if first else [{"commit": self.commit(repo, issue.head)}],
            },
        }
