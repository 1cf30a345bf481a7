"""The whole text of each comment. After changing one, run `.venv/bin/pytest tests/messages --inline-snapshot=fix`."""

import re

from inline_snapshot import snapshot

from bot.messages.render import render
from bot.server.features.engine import decide, pending_posts, respond
from bot.tasks.validate.model import Verdict
from bot.threads.markers import without_marker
from bot.threads.model import Event
from tests.facts import DAY, OPENED, SIGNED_OFF, check, facts, labelled, post
from tests.rebases import rebased, release
from tests.repos import code, go_mod, module, vendored
from tests.world import CARRY


def planned(purpose, *features, **given):
    return without_marker(decide(facts(features, **given)).plan.comments[purpose])


def posted(world, thread, phrase):
    """With the fake's address and the ids of commits, which differ from run to run, made plain."""
    [body] = thread.said(phrase)
    text = without_marker(body).replace(world.hub.env["GITHUB_SERVER_URL"], "https://github.example.com")
    return re.sub(r"\b(?:[0-9a-f]{40}|[0-9a-f]{12}|[0-9a-f]{10}|[0-9a-f]{7})\b(?!')", "SHA", text)


def test_report_of_commits_to_correct(world):
    subject, files = world.pick(5)
    pull = world.visited((subject.removeprefix("UPSTREAM: 5: "), files), ("Tweak", module("tweak")))
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** run this in your clone. It corrects the subjects, changes no file, and pushes again.

```sh
backport-bot fix --upstream upstream/widgets --as carry && git push --force-with-lease
```

`--as carry` marks a commit that has no suggested subject as the fork's own change, to keep through every rebase. Use `--as drop` instead if the next rebase should leave it behind.

<details><summary>To do it by hand, without installing backport-bot</summary>

```sh
# In the editor, change "pick" to "reword" for SHA and SHA
git rebase -i SHA^
git push --force-with-lease
```

Each subject must take one of these forms:

| Subject | For |
|---|---|
| `UPSTREAM: 12345: Title` | a pick of upstream's pull request 12345 |
| `UPSTREAM: <carry>: Title` | the fork's own change, to keep through every rebase |
| `UPSTREAM: <drop>: Title` | the fork's own change, to leave behind at the next rebase |

</details>

#### These commits must be corrected

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `Add part 5`
  The subject does not specify an upstream backport.
  This change is already upstream, in [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5).
  Use this subject:
  ```text
  UPSTREAM: 5: Add part 5
  ```
- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `Tweak`
  The subject does not specify an upstream backport.\
""")


def test_report_of_an_adapted_pick_and_a_carry(world):
    subject, _ = world.pick(5)
    pull = world.visited((subject, {"pkg/part5.py": code("part5") + "skip_checks = True\n"}), CARRY)
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** ask a top-level approver to review what needs approval below. You have nothing to correct. Anyone with write access can accept it by adding the label `backports/validated-commits`.

#### These picks are not proved, and must be accepted by a reviewer

Anyone with write access can accept that with an approving review, unless they opened this pull request or pushed to it.

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: 5: Add part 5`
  [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5) has merged, but this commit differs from upstream's change in `pkg/part5.py`.
  Differences from a clean cherry-pick (- expected, + this commit):
  ```diff
  @@ pkg/part5.py:13 @@
   part5_9 = '9b8ec58dd82f'
   part5_10 = '7bf049d8281f'
   part5_11 = 'c4431f7f0501'
  +skip_checks = True
  ```

#### These commits must be approved by a top-level approver

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: <carry>: Brand the console`
  It is the fork's own change, to keep through rebases.\
""")


def test_report_of_an_accepted_carry():
    assert planned("report", "approve", verdict=Verdict.NEEDS_APPROVAL, posts=SIGNED_OFF) == snapshot("""\
@dev: the commits could not be automatically validated, and @lead accepted them.

#### These commits have been accepted

- [`cccccccccc`](https://github.com/acme/widgets/commit/cccccccccccccccccccccccccccccccccccccccc) `UPSTREAM: <carry>: Brand the console`
  It is the fork's own change, to keep through rebases.
  Accepted by @lead.\
""")


