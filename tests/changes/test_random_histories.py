"""No green answer breaks its promise, and no two commands contradict each other. git is the oracle.

Each seed is one history. `HISTORIES=500` tries more of them.
"""

import os
import random
from collections import Counter

import pytest

from bot.api import Fork
from tests.histories import MANIFEST, Editor, Oracle, functions, is_code, name_of, resolved, step, versions
from tests.repos import Repository


class History:
    """Upstream lands the fix as pull request 5. The fork drifts, picks it well or badly, and goes on."""

    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.edit, self.upstream = Editor(self.random), Repository(folder / "upstream")
        self.start = self.edit.start()
        self.upstream.land(("Start", self.start))
        self.fork = Repository(folder / "fork", self.upstream)
        self.before = self._drift(self.upstream, self.start, "Upstream's work")
        self.after = self.edit.fix(self.before)
        self.fix = self.upstream.land(step("Fix (#5)", self.before, self.after))
        self.target = self._drift(self.upstream, self.after, "Upstream's later work", most=1)
        self.fork.git("fetch", "--quiet", self.upstream.path, "main")
        self.oracle = Oracle(self.fork, folder / "work")
        self.bot = Fork(self.fork.path, upstream_dir=self.upstream.path)
        self.base = self._drift(self.fork, self.start, "UPSTREAM: <carry>: Ours")
        self.parent = self.fork.tip()
        self.gits, self.conflicts = self.oracle.cherry_pick(self.fix, self.parent)
        self.picked = self._slip(resolved(self.gits, self.random.choice((r"\1", r"\2", r"\2", r"\1\2"))))
        self.pick = self.fork.land(step("UPSTREAM: 5: Fix", self.base, self.picked))
        self.last = self._go_on(self.picked)
        self.tip = self.fork.tip()

    def _drift(self, repository, tree, message, most=3):
        for _ in range(self.random.randint(0, most)):
            before, tree = tree, self.edit.drift(tree)
            repository.land(step(message, before, tree))
        return tree

    def _slip(self, tree):
        edit = self.edit
        slips = (edit.insert, edit.remove, edit.lower, self._without_a_file, lambda _: edit.guard(self.base))
        return self.random.choice(slips)(tree) if self.random.random() < 0.4 else tree

    def _without_a_file(self, tree):
        paths = sorted(path for path in tree if path in self.base and tree[path] != self.base[path])
        return tree | {path: self.base[path] for path in self.random.sample(paths, min(len(paths), 1))}

    def _go_on(self, tree):
        if self.random.random() < 0.4:
            before, tree = tree, self.random.choice((self._without_a_file(tree), tree | self.base))
            self.fork.land(step("UPSTREAM: <carry>: Tidy", before, tree))
        return self._drift(self.fork, tree, "UPSTREAM: <carry>: Ours", most=2)


@pytest.fixture(params=range(int(os.environ.get("HISTORIES", "30"))))
def history(request, tmp_path, monkeypatch):
    monkeypatch.setenv("BACKPORT_BOT_CACHE_DIR", str(tmp_path / "cache"))
    return History(request.param, tmp_path)


def test_every_answer_keeps_its_promise(history):
    [commit] = history.bot.check(history.parent, history.pick).data["commits"]
    check_keeps_its_promise(history, commit)
    tips = {history.parent: history.base, history.pick: history.picked, history.tip: history.last}
    rows = dict(zip(tips, history.bot.where(5, list(tips))["branches"], strict=True))
    for tip, tree in tips.items():
        if rows[tip]["state"] == "present":
            present_keeps_its_promise(history, tip, tree)
    if commit["content"] == "identical":
        assert rows[history.pick]["state"] == "present"
    missing_agrees_with_where(history, rows[history.tip])
    pick_agrees_with_where(history, rows[history.tip])
    the_audit_agrees_with_where(history)
    the_review_of_a_rebase_shows_every_difference(history)


def is_proved(row):
    return row["state"] == "present" or row["rewritten"] == "upstream"


def differing(one, other):
    return {path for path in {*one, *other} if one.get(path) != other.get(path)}


def lines(tree):
    return Counter(line for text in tree.values() for line in text.splitlines())


