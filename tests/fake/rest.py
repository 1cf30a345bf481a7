"""The REST routes that the bot uses. A handler returns a body, or a status and a body."""

import base64
import re
import time
from urllib.parse import unquote

from tests.fake.graph import stamp
from tests.fake.state import progress

ROUTES = []
NOT_FOUND = 404, {"message": "Not Found"}


def route(method, pattern, permission=None):
    """`~` stands for a repository. A write names the permission that it needs."""

    def register(handler):
        expression = pattern.replace("~", "/repos/([^/]+/[^/]+)").replace("*", "([^/]+)")
        ROUTES.append((method, re.compile(expression), pattern.startswith("~"), permission, handler))
        return handler

    return register


def dispatch(call):
    for method, pattern, in_repository, permission, handler in ROUTES:
        if method == call.method and (match := pattern.fullmatch(call.path.removeprefix("/api/v3"))):
            if permission in call.hub.denied or (method != "GET" and not call.user):
                return 403, {"message": "Resource not accessible by integration"}
            arguments = [int(part) if part.isdigit() and len(part) < 20 else unquote(part) for part in match.groups()]
            if in_repository:
                arguments[0] = call.hub.repos.get(arguments[0].lower())
                if not arguments[0]:
                    return NOT_FOUND
            result = handler(call, *arguments)
            return result if isinstance(result, tuple) else (200, result)
    raise AssertionError(f"the fake has no route for {call.method} {call.path}")


def _page(call, items):
    size, page = int(call.query.get("per_page", 30)), int(call.query.get("page", 1))
    return items[(page - 1) * size : page * size]


def _pull(pull):
    return {
        "number": pull.number,
        "node_id": f"N{pull.opening.id}",
        "title": pull.title,
        "body": pull.opening.body or None,
        "user": {"login": pull.opening.user},
        "state": "open" if pull.state == "open" else "closed",
        "created_at": stamp(pull.opening.at),
        "merged_at": stamp(pull.closed_at) if pull.merge_commit else None,
        "closed_at": stamp(pull.closed_at),
        "html_url": f"{pull.hub.url}/{pull.repo.name}/pull/{pull.number}",
        "draft": pull.draft,
        "milestone": pull.milestone and {"number": pull.milestone, "title": pull.repo.milestones[pull.milestone]},
        "merge_commit_sha": pull.merge_commit or "f" * 40,
        "labels": [{"name": name} for name in pull.labels],
        "assignees": [{"login": login} for login in pull.assignees],
        "head": {
            "sha": pull.head,
            "ref": pull.head_ref and pull.head_ref.rpartition(":")[2],
            "repo": {"full_name": pull.source},
        },
        "base": {"ref": pull.base, "sha": pull.base_sha, "repo": {"full_name": pull.repo.name}},
        "commits": pull.commit_count,
    }


@route("GET", "/app")
def app(call):
    return {"slug": "backport-bot", "events": call.hub.app_events}


@route("GET", "/user")
def user(call):
    return {"login": call.user} if call.user else (401, {"message": "Requires authentication"})


@route("GET", "~/installation")
def installation(call, repo):
    return (
        {"id": 7, "permissions": call.hub.app_permissions, "events": call.hub.app_events} if repo.hooks else NOT_FOUND
    )


@route("POST", "/app/installations/7/access_tokens")
def access_token(call):
    return 201, {"token": call.hub.mint(), "expires_at": stamp(time.time() + 3600)}


@route("GET", "~")
def repository(call, repo):
    rights = {"push": repo.hooks and "Contents" not in call.hub.denied, "pull": True}
    return {
        "full_name": repo.name,
        "default_branch": "main",
        "private": repo.private,
        "permissions": rights,
        "has_issues": repo.has_issues,
    }


@route("GET", "~/contents/(.+)")
def contents(call, repo, path):
    text = repo.git("show", f"{call.query.get('ref', 'main')}:{path}", check=False)
    return {"content": base64.b64encode(text.encode()).decode()} if text else NOT_FOUND