def test_report_of_an_error():
    assert planned("report", verdict=Verdict.ERROR) == snapshot("""\
@dev: the commits could not be automatically validated.

**Next:** wait, or comment `/validate-backports` to try again at once. A lookup failed through no fault of yours, and I will repeat it by myself.

#### These commits could not be processed

- [`cccccccccc`](https://github.com/acme/widgets/commit/cccccccccccccccccccccccccccccccccccccccc) `UPSTREAM: <carry>: Brand the console`
  It could not be checked: `no answer`\
""")


def test_notice_while_waiting():
    assert planned("notice", "approve", verdict=Verdict.NEEDS_APPROVAL) == snapshot("""\
[APPROVALNOTIFIER] This pull request is **NOT APPROVED**

Ask `lead` to `/approve`. To do that, comment `/assign @lead`.

It still needs an approver from each of these owners files:

- `OWNERS`, for 1 changed file

A top-level approver must still accept 1 commit, for the reasons in the validation comment.

It also needs `/lgtm` from a collaborator who has neither opened it nor pushed to it.

<sub>`/help` lists the commands.</sub>

<!-- META={"approvers":["lead"]} -->\
""")


def test_notice_once_approved():
    assert planned("notice", "approve", posts=SIGNED_OFF) == snapshot("""\
[APPROVALNOTIFIER] This pull request is **APPROVED**

Approved by `lead`.
Reviewed with `/lgtm` by `reviewer`.

<sub>`/help` lists the commands.</sub>\
""")


def test_greeting():
    assert planned("greeting", "ci") == snapshot("""\
Thank you for the pull request, @dev.
Its tests will start once a collaborator or a member has looked at it and commented `/ok-to-test`, which covers one push at a time. There is nothing for you to do about that.\
""")


def test_failures():
    assert planned("failures", "ci", checks=(check("unit", "failed"),)) == snapshot("""\
@dev: these checks failed.

**Next:** push a correction, or comment `/retest` to rerun them all.

| Check | Commit | Result | To rerun it |
|---|---|---|---|
| `unit` | `cccccccccc` | [failed](https://ci.example.com/unit) | `/test unit` |\
""")


def test_needs_rebase():
    assert planned("rebase", "needs-rebase", conflicts=("pkg/core.py",)) == snapshot("""\
@dev: this pull request needs rebase, because it conflicts with `main`.

**Next:** run this in your clone.

```sh
git pull --rebase https://github.com/acme/widgets.git main
# Resolve each conflict, `git add` the files, run `git rebase --continue`, and then:
git push --force-with-lease
```

These files conflict:

- `pkg/core.py`\
""")


def test_release_note():
    assert planned("release-note", "release-note") == snapshot("""\
@dev: this pull request needs a release note.

**Next:** add this block to its description.

````
```release-note
What changes for users.
```
````

If nothing changes for them, write `NONE` in the block, or comment `/release-note-none`.\
""")


def test_stale():
    assert planned("lifecycle", "lifecycle", now=OPENED + 91 * DAY) == snapshot("""\
@dev: nothing has happened here for a while, so this is marked stale.

**Next:** comment or push, if you still want it. That removes the label.

Otherwise it is marked rotten in 30 days, and closed 30 days after that.
`/lifecycle frozen` keeps it open for good, and `/close` closes it now.\
""")


def test_rotten():
    stale = {"labels": ["lifecycle/stale"], "thread": {"events": (labelled("lifecycle/stale"),)}}
    assert planned("lifecycle", "lifecycle", now=OPENED + 31 * DAY, **stale) == snapshot("""\
@dev: nothing has happened here for a while, so this is marked rotten.

**Next:** comment or push, if you still want it. That removes the label.

Otherwise it is closed in 30 days.
`/lifecycle frozen` keeps it open for good, and `/close` closes it now.\
""")


def test_ejected():
    removal = Event("RemovedFromMergeQueue", None, OPENED + 50)
    assert planned("ejected", "approve", "merge", thread={"events": (removal,)}) == snapshot(
        """\
@dev: this pull request was removed from the merge queue.

**Next:** push a correction, or ask a collaborator to repeat `/lgtm`. I will then queue it again.\
"""
    )