def check_keeps_its_promise(history, commit):
    is_gits = not history.conflicts and history.picked == history.gits
    if history.picked != history.base:
        assert (commit["content"] == "identical") == is_gits
    if commit["content"] == "partial":
        ours, theirs = (lines(history.base), lines(history.picked)), (lines(history.before), lines(history.after))
        assert ours[1] - ours[0] <= theirs[1] - theirs[0]
        assert ours[0] - ours[1] <= theirs[0] - theirs[1]
    if commit["verdict"] == "valid":
        told = {*(each["path"] for each in commit["differences"]), *commit["missing_files"]}
        assert differing(history.picked, history.gits) | set(history.conflicts) <= told
        had, has = versions(history.base), versions(history.picked)
        assert all(has[name] >= had[name] for name in had)


def present_keeps_its_promise(history, tip, tree):
    again, conflicts = history.oracle.cherry_pick(history.fix, tip)
    assert {path for path in differing(again, tree) if is_code(path)} <= set(conflicts)
    before, after, has = map(functions, (history.before, history.after, tree))
    for function in after:
        old, new, there = (Counter(each.get(function, ())) for each in (before, after, has))
        assert all(there[line] for line in new - old)
        assert set(map(name_of, old - new)) & set(map(name_of, there)) <= set(map(name_of, new))
    old, new, there = map(versions, (history.before, history.after, tree))
    assert all(there[name] >= new[name] for name in new if new[name] > old[name])


def missing_agrees_with_where(history, row):
    changes = history.bot.missing(history.tip, history.fix, upstreams=True)["changes"]
    listed = [change["state"] for change in changes if change["upstream_pr"] == 5]
    if is_proved(row):
        assert listed == []
    elif not differing(history.before, history.after).isdisjoint(differing(history.after, history.last)):
        assert listed == [row["state"]]


def pick_agrees_with_where(history, row):
    [picked] = history.bot.pick_to([5], [history.tip])["branches"]
    assert bool(picked["already_there"]) == is_proved(row)


def the_audit_agrees_with_where(history):
    target = history.upstream.tip()
    for commit in history.bot.plan_rebase(target, history.tip).data["commits"]:
        if commit["basis"] == "released":
            assert is_proved(history.bot.where(5, [target])["branches"][0])
        elif commit["basis"] == "same-content":
            assert history.oracle.cherry_pick(commit["sha"], target) == (history.target, [])
        elif commit["basis"] in ("twin", "passed"):
            assert is_proved(history.bot.where(commit["sha"], [target])["branches"][0])


def the_review_of_a_rebase_shows_every_difference(history):
    """The fork's commits up to the pick are squashed onto upstream's tip, perhaps with a slip."""
    fork, target = history.fork, history.upstream.tip()
    root = fork.git("merge-base", history.parent, target)
    net = fork.stack(root, step("Net", history.start, history.base))
    merged, conflicts = history.oracle.cherry_pick(net, target)
    result = resolved(merged, history.random.choice((r"\1", r"\2")))
    result = history.random.choice((result, history.target, history.edit.remove(result), history.edit.vary(result)))
    replayed = fork.stack(target, step("UPSTREAM: <carry>: All of ours", history.target, result))
    head = fork.merge_commit(replayed, history.parent, "Join", f"{replayed}^{{tree}}")
    review = history.bot.check(history.parent, head).data["rebase"]
    shown = {each["path"] for each in (*review["lost_differences"], *review["new_differences"])}
    if "upstream" not in {carry["fate"] for carry in review["carries"]}:
        assert differing(result, merged) | set(conflicts) <= shown | set(review["still_removed"])
    if not review["loses"]:
        own = lines(history.base) - lines(history.start)
        assert all(lines(result)[line] for line in own if line.startswith("    step") and line.endswith("(item)"))
        old, ours, now = map(versions, (history.start, history.base, result))
        assert all(now[name] >= ours[name] for name in ours if ours[name] > old[name])
    if result == merged and not conflicts:
        had, has = versions(history.base), versions(result)
        assert review["loses"] == any(has[name] < had[name] for name in had)
        assert shown <= {MANIFEST}