@route("GET", "~/collaborators/*/permission")
def permission(call, repo, login):
    if login in call.hub.admins:
        return {"permission": "admin"}
    return {"permission": "write" if login in call.hub.writers else "read"}


@route("GET", "~/collaborators/*")
def collaborator(call, repo, login):
    return (204, None) if login in call.hub.writers else NOT_FOUND


@route("GET", "/orgs/*/members/*")
def member(call, organisation, login):
    return (204, None) if login in call.hub.members else NOT_FOUND


def _head_ref(repo, head):
    """It names its owner only if it is in somebody's copy."""
    return head.removeprefix(f"{repo.name.partition('/')[0]}:")


@route("GET", "~/milestones")
def milestones(call, repo):
    return _page(call, [{"number": number, "title": title} for number, title in repo.milestones.items()])


@route("POST", "~/git/trees", "Contents")
def create_tree(call, repo):
    entries = "".join(f"{each['mode']} {each['type']} {each['sha']}\t{each['path']}\0" for each in call.json["tree"])
    repo.made_trees.add(sha := repo.git("mktree", "-z", stdin=entries.encode()))
    return 201, {"sha": sha}


@route("POST", "~/git/commits", "Contents")
def create_commit(call, repo):
    """GitHub signs only what an App makes without naming an author."""
    data, parents = call.json, [word for sha in call.json["parents"] for word in ("-p", sha)]
    if data["tree"] not in repo.made_trees:  # as Renovate's source reports
        return 422, {"message": "Tree SHA does not exist"}
    identity = ("-c", f"author.name={call.user}", "-c", "author.email=app@example.com")
    sha = repo.git(*identity, "commit-tree", data["tree"], *parents, "-m", data["message"])
    is_signed = "[bot]" in call.user and not {"author", "committer"} & data.keys()
    repo.signed |= {sha} if is_signed else set()
    return 201, {"sha": sha, "verification": {"verified": is_signed}}


@route("PATCH", "~/git/(refs/.+)", "Contents")
def move_ref(call, repo, ref):
    repo.git("update-ref", ref, call.json["sha"], repo.git("rev-parse", ref))
    return {}


@route("PATCH", "~/pulls/*", "Pull requests")
def edit_pull(call, repo, number):
    pull = repo.issues[number]
    pull.title = call.json.get("title", pull.title)
    pull.edit(call.json.get("body", pull.opening.body), call.user)
    pull.set_state(call.user, call.json.get("state", pull.state))
    return {}


@route("GET", "~/pulls")
def pulls(call, repo):
    branch = _head_ref(repo, call.query["head"])
    return [_pull(pull) for pull in reversed(repo.pulls) if pull.head_ref == branch]


@route("GET", "~/pulls/*")
def pull(call, repo, number):
    found = repo.issues.get(number)
    return _pull(found) if found and found.is_pull else NOT_FOUND


@route("POST", "~/pulls", "Pull requests")
def open_pull(call, repo):
    data = call.json
    ref = _head_ref(repo, data["head"])
    owner, _, branch = ref.rpartition(":")
    source = call.hub.repos[data.get("head_repo") or (f"{owner}/{repo.name.partition('/')[2]}" if owner else repo.name)]
    if not source.tip(branch):
        return 422, {"message": "Validation Failed", "errors": [{"field": "head", "code": "invalid"}]}
    if any((pull.source, pull.head_ref, pull.state) == (source.name, ref, "open") for pull in repo.pulls):
        return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists"}]}
    if source is not repo:
        repo.git("fetch", "--quiet", source.path, branch)
    fields = data["title"], data["body"], data["base"], ref, data.get("draft", False)
    opened = repo.open_pull(source.tip(branch), None, call.user, *fields)
    opened.source = source.name
    return 201, _pull(opened)


