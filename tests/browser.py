"""The machine's own Chromium, and a made-up fork for it to look at."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.repos import module
from tests.world import CARRY, eventually

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DESKTOP, PHONE = {"width": 1100, "height": 720}, {"width": 360, "height": 720}

_RETRY = """import time


def retry(call, attempts=5):
    delay = 1
    for _ in range(attempts - 1):
        try:
            return call()
        except TimeoutError:
            time.sleep(delay)
            delay = min(delay * 2, 60)
    return call()
"""


@contextmanager
def chromium():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()


def serve_a_fork(world, env=None, login="newcomer"):
    """The server, and its pull request with an adapted pick and an accepted carry."""
    world.fork.land(("UPSTREAM: <carry>: Name the approvers", {"OWNERS": "approvers: [maintainer]\n"}))
    world.configure(features=["approve", "ci"])
    world.upstream_pull(4182, ("Back off between retries", {"pkg/retry.py": _RETRY}))
    pick = ("UPSTREAM: 4182: Back off between retries", {"pkg/retry.py": _RETRY.replace("60", "300")})
    adapted = world.open(pick, CARRY, title="Back off between retries, and brand the console")
    world.open(("UPSTREAM: <drop>: Pin the image", module("image")), title="Pin the image", user=login)
    failing = world.open(("Tidy the logs", module("logs")), title="WIP: Tidy the logs")
    failing.run("unit", "failure")
    server = world.serve(env=env)
    eventually(lambda: all(pull.status() for pull in world.fork.pulls))
    world.settle()
    adapted.comment("maintainer", "/approve")
    world.settle()
    return server, adapted
