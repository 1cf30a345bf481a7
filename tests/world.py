"""An upstream and its fork on the fake GitHub, and three ways to run the bot against them."""

import base64
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bot.github.auth import GitHub
from bot.project.config.environment import Settings
from bot.project.config.file import load_config
from bot.server.jobs.job import Job
from bot.server.jobs.perform import perform
from bot.server.jobs.store import Store
from bot.server.jobs.tables import sqlite_url
from bot.server.visit.runtime import Runtime
from tests.fake import FakeGitHub
from tests.repos import GIT_ENV, code, git, module

CARRY = ("UPSTREAM: <carry>: Brand the console", module("brand"))
PASSWORD = {"BACKPORT_BOT_PAGES_PASSWORD": "sesame"}
SIGNED_IN = {"Authorization": f"Basic {base64.b64encode(b'me:sesame').decode()}"}
FOREIGN_VARIABLES = ("GITHUB_", "GH_", "BACKPORT_BOT_", "PULL_BASE_SHA")


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := holds()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return value


@contextmanager
def new_world():
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder, "github")) as hub:
        world = World(hub, Path(folder))
        try:
            yield world
        finally:
            world.close()


class World:
    def __init__(self, hub, folder):
        self.hub, self.folder = hub, folder
        self.upstream = hub.create("upstream/widgets")
        self.upstream.land(("Start", {"README.md": "# Widgets\n", "pkg/core.py": code("core", 60)}))
        self.fork = hub.create("acme/widgets", self.upstream, hooks=True)
        self.config = folder / "bot.yaml"
        self.credentials = hub.env
        self.servers = []
        # Set to a runtime for jobs that share their memory, as a server's do.
        self.lasting = None
        self.store = Store(sqlite_url(folder / "direct.sqlite"))
        self.store.prepare()
        self.configure()

    def close(self):
        for server in self.servers:
            server.kill()
        self.store.close()

    def configure(self, top=None, **policy):
        repositories = {"acme/widgets": {"upstream": "upstream/widgets", **policy}}
        draft = self.config.with_suffix(".new")
        draft.write_text(json.dumps({"writes_per_minute": 100_000, "repositories": repositories} | (top or {})))
        draft.replace(self.config)

    # Histories

    def upstream_pull(self, number, *changes, merge="merge", base="main", **options):
        head = self.upstream.stack(self.upstream.tip(base), *changes, email="author@example.com")
        title = changes[0][0].partition("\n")[0]
        pull = self.upstream.open_pull(head, number, "author", title, base=base, **options)
        return pull.merge(merge) if merge else pull

    def pick(self, number, merge="merge"):
        """Make a pull request upstream, and return a faithful pick of it."""
        self.upstream_pull(number, (f"Add part {number}", module(f"part{number}")), merge=merge)
        return f"UPSTREAM: {number}: Add part {number}", module(f"part{number}")

    def branch(self, *changes, base="main", **options):
        return self.fork.stack(self.fork.tip(base), *changes, **options)

    def open(self, *changes, base="main", **options):
        return self.fork.open_pull(self.branch(*changes, base=base), base=base, **options)

    def clone(self, *changes, base="main", name="clone"):
        """A contributor's clone, on a branch `work` that holds the changes and has been pushed."""
        self.fork.set_branch("work", self.branch(*changes, base=base))
        git(self.folder, "clone", "--quiet", "--template=", "--branch=work", self.fork.path, name)
        return self.folder / name

    # The bot in this process, one job at a time

    def runtime(self, dry_run=False):
        unset = dict.fromkeys(("github_token", "github_app_id", "github_app_private_key_file"))
        given = {name.lower(): value for name, value in self.credentials.items()}
        settings = Settings(**unset | given, backport_bot_cache_dir=self.folder / "cache")
        return Runtime(GitHub(settings), lambda: load_config(self.config), dry_run, clock=self.hub.now)

    def do(self, job):
        """Run a job and its follow-ups. Afterwards it is a later second on GitHub."""
        result = perform(self.lasting or self.runtime(), self.store, job)
        for follow_up in result.follow_ups:
            done = self.do(follow_up)
            if follow_up.kind == "backports":
                result = replace(result, unfinished=result.unfinished or done.unfinished)
        self.hub.tick()
        return result

    def visit(self, thread):
        return self.do(Job(kind="thread", repository=thread.repo.name, number=thread.number))

    def visited(self, *changes, **options):
        pull = self.open(*changes, **options)
        self.visit(pull)
        return pull

    def say(self, thread, user, body):
        comment = thread.comment(user, body)
        self.visit(thread)
        return comment

    def sweep(self):
        """The numbers that the sweep chose to visit."""
        return [job.number for job in self.do(Job(kind="sweep", repository="acme/widgets")).follow_ups]

    # The bot as a user starts it

    def environment(self, extra=None):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_VARIABLES)}
        folders = {"XDG_CACHE_HOME": str(self.folder / "xdg"), "XDG_DATA_HOME": str(self.folder / "xdg")}
        return inherited | GIT_ENV | folders | {"GH_CONFIG_DIR": str(self.folder)} | self.credentials | (extra or {})

    def run(self, *args, cwd=None, env=None, stdin=""):
        command = [sys.executable, "-m", "bot", *map(str, args)]
        options = {"cwd": cwd or self.folder, "env": self.environment(env), "input": stdin}
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def serve(self, *flags, data="data", env=None):
        server = Server(self, ["--config", self.config, "--data-dir", self.folder / data, *flags], env)
        self.servers.append(server)
        server.wait_until_healthy()
        self.hub.hook_port = server.port
        return server

    def settle(self):
        """Wait until the newest server has done all its work."""
        self.hub.flush()
        eventually(lambda: "backport_bot_queue_depth 0.0" in self.servers[-1].get("/metrics")[1])
        self.hub.tick()


class Server:
    def __init__(self, world, flags, env):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.log = world.folder / f"serve-{self.port}.log"
        command = [sys.executable, "-m", "bot", "serve", "--port", str(self.port), *map(str, flags)]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                command, env=world.environment(env), cwd=world.folder, stdout=log, stderr=log, start_new_session=True
            )

    def wait_until_healthy(self):
        eventually(lambda: self.process.poll() is not None or self.get("/healthz")[0] == 200)
        assert self.process.poll() is None, self.log.read_text()

    def get(self, path, headers=None):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", headers=headers or {})
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=40) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError:
            return 0, ""

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class ListQueue(list):
    def put(self, job, delay=0):
        self.append((job, delay))

    def has_successor(self, job, even_if_delayed=False):
        return False

    def depth(self):
        return len(self)