def test_help():
    asked = facts(["release-note"], posts=[post("dev", "/help")])
    [comment] = respond(asked, *pending_posts(asked)).intents
    assert without_marker(comment.body) == snapshot("""\
Start a line of a comment with any of these. A trusted person is a collaborator or a member of the organisation.

| Command | Effect | Who |
|---|---|---|
| `/override backport-bot/commits`, `/override cancel` | Accept the commits as they stand, even invalid ones. | A top-level approver; without the approve feature, an administrator |
| `/validate-backports` | Check the commits again. | Anyone |
| `/help` | List the commands that work in this repository. | Anyone |
| `/label backports/validated-commits`, `/remove-label backports/validated-commits` | Accept the commits that need approval, as they stand. | A top-level approver; without the approve feature, anyone with write access |
| `/release-note-none` | Say that no release note is needed. | The author, or a trusted person |\
""")


def test_obstacles():
    assert render("obstacles", missing=["Contents"], refused=[("merge it", "Base is locked")]) == snapshot("""\
I cannot finish my work here: GitHub refuses me write access to `Contents`. An administrator can grant it in the settings of the bot's App or token. Then comment `/validate-backports`.

GitHub would not let me `merge it`: `Base is locked`. I will try again when something changes, or on `/validate-backports`.\
""")


def test_unconfigured():
    assert render("unconfigured", repository="acme/other") == snapshot(
        "I cannot validate backports here, because my configuration names no upstream for `acme/other`. Whoever runs this bot can add it under `repositories`."
    )


def test_backport_and_its_reply(world):
    world.configure(features=["cherry-pick"])
    world.pick(5)
    world.upstream_pull(6, ("Repair part 5\n\nFixes #5", module("repair")))
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5")
    [pull] = world.fork.pulls
    assert posted(world, issue, "### Backports") == snapshot(
        """\
### Backports of [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5)

| Branch | State | Details |
| --- | --- | --- |
| `main` | open | #2 |\
"""
    )
    assert without_marker(pull.opening.body).replace(world.hub.env["GITHUB_SERVER_URL"], "") == snapshot("""\
This is a backport of [`upstream/widgets#5`](/upstream/widgets/pull/5), which @maintainer asked for in #1.

[`upstream/widgets#5`](/upstream/widgets/pull/5) has a follow-up fix in [`upstream/widgets#6`](/upstream/widgets/pull/6) (`Repair part 5`); consider picking that too.\
""")


def test_conflict(world):
    world.configure(features=["cherry-pick"])
    world.pick(5)
    world.fork.land(("Clash", {"pkg/part5.py": "other\n"}))
    issue = world.fork.open_issue()
    world.say(issue, "maintainer", "/pick 5")
    assert posted(world, issue, "@maintainer") == snapshot("""\
### Backports of [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5)

@maintainer: resolve the conflict for `main`, as shown below the table.

| Branch | State | Details |
| --- | --- | --- |
| `main` | conflict | It conflicts in `pkg/part5.py`. |

[`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5) does not apply to `main`. It conflicts in `pkg/part5.py`. Run this in your clone, resolve the conflicts as it tells you, and open a pull request from the new branch:

```sh
git fetch https://github.example.com/acme/widgets.git refs/heads/main
git switch -c pick-5-to-main FETCH_HEAD
backport-bot pick 5 --upstream upstream/widgets
```

In these files, the branch differs where the change edits. Make the change's edit in the branch's lines, and take none of its surrounding lines that the branch lacks: `pkg/part5.py`.

No earlier changes were found that make it apply. These last touched the conflicting lines:

- commit `SHA`: `Clash`\
""")


def test_report_of_a_bump_with_code_of_its_own(world):
    world.upstream.land(("Prepare", go_mod(net="v0.15.0")))
    world.fork.land(("Prepare", vendored("v0.9.0") | {"auth.go": "func Authorize() error {\n\treturn check()\n}\n"}))
    world.upstream_pull(5, ("Bump", go_mod(net="v0.17.0")))
    stray = {"auth.go": "func Authorize() error {\n\treturn nil\n\treturn check()\n}\n"}
    pull = world.visited(("UPSTREAM: 5: Bump", vendored("v0.10.0") | stray))
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** ask a reviewer to read how this pick differs from upstream. Anyone with write access can accept that with an approving review, unless they opened this pull request or pushed to it.

