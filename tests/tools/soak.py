"""`make soak`: random events, kills and failing requests on loopback. Every pull request must end right."""

import random
import sys
import time
from collections import Counter
from dataclasses import dataclass

from bot.base.names import HOLD, READY_STATUS, UNVALIDATED, VALIDATED
from tests.fake.server import Fault
from tests.repos import module
from tests.world import new_world

PULLS, FAILING_SHARE, EVENTS_PER_KILL = 25, 0.1, 100
BRANCHES, BACKPORT_SHARE, EVENTS_PER_FIX = ("release-1", "release-2", "release-3"), 0.1, 100
FOLLOWED, RELEASE_SHARE = "product", 0.04
MOST_IDLE_SECONDS = 600


@dataclass
class Expected:
    pull: object
    state: str
    held: bool = False
    # Runs that failed and were asked for once more. Each must be rerun exactly once.
    retested: object = None


def content(world, dice, picks):
    serial = dice.getrandbits(48)
    state, subject = dice.choice([("success", None), ("pending", "UPSTREAM: <carry>: Ours"), ("failure", "Ours")])
    changes = [*dice.sample(picks, 2), *([(subject, module(f"m{serial}"))] if subject else [])]
    return state, world.branch(*changes, email=f"dev{serial}@example.com")


def act(world, dice, picks, expected, reruns):
    pull, kind = expected.pull, dice.choice(["push", "push", "hold", "label", "recheck", "retest"])
    if kind == "push" and not (expected.retested and not expected.retested.reruns):
        expected.state, head = content(world, dice, picks)
        expected.retested = None
        pull.push(head)
    elif kind == "hold":
        expected.held = not expected.held
        pull.comment("maintainer", "/hold" if expected.held else "/unhold")
    elif kind == "label":
        pull.label("passerby", dice.choice([VALIDATED, UNVALIDATED, "lgtm"]))
    elif kind == "retest" and not expected.retested:
        expected.retested = pull.run(f"unit{len(reruns)}", "failure")
        pull.comment("maintainer", f"/test unit{len(reruns)}")
        reruns.append(expected.retested)
    else:
        pull.comment("contributor", "/validate-backports")


class Fixes:
    """Merged fixes, whose backports are asked for again and again: by label, by command, and from another thread."""

    def __init__(self, world, count):
        self._fork, self.asked = world.fork, set()
        for branch in BRANCHES:
            world.fork.set_branch(branch, world.fork.tip())
        self._merged = {
            number: world.open(world.pick(number), title=f"Fix {number}").merge() for number in range(101, 101 + count)
        }
        self._issue = world.fork.open_issue()

    def ask(self, dice):
        (number, pull), branch = dice.choice(list(self._merged.items())), dice.choice(BRANCHES)
        label, way = f"backport {branch}", dice.choice(["label", "cherry-pick", "pick"])
        if way == "label":
            pull.unlabel("maintainer", label)
            pull.label("maintainer", label)
        elif way == "cherry-pick":
            pull.comment("maintainer", f"/cherry-pick {branch}")
        else:
            self._issue.comment("maintainer", f"/pick {number} {branch}")
        self.asked.add((number, branch))

    def faults(self):
        made = Counter(
            (int(pull.title.split()[-1]), pull.base)
            for pull in self._fork.pulls
            if pull.head_ref and pull.base != FOLLOWED
        )
        wrong = {key: made[key] for key in {*made, *self.asked} if made[key] != (key in self.asked)}
        tables = {pull.number: len(pull.said("### Backports")) for pull in (self._issue, *self._merged.values())}
        return [
            *(f"{number} has {count} backports to {branch}" for (number, branch), count in wrong.items()),
            *(f"#{number} has {count} tables" for number, count in tables.items() if count > 1),
        ]


class Releases:
    """Upstream releases, and now and then a person pushes to the rebase, or merges it."""

    def __init__(self, world):
        self._world, self.count, self.persons_commits, self._doubled = world, 0, {}, False
        world.fork.set_branch(FOLLOWED, world.fork.tip())

    @property
    def pulls(self):
        return [pull for pull in self._world.fork.pulls if pull.base == FOLLOWED]

    def _open(self):
        return [pull for pull in self.pulls if pull.state == "open"]

    def act(self, dice):
        world, kind = self._world, dice.choice(["release", "release", "carry", "push", "merge"])
        self._doubled |= len(self._open()) > 1
        pull = next(iter(self._open()), None)
        if kind == "carry":
            world.fork.land(("UPSTREAM: <carry>: More", module(f"c{dice.getrandbits(48)}")), branch=FOLLOWED)
        elif kind == "push" and pull:
            tip = world.fork.tip(pull.head_ref)
            mine = world.fork.stack(tip, ("UPSTREAM: <carry>: Mend", module(f"p{dice.getrandbits(48)}")))
            world.fork.git("update-ref", f"refs/heads/{pull.head_ref}", mine, tip, check=False)
            if world.fork.tip(pull.head_ref) == mine:  # unless the bot's push came first
                world.fork.follow_branches("member")
                self.persons_commits[mine] = pull
        elif kind == "merge" and pull:
            pull.merge()
        else:
            self.count += 1
            world.upstream.land((f"Release {self.count}", module(f"r{self.count}")))
            world.upstream.git("tag", f"v1.{self.count}.0", "main")

    def faults(self):
        def has(tip, sha):
            return sha in self._world.fork.git("rev-list", tip).split()

        found = [f"#{pull.number} lost {sha}" for sha, pull in self.persons_commits.items() if not has(pull.head, sha)]
        found += ["two rebases were open at once"] if self._doubled or len(self._open()) > 1 else []
        tips = [self._world.fork.tip(FOLLOWED), *(pull.head for pull in self._open())]
        is_taken_over = any(pull.state == "open" for pull in self.persons_commits.values())
        latest = self.count and self._world.upstream.git("rev-parse", f"v1.{self.count}.0")
        if latest and not is_taken_over and not any(has(tip, latest) for tip in tips):
            found.append(f"v1.{self.count}.0 has no rebase")
        return found


