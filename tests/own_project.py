"""A project that is its own upstream, with the release branches `release-1` and `release-2`."""

import json

from click.testing import CliRunner

from bot.cli import main
from tests.repos import git, module

POLICY_FILE = ".github/backport-bot.yaml"


def change(name):
    return f"Add {name}", module(name)


def citing(picked, *shas):
    message, files = picked
    return "\n".join([f"{message}\n", *(f"(cherry picked from commit {sha})" for sha in shas)]), files


class Project:
    def __init__(self, world, monkeypatch):
        self.world, self.repo, self._monkeypatch = world, world.fork, monkeypatch
        for branch in ("release-1", "release-2"):
            self.repo.set_branch(branch, self.repo.tip())
        world.configure(upstream="acme/widgets", convention="trailer")

    def land(self, name, branch="main"):
        return self.repo.land(change(name), branch=branch)

    def merged(self, *changes, method="merge"):
        return self.repo.open_pull(self.world.branch(*changes), title=changes[0][0]).merge(method)

    def clone(self, *changes):
        return self.world.clone(*changes, base="release-1")

    def run(self, folder, *args):
        self._monkeypatch.chdir(folder)
        return CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)

    def check(self, folder, *args):
        return json.loads(self.run(folder, "check", "--format", "json", *args).stdout)["commits"]

    def judged(self, *changes, **policy):
        """Offline, as a maintainer would check them, and with no word of an upstream."""
        config = self.world.folder / "policy.yaml"
        config.write_text(json.dumps({"convention": "trailer", **policy}))
        return self.check(self.clone(*changes), "origin/release-1..", "--config", config)


def add_remote(clone, name, url, source):
    """A remote that goes by that URL, with the branches of a repository on disk."""
    git(clone, "config", f"remote.{name}.url", url)
    git(clone, "fetch", "--quiet", source.path, f"+refs/heads/*:refs/remotes/{name}/*")
