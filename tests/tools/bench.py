"""`make bench`: the real server against the fake GitHub. Prints figures; docs/figures.md has the results."""

import itertools
import json
import os
import statistics
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from bot.base.names import READY_STATUS, VALIDATED
from bot.server.features.registry import SWITCHES
from tests.advisories import Upstream, record
from tests.fake.server import post_hook
from tests.fake.state import Comment
from tests.repos import code, module
from tests.world import CARRY, eventually, new_world

LATENCY = 0.05
SIGN_OFF = "/approve\n/lgtm\n/release-note-none"
numbers = itertools.count(1)


def one_request_per_commit(world, pull, cited):
    """The baseline: read the commits, look each up in turn, then label and comment. It compares nothing."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    own = f"acme/widgets/pulls/{pull.number}"
    start = time.monotonic()
    for path in (own, own, *(f"upstream/widgets/pulls/{number}" for number in cited), own, own):
        opener.open(f"{world.hub.url}/api/v3/repos/{path}").read()
    return time.monotonic() - start


def time_to_verdict(world, size):
    hub, cited = world.hub, list(itertools.islice(numbers, size))
    head = world.branch(*(world.pick(number, "squash") for number in cited))
    world.settle()
    hub.latency, before, start = LATENCY, len(hub.api_calls), time.monotonic()
    pull = world.fork.open_pull(head)
    eventually(lambda: VALIDATED in pull.labels and pull.bot_comments and pull.status(), 300)
    seconds = time.monotonic() - start
    world.settle()
    requests = len(hub.api_calls) - before
    baseline = one_request_per_commit(world, pull, cited)
    hub.latency = 0
    return seconds, requests, baseline


def with_children(process):
    return [process.pid, *Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()]


def server_seconds(process):
    """The processor time of the server, its worker, and the git processes that have ended."""
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in with_children(process))
    return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(process):
    """Of the server and its worker. Pages that they share are counted once."""
    rollups = (Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines() for pid in with_children(process))
    return sum(int(line.split()[1]) for lines in rollups for line in lines if line.startswith("Pss:")) / 1024


def verdicts():
    with new_world() as world:
        server = world.serve()
        time_to_verdict(world, 1)
        for size, rounds in ((3, 3), (25, 3), (100, 3), (1000, 1)):
            seconds, requests, baseline = zip(*(time_to_verdict(world, size) for _ in range(rounds)), strict=True)
            print(
                f"{size} commits: {statistics.median(seconds):.2f} s, {max(requests)} API requests; "
                f"baseline {statistics.median(baseline):.2f} s, {size + 4} requests"
            )
        if sys.platform == "linux":
            print(f"server at rest afterwards: {resident_megabytes(server.process):.0f} MB")


def sweep_and_acknowledgements():
    with new_world() as world:
        hub = world.hub
        pulls = [world.open((CARRY[0], module(f"carry{i}"))) for i in range(500)]
        world.serve()
        eventually(lambda: all(pull.status() for pull in pulls), 600)
        world.settle()
        world.servers[-1].kill()
        before, server = len(hub.calls), world.serve()
        eventually(lambda: len(hub.calls) > before)
        world.settle()
        print(f"sweep of 500 unchanged pull requests: {len(hub.calls) - before} requests, git's included")
        hub.latency = LATENCY
        # From a process of its own, so that the fake's work does not count as waiting.
        with ProcessPoolExecutor(1, get_context("spawn")) as sender:
            waits = sender.submit(deliver_steadily, server.port, hub.secret, [pull.number for pull in pulls]).result()
        print(f"50 deliveries a second for 10 s: median {waits[250] * 1000:.0f} ms, p99 {waits[494] * 1000:.0f} ms")


def busy_fork():
    def cost(what, action):
        world.settle()
        hub.calls.clear()
        start = time.monotonic()
        action()
        world.settle()
        free = sum(call.status == 304 for call in hub.calls)
        print(
            f"{what}: {len(hub.charged_reads)} reads, {len(hub.writes)} writes, "
            f"{free} free requests, {time.monotonic() - start:.0f} s"
        )

    def merge():
        pulls[0].comment("maintainer", SIGN_OFF)
        eventually(lambda: "needs-rebase" in pulls[1].labels, 300)

    def push_with_checks(pull, sign_off):
        pull.push(world.branch(world.pick(next(numbers))))
        runs = [pull.run(f"job{n}") for n in range(40)]
        world.settle()
        if sign_off:
            pull.comment("maintainer", SIGN_OFF)
        for run in runs:
            run.finish("success")
            time.sleep(0.5)
        eventually(lambda: not sign_off or pull.state == "merged")

    def commands():
        with hub.lock:
            for body in ("/hold", "/unhold") * 5:
                pulls[3].comment("maintainer", body)
                hub.tick()

    with new_world() as world:
        hub = world.hub
        world.fork.land(("Owners", {"OWNERS": "approvers: [maintainer]\n"}))
        world.configure(features=[name for name in SWITCHES if name not in (None, "advisories")])
        pulls = [world.open((CARRY[0], {f"pkg/file{max(i, 1)}": f"{i}\n"})) for i in range(201)]
        pulls[0].run("unit", "success")
        pulls[3].comments = [Comment("passerby", "A remark", hub.now()) for _ in range(2000)]
        world.serve()
        eventually(lambda: all(pull.status(READY_STATUS) for pull in pulls), 900)
        cost("a push to the base of 200 open pull requests", lambda: world.fork.land(("Elsewhere", module("other"))))
        cost("signing off and merging one, which leaves 200 open and one of them in conflict", merge)
        cost("a push with 40 checks", lambda: push_with_checks(pulls[2], sign_off=False))
        cost("the same, signed off early and merged", lambda: push_with_checks(pulls[4], sign_off=True))
        cost("one command", lambda: pulls[5].comment("maintainer", "/hold"))
        cost("ten commands on 2,000 comments", commands)


def deliver_steadily(port, secret, pull_numbers):
    """Each wait counts from when the delivery was due, so a backlog is not hidden."""

    def deliver(position):
        payload = {"action": "reopened", "repository": {"full_name": "acme/widgets"}, "filler": "x" * 20_000}
        body = json.dumps(payload | {"pull_request": {"number": pull_numbers[position]}}).encode()
        time.sleep(max(0, start + position / 50 - time.monotonic()))
        assert post_hook(port, secret, "pull_request", body) == 202
        return time.monotonic() - start - position / 50

    start = time.monotonic() + 0.5
    with ThreadPoolExecutor(32) as pool:
        return sorted(pool.map(deliver, range(len(pull_numbers))))


def vendoring():
    with new_world() as world:
        files = {f"vendor/lib{i // 50}/f{i}.go": code(f"f{i}", 300) for i in range(5000)} | module("user")
        world.upstream_pull(1, ("Vendor", files))
        clone = world.clone(("UPSTREAM: 1: Vendor", files))
        command = [sys.executable, "-m", "bot", "check", "--upstream-dir", str(world.upstream.path)]
        # From a small process of its own, since a child's peak starts at its parent's size.
        probe = (
            "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL);"
            "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        )
        start = time.monotonic()
        peak = subprocess.check_output([sys.executable, "-c", probe, *command], cwd=clone, env=world.environment())
        print(f"check of 5,000 vendored files: {time.monotonic() - start:.1f} s, peak {int(peak) / 1024:.0f} MB")


def missing_changes():
    def processor_seconds(count):
        with new_world() as world:
            files = {f"pkg/part{n}.py": code(f"part{n}", 200) for n in range(50)}
            world.upstream.land(("Add the parts", files))
            world.fork.git("fetch", "--quiet", world.upstream.path, "+main:main")
            changes = []
            for n in range(count):
                path = f"pkg/part{n % 50}.py"
                lines = files[path].splitlines(keepends=True)
                lines[n // 50 * 9 + 3] = code(f"fix{n}", 2)
                files[path] = "".join(lines)
                changes.append((f"Change {n} (#{n + 1})", {path: files[path]}))
            world.upstream.land(*changes)
            words = ("missing", "origin/main", "--from-upstream", "main", "--upstream-dir", world.upstream.path)
            clone, before = world.clone(), os.times()
            assert f"lacks {count} changes" in world.run(*words, cwd=clone).stdout
            return sum(os.times()[2:4]) - sum(before[2:4])

    compare("missing, by changes", processor_seconds, 100, 1000)


def backlog_of_commands():
    def processor_seconds(count):
        pull = world.open(CARRY)
        world.settle()
        before = server_seconds(server.process)
        with world.hub.lock:  # the bot can read none of them until all are written
            for n in range(count):
                last = pull.comment("maintainer", "/hold cancel" if n % 2 else "/hold")
                world.hub.tick()
        eventually(lambda: last.reactions, 300)
        world.settle()
        return server_seconds(server.process) - before

    with new_world() as world:
        world.configure(features=["approve", "ci"])
        server = world.serve()
        compare("a backlog of commands", processor_seconds, 10, 100)


def matching_records():
    def processor_seconds(count):
        with new_world() as world:
            upstream = Upstream(world)
            upstream.release("v1.0.0", "main")
            upstream.work("v1.1.0")
            options = upstream.options(*(record(n) for n in range(count)))
            clone, before = world.clone(), os.times()
            done = world.run(
                "advisories", *options, "--upstream-dir", world.upstream.path, "--format", "json", cwd=clone
            )
            assert len(json.loads(done.stdout)["advisories"]) == count
            return sum(os.times()[2:4]) - sum(before[2:4])

    compare("advisories, by matching records", processor_seconds, 150, 1500)


def compare(what, processor_seconds, *counts):
    few, many = (statistics.median(processor_seconds(count) for _ in range(3)) for count in counts)
    print(
        f"{what}: {few:.2f} s of processor time for {counts[0]}, {many:.2f} s for {counts[1]}; {many / few:.1f} times"
    )


def start_up():
    def once():
        start = time.monotonic()
        subprocess.run([Path(sys.executable).with_name("backport-bot"), "--help"], check=True, capture_output=True)
        return time.monotonic() - start

    print(f"--help: {statistics.median(once() for _ in range(9)):.2f} s")


if __name__ == "__main__":
    for benchmark in (
        start_up,
        verdicts,
        vendoring,
        missing_changes,
        backlog_of_commands,
        matching_records,
        sweep_and_acknowledgements,
        busy_fork,
    ):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
