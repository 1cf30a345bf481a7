"""Made-up OSV records, and an upstream with releases for them to be about."""

import json
import shutil

MODULE = "github.com/upstream/widgets"


def record(number, *links, introduced="0", fixed="1.1.0", kind="FIX", **more):
    ranges = [{"type": "SEMVER", "events": [{"introduced": introduced}, {"fixed": fixed}]}]
    return {
        "id": f"GO-2030-{number:04}",
        "modified": "2030-01-01T00:00:00Z",
        "aliases": [f"CVE-2030-{number:04}"],
        "summary": f"Flaw {number}",
        "affected": [{"package": {"name": MODULE, "ecosystem": "Go"}, "ranges": ranges}],
        "references": [{"type": kind, "url": f"https://{MODULE}/{link}"} for link in links],
        **more,
    }


def entry(events, name=MODULE, ecosystem="Go", **more):
    """`events` are written as in `introduced=0 fixed=1.2.0`."""
    ranges = [{"type": "ECOSYSTEM", "events": [dict([event.split("=")]) for event in events.split()]}]
    return {"package": {"name": name, "ecosystem": ecosystem}, "ranges": ranges, **more}


class Upstream:
    def __init__(self, world):
        self._world, self.folder = world, world.folder / "osv"
        world.upstream.land(("Make it a module", {"go.mod": f"module {MODULE}\n"}))

    def release(self, tag, *branches):
        """The fork gets these branches at it."""
        upstream, fork = self._world.upstream, self._world.fork
        upstream.git("tag", tag, upstream.tip())
        fork.git("fetch", "--quiet", upstream.path, "main")
        for branch in branches:
            fork.set_branch(branch, upstream.tip())

    def work(self, tag, *branches, files=None):
        """A release with one commit of its own."""
        self._world.upstream.land((f"Work before {tag}", files or {"work.txt": f"{tag}\n"}))
        self.release(tag, *branches)

    def publish(self, *records):
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()
        for each in records:
            (self.folder / f"{each['id']}.json").write_text(json.dumps(each))
        return str(self.folder)

    def options(self, *records, **policy):
        config = self._world.folder / "policy.yaml"
        config.write_text(json.dumps({"advisories": {"source": self.publish(*records), **policy}}))
        return "--config", config