@route("PUT", "~/pulls/*/merge", "Contents")
@route("PUT", "~/pulls/*/merge-async", "Contents")
def merge(call, repo, number):
    pull = repo.issues[number]
    if pull.is_stacked and not call.path.endswith("-async"):
        return 403, {"message": "Merging stacked PRs via this endpoint is not supported."}
    if call.json["sha"] != pull.head:
        return 409, {"message": "Head branch was modified"}
    if pull.state != "open" or repo.merge_queue:
        return 405, {"message": "Pull Request is not mergeable"}
    return {"sha": pull.merge(call.json["merge_method"], call.user).merge_commit}


@route("POST", "~/pulls/*/requested_reviewers", "Pull requests")
@route("DELETE", "~/pulls/*/requested_reviewers", "Pull requests")
def request_reviews(call, repo, number):
    pull, asking = repo.issues[number], call.method == "POST"
    if not call.hub.writers.issuperset(call.json["reviewers"]):
        return 422, {"message": "Reviews may only be requested from collaborators."}
    for login in call.json["reviewers"]:
        pull.reviewers = pull.reviewers | {login} if asking else pull.reviewers - {login}
        pull.record("ReviewRequested" if asking else "ReviewRequestRemoved", call.user, login)
    return {}


@route("GET", "~/issues")
def issues(call, repo):
    own = [issue for issue in repo.issues.values() if issue.opening.user == call.query["creator"]]
    shapes = [{"number": x.number, "body": x.opening.body, "user": {"login": x.opening.user}} for x in own]
    return _page(
        call, [shape | ({"pull_request": {}} if x.is_pull else {}) for shape, x in zip(shapes, own, strict=True)]
    )


@route("POST", "~/issues", "Issues")
def open_issue(call, repo):
    if not repo.has_issues:
        return 410, {"message": "Issues are disabled for this repo"}
    return 201, {"number": repo.open_issue(None, call.user, call.json["body"]).number}


@route("GET", "~/issues/*")
def issue(call, repo, number):
    return {"number": number} if number in repo.issues else NOT_FOUND


@route("PATCH", "~/issues/*", "Pull requests")
def set_state(call, repo, number):
    if "milestone" in call.json:
        repo.issues[number].milestone = call.json["milestone"]
        return {}
    if "body" in call.json:
        repo.issues[number].edit(call.json["body"], call.user)
    if "state" not in call.json:
        return {}
    if repo.issues[number].state == "merged":
        return 422, {"message": "The pull request has been merged."}
    repo.issues[number].set_state(call.user, call.json["state"])
    return {}


@route("POST", "~/issues/*/assignees", "Pull requests")
@route("DELETE", "~/issues/*/assignees", "Pull requests")
def assign(call, repo, number):
    issue, adding = repo.issues[number], call.method == "POST"
    assignable = call.hub.writers | call.hub.members | {comment.user for comment in issue.comments}
    for login in assignable.intersection(call.json["assignees"]):
        issue.assignees = issue.assignees | {login} if adding else issue.assignees - {login}
        issue.record("Assigned" if adding else "Unassigned", call.user, login)
    return {"assignees": [{"login": login} for login in issue.assignees]}


@route("POST", "~/issues/*/labels", "Pull requests")
def add_labels(call, repo, number):
    for name in call.json["labels"]:
        repo.issues[number].label(call.user, name)
    return []


@route("DELETE", "~/issues/*/labels/*", "Pull requests")
def remove_label(call, repo, number, name):
    if name not in repo.issues[number].labels:
        return NOT_FOUND
    repo.issues[number].unlabel(call.user, name)
    return []


@route("POST", "~/issues/*/comments", "Pull requests")
def add_comment(call, repo, number):
    if len(call.json["body"]) > 65_536:
        return 422, {"message": "Body is too long"}
    return 201, {"id": repo.issues[number].comment(call.user, call.json["body"]).id}