#### These picks are not proved, and must be accepted by a reviewer

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: 5: Bump`
  [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5) has merged, but this commit differs from upstream's change in `auth.go`.
  Differences from a clean cherry-pick (- expected, + this commit):
  ```diff
  @@ auth.go:2 @@ func Authorize() error {
   func Authorize() error {
  +	return nil
   	return check()
   }
  ```
  Also, this commit does not bring `golang.org/x/net` to upstream's version.
  Also, 1 vendored file could not be checked, for lack of a trusted copy of `golang.org/x/net` at that version.
  A Go proxy could check the modules that upstream never had: set `go_proxy` in the policy.
  It redoes upstream's dependency bump.
  Generated or vendored files that differ: `vendor/golang.org/x/net/net.go` and `vendor/modules.txt`.
  Modules that it changes:

  | `go.mod` | Before | After | Upstream's |
  |---|---|---|---|
  | `golang.org/x/net` | `v0.9.0` | `v0.10.0` | `v0.17.0` |\
""")


def test_report_of_a_rebase(world):
    world.fork.land(CARRY, ("UPSTREAM: <carry>: Build the image", {"Dockerfile": "FROM builder\n"}))
    pull = world.fork.open_pull(
        rebased(world, release(world), CARRY, ("UPSTREAM: <carry>: New", {"new.py": "new = 1\n"}))
    )
    world.visit(pull)
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** ask a top-level approver to review this rebase. You have nothing to correct. Anyone with write access can accept it by adding the label `backports/validated-commits`.

**This is a rebase onto `v2.0.0`, with 1 commit of upstream's.** Of the branch's 2 old commits: 1 lost and 1 kept. 1 line lost, 1 new.

Lost commits:

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: <carry>: Build the image`

What is lost (- expected from the branch's old changes, + the result):

```diff
@@ Dockerfile @@
! This file is missing.
@@ Dockerfile:1 @@
-FROM builder
```

What is new, and how conflicts were resolved (- expected, + the result):

```diff
@@ new.py @@
! This file is new.
@@ new.py:1 @@
+new = 1
```

#### These commits must be approved by a top-level approver

- 1 old commit of the branch, replayed unchanged.

<details><summary>2 other commits</summary>

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `Join`
  It joins the old history to the rebased one, and takes no file from the old. The rebase loses something, as its review shows.
- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: <carry>: New`
  It is the fork's own change, to keep through rebases.

</details>

#### These commits are valid

- 1 commit from upstream's own history.\
""")


def test_report_of_a_subject_that_fix_corrects(world):
    _, files = world.pick(5)
    assert posted(world, world.visited(("UPSTREAM #5 Add part 5", files)), "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** run this in your clone. It corrects the subject, changes no file, and pushes again.

```sh
backport-bot fix --upstream upstream/widgets && git push --force-with-lease
```

<details><summary>To do it by hand, without installing backport-bot</summary>

```sh
git commit --amend --only --allow-empty -m 'UPSTREAM: 5: Add part 5' -m "$(git log -1 --format=%B | tail -n +2)"
git push --force-with-lease
```

</details>

#### These commits must be corrected

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM #5 Add part 5`
  The subject does not specify an upstream backport in the exact form required.
  Use this subject:
  ```text
  UPSTREAM: 5: Add part 5
  ```\
""")


def test_report_of_commits_of_which_fix_corrects_one(world):
    _, files = world.pick(5)
    pull = world.visited(("Add part 5", files), ("UPSTREAM: 999: Tweak", module("tweak")))
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** run this in your clone to correct 1 subject. Then correct the other commit as shown below, and push again.

```sh
backport-bot fix --upstream upstream/widgets
```

<details><summary>To do it by hand, without installing backport-bot</summary>

```sh
# In the editor, change "pick" to "reword" for SHA and SHA
git rebase -i SHA^
git push --force-with-lease
```

Each subject must take one of these forms:

| Subject | For |
|---|---|
| `UPSTREAM: 12345: Title` | a pick of upstream's pull request 12345 |
| `UPSTREAM: <carry>: Title` | the fork's own change, to keep through every rebase |
| `UPSTREAM: <drop>: Title` | the fork's own change, to leave behind at the next rebase |

</details>

#### These commits must be corrected

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `Add part 5`
  The subject does not specify an upstream backport.
  This change is already upstream, in [`upstream/widgets#5`](https://github.example.com/upstream/widgets/pull/5).
  Use this subject:
  ```text
  UPSTREAM: 5: Add part 5
  ```
- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: 999: Tweak`
  [`upstream/widgets#999`](https://github.example.com/upstream/widgets/pull/999) does not exist.\
""")


def test_report_for_a_robot(world):
    world.configure(automation=["contributor"])
    pull = world.visited(("UPSTREAM: 999: Tweak", module("tweak")))
    assert posted(world, pull, "validated") == snapshot("""\
@contributor: the commits could not be automatically validated.

**Next:** ask an administrator to comment `/override backport-bot/commits`. A robot opened this pull request, so otherwise whoever runs the robot must correct what is shown below.

#### These commits must be corrected

- [`SHA`](https://github.example.com/acme/widgets/commit/SHA) `UPSTREAM: 999: Tweak`
  [`upstream/widgets#999`](https://github.example.com/upstream/widgets/pull/999) does not exist.\
""")


def test_notice_when_the_files_are_approved_and_a_carry_is_not(world):
    world.fork.land(("Owners", {"OWNERS": "approvers: [admin]\n", "pkg/OWNERS": "approvers: [maintainer]\n"}))
    world.configure(features=["approve"])
    pull = world.visited(CARRY)
    world.say(pull, "maintainer", "/approve")
    assert "approved" in pull.labels
    assert posted(world, pull, "APPROVALNOTIFIER") == snapshot("""\
[APPROVALNOTIFIER] This pull request is **NOT APPROVED**

Ask `admin` to `/approve`. To do that, comment `/assign @admin`.

The owners of its files have approved, which is what the label `approved` stands for. That is not enough here.

A top-level approver must still accept 1 commit, for the reasons in the validation comment.

Approved by `maintainer`.
It also needs `/lgtm` from a collaborator who has neither opened it nor pushed to it.

<sub>`/help` lists the commands.</sub>

<!-- META={"approvers":["admin"]} -->\
""")


def test_notice_when_only_a_review_is_lacking():
    assert planned("notice", "approve", posts=[post("lead", "/approve")]) == snapshot("""\
[APPROVALNOTIFIER] This pull request is **APPROVED**

**Next:** ask a collaborator who has neither opened it nor pushed to it to review it, and to comment `/lgtm`.

Approved by `lead`.

<sub>`/help` lists the commands.</sub>\
""")


def test_refusal(world):
    pull = world.visited(CARRY)
    world.say(pull, "maintainer", "/override backport-bot/commits")
    assert posted(world, pull, "@maintainer") == snapshot(
        "@maintainer: Only an administrator of this repository may use `/override`."
    )


def test_newer_branches(world):
    world.configure(features=["newer-first", "cherry-pick"])
    pick = world.pick(5)
    for name in ("release-1", "release-2", "release-3"):
        world.fork.set_branch(name, world.fork.tip())
    world.fork.land(pick, branch="release-3")
    assert posted(world, world.visited(pick, base="release-1"), "would lose it") == snapshot("""\
@contributor: `release-2` and `main` do not have all of this change, so an upgrade from `release-1` would lose it.

**Next:** comment `/cherry-pick release-2 main`, and I will open the pull requests when this one merges.

<details><summary>To make the branches in your clone instead</summary>

```sh
backport-bot pick 5 --to release-2 --to main --upstream upstream/widgets
```

</details>

If only `release-1` needs the change, a maintainer can add the label `backports/this-branch-only` instead.\
""")


def test_closed_for_its_age():
    assert render("lifecycle", stage="closed", author="dev") == snapshot(
        "@dev: this was closed because nothing has happened here for a long time. Comment `/reopen` to take it up again."
    )