def faults(expected, reruns):
    found = [f"{run.name} was rerun {len(run.reruns)} times" for run in reruns if len(run.reruns) != 1]
    for each in expected:
        pull = each.pull
        labels = {VALIDATED if each.state == "success" else UNVALIDATED} | ({HOLD} if each.held else set())
        if (pull.status(), pull.status(READY_STATUS), pull.labels) != (each.state, "pending", labels):
            found.append(f"#{pull.number} has {pull.status()} and {pull.labels}, not {each.state} and {labels}")
        if not pull.said("automatically validated") or not pull.said("[APPROVALNOTIFIER]"):
            found.append(f"#{pull.number} lacks a comment")
        if waiting := sum(not comment.reactions for comment in pull.comments if comment.body.startswith("/")):
            found.append(f"#{pull.number} has {waiting} commands that were never acknowledged")
    return found


def settles(find_faults):
    """Events come faster than the bot can answer, so it may take as long as it needs while its backlog changes."""
    seen, news_at = set(), time.monotonic()
    while found := set(find_faults()):
        if not found <= seen:
            seen, news_at = seen | found, time.monotonic()
        if time.monotonic() - news_at > MOST_IDLE_SECONDS:
            return False
        time.sleep(2)
    return True


def soak(world, events, seed):
    hub, dice, chaos = world.hub, random.Random(seed), random.Random(seed + 1)
    world.fork.land(("UPSTREAM: <carry>: Owners", {"OWNERS": "approvers: [lead]\n"}))
    asking = {"labels": "backport {branch}"}
    features, follow = ["approve", "ci", "cherry-pick", "follow"], {"branches": {FOLLOWED: {"tags": "v*"}}}
    world.configure({"sweep_seconds": 10}, features=features, cherry_pick=asking, follow=follow)
    releases = Releases(world)
    picks, doubled = [world.pick(number) for number in range(1, 9)], []
    fixes = Fixes(world, min(1 + events // EVENTS_PER_FIX, 12))

    def fail_sometimes(call):
        """Also watches for a second comment, which the bot would otherwise delete before the end."""
        for each in expected:
            purposes = Counter(c.body.rpartition("backport-bot:v1 ")[2].split()[0] for c in each.pull.bot_comments)
            doubled.extend(f"#{each.pull.number} had two of {name}" for name, n in purposes.items() if n > 1)
        return Fault("", 502, 1, chaos.random() < 0.5, {}) if chaos.random() < FAILING_SHARE else None

    expected, reruns, kills = [], [], 0
    world.serve()
    hub.chaos = fail_sometimes
    for _ in range(PULLS):
        state, head = content(world, dice, picks)
        expected.append(Expected(world.fork.open_pull(head, user="maintainer"), state))
    for _ in range(events - PULLS):
        with hub.lock:
            if dice.random() < RELEASE_SHARE:
                releases.act(dice)
            elif dice.random() < BACKPORT_SHARE:
                fixes.ask(dice)
            else:
                act(world, dice, picks, dice.choice(expected), reruns)
        for run in reruns:
            if run.reruns and not run.conclusion:
                run.finish("failure")  # so that a repeated rerun would be accepted, and counted
        time.sleep(0.1)
        if dice.random() < 1 / EVENTS_PER_KILL:
            kills += 1
            world.servers[-1].kill()
            act(world, dice, picks, dice.choice(expected), reruns)  # its delivery is lost
            fixes.ask(dice)
            world.serve()
    if not settles(lambda: [*faults(expected, reruns), *fixes.faults(), *releases.faults()]):
        print(world.servers[-1].log.read_text()[-3000:])
    hub.chaos = None
    time.sleep(25)  # two more sweeps, in which nothing may be done again
    failed = sum(call.status == 502 for call in hub.calls)
    print(f"{events} events, {kills} kills, {failed} of {len(hub.calls)} requests failed, {len(reruns)} reruns")
    print(f"{len(fixes.asked)} different backports were asked for")
    print(f"{releases.count} releases, {len(releases.pulls)} rebases, {len(releases.persons_commits)} pushes to those")
    return [*faults(expected, reruns), *fixes.faults(), *releases.faults(), *sorted(set(doubled)), *hub.crashes]


if __name__ == "__main__":
    events, seed = (*map(int, sys.argv[1:]), *(1000, 1)[len(sys.argv) - 1 :])
    with new_world() as world:
        problems = soak(world, events, seed)
    print("\n".join(problems) or "Every pull request ended right, and nothing was doubled.")
    sys.exit(bool(problems))