@route("PATCH", "~/issues/comments/*", "Pull requests")
@route("DELETE", "~/issues/comments/*", "Pull requests")
def change_comment(call, repo, comment_id):
    for issue in repo.issues.values():
        for comment in issue.comments:
            if comment.id == comment_id and call.method == "DELETE":
                issue.delete_comment(comment, call.user)
                return 204, None
            if comment.id == comment_id:
                issue.edit_comment(comment, call.json["body"], call.user)
                return {}
    return NOT_FOUND


@route("POST", "~/statuses/*", "Commit statuses")
def set_status(call, repo, sha):
    if len(call.json["description"]) > 140:
        return 422, {"message": "description is too long"}
    repo.set_status(sha, user=call.user, **call.json)
    return 201, {}


@route("GET", "~/pulls/*/commits")
def pull_commits(call, repo, number):
    """An address such as lead@example.com belongs to the account of that name."""
    pull = repo.issues[number]
    listed = repo.git("log", "--reverse", "--format=%H %cl", f"{pull.base_sha}..{pull.head}").splitlines()[:250]
    return _page(call, [{"sha": sha, "committer": {"login": login}} for sha, login in map(str.split, listed)])


@route("GET", "~/commits/*/statuses")
def status_log(call, repo, sha):
    return _page(call, [status for commit, status in reversed(repo.status_log) if commit == sha])


@route("GET", "~/commits/*/status")
def statuses(call, repo, sha):
    return {"statuses": _page(call, list(repo.statuses.get(sha, {}).values()))}


@route("GET", "~/commits/*/pulls")
def pulls_of_commit(call, repo, sha):
    return [_pull(repo.landed[sha])] if sha in repo.landed else []


def _job_id(run, name):
    return run.id * 100 + list(run.jobs).index(name)


@route("GET", "~/commits/*/check-runs", "Checks")
def check_runs(call, repo, sha):
    runs = [run for run in repo.runs if run.sha == sha and not run.held]
    checks = [(_job_id(run, name), name, result, run.id) for run in runs for name, result in run.jobs.items()]
    checks += [(1, name, result, 1) for name, result in repo.check_runs.get(sha, {}).items()]
    shapes = [
        {"id": job, "name": name, "check_suite": {"id": suite}, "html_url": f"{call.hub.url}/runs/{job}"}
        | {"app": {"slug": "other-ci" if suite == 1 else "github-actions"}}
        | progress(result)
        for job, name, result, suite in checks
    ]
    return {"check_runs": _page(call, shapes)}


@route("GET", "~/actions/runs")
def workflow_runs(call, repo):
    shapes = [
        {"id": run.id, "name": run.name, "workflow_id": run.name, "event": "pull_request", "check_suite_id": run.id}
        | {"run_attempt": run.attempt, "run_started_at": stamp(run.started_at)}
        | {"html_url": f"{call.hub.url}/actions/runs/{run.id}"}
        | progress(run.conclusion)
        for run in reversed(repo.runs)
        if run.sha == call.query["head_sha"]
    ]
    return {"workflow_runs": _page(call, shapes)}


@route("POST", "~/actions/(runs|jobs)/*/*", "Actions")
def restart(call, repo, kind, number, action):
    [run] = [run for run in repo.runs if run.id == (number if kind == "runs" else number // 100)]
    if action == "approve":
        if not run.held:
            return 403, {"message": "This run is not from a fork pull request"}
        run.held = False
        run.announce("in_progress")
    elif not run.conclusion:
        return 403, {"message": "This workflow is already running"}
    elif kind == "jobs":
        run.restart([name for name in run.jobs if _job_id(run, name) == number])
    else:
        run.restart([name for name, result in run.jobs.items() if action == "rerun" or result != "success"])
    return 201, {}


@route("POST", "~/dispatches", "Contents")
def dispatch_event(call, repo):
    repo.dispatches.append(call.json)
    return 204, None


@route("POST", "~/labels", "Issues")
def create_label(call, repo):
    assert not call.json["name"], "the bot makes labels only by adding them"
    return 422, {"message": "Validation Failed"}
