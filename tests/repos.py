"""Building real git histories quickly. A change is a message and the files that it writes."""

import hashlib
import itertools
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

GIT_ENV = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Dev",
    "GIT_AUTHOR_EMAIL": "dev@example.com",
    "GIT_COMMITTER_NAME": "Dev",
    "GIT_COMMITTER_EMAIL": "dev@example.com",
}
_serial = itertools.count()


@dataclass(frozen=True)
class Entry:
    """A file with another mode: 100755, 120000 for a symlink, 160000 for a submodule."""

    mode: str
    content: str


def git(folder, *args, stdin=None, check=True, env=None):
    done = subprocess.run(
        ["git", "-C", str(folder), *map(str, args)],
        input=stdin,
        env=os.environ | GIT_ENV | (env or {}),
        capture_output=True,
    )
    assert not check or done.returncode == 0, done.stderr.decode()
    return done.stdout.decode(errors="replace").strip()


def code(name, lines=12):
    """Text that shares no line with the text for any other name."""
    return "".join(f"{name}_{i} = {hashlib.sha256(f'{name} {i}'.encode()).hexdigest()[:12]!r}\n" for i in range(lines))


def module(name):
    return {f"pkg/{name}.py": code(name)}


def _data(content):
    raw = content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
    return b"data %d\n%s\n" % (len(raw), raw)


def _quoted(path):
    return b'"%s"' % b"".join(b"\\%03o" % byte for byte in path.encode(errors="surrogateescape"))


class Repository:
    def __init__(self, path: Path, source=None):
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        if source:
            git(path.parent, "clone", "--quiet", "--bare", "--template=", source.path, path)
        else:
            git(path.parent, "init", "--quiet", "--bare", "--template=", "--initial-branch=main", path)
        with (path / "config").open("a") as config:
            config.write("[uploadpack]\nallowAnySHA1InWant = true\nallowFilter = true\n[http]\nreceivepack = true\n")

    def git(self, *args, **options):
        return git(self.path, *args, **options)

    def tip(self, branch="main"):
        return self.git("rev-parse", "--quiet", "--verify", f"refs/heads/{branch}", check=False) or None

    def set_branch(self, branch, sha):
        self.git("update-ref", f"refs/heads/{branch}", sha)

    def stack(self, parent, *changes, email="dev@example.com", at=None):
        """Commit the changes on top of a commit, moving no branch. A file that is None is deleted."""
        if not changes:
            return parent
        ref = b"refs/scratch/%d" % next(_serial)
        who = b"Dev <%s> %d +0000\n" % (email.encode(), at or time.time())
        stream = []
        for position, (message, files) in enumerate(changes):
            stream += [b"commit %s\nmark :1\nauthor %scommitter %s" % (ref, who, who), _data(message)]
            stream += [b"from %s\n" % parent.encode()] if parent and not position else []
            for path, content in files.items():
                entry = content if isinstance(content, Entry) else Entry("100644", content)
                if content is None:
                    stream.append(b"D %s\n" % _quoted(path))
                elif entry.mode == "160000":
                    stream.append(b"M 160000 %s %s\n" % (entry.content.encode(), _quoted(path)))
                else:
                    stream += [b"M %s inline %s\n" % (entry.mode.encode(), _quoted(path)), _data(entry.content)]
        stream.append(b"\nget-mark :1\nreset %s\n\n" % ref)
        return self.git("fast-import", "--quiet", stdin=b"".join(stream))

    def land(self, *changes, branch="main", **options):
        head = self.stack(self.tip(branch), *changes, **options)
        self.set_branch(branch, head)
        return head

    def merge_commit(self, ours, theirs, message, tree=None):
        tree = tree or self.git("merge-tree", "--write-tree", ours, theirs)
        return self.git("commit-tree", tree, "-p", ours, "-p", theirs, "-m", message)

    def rebase(self, head, onto):
        """New commits with the same authors, dates and messages."""
        for sha in self.git("rev-list", "--reverse", "--no-merges", f"{onto}..{head}").split():
            ours = self.git("commit-tree", f"{onto}^{{tree}}", "-p", f"{sha}^", "-m", "ours")
            tree = self.git("merge-tree", "--write-tree", ours, sha)
            email, date, message = self.git("log", "-1", "--format=%ae%n%aI%n%B", sha).split("\n", 2)
            author = {"GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": date, "GIT_COMMITTER_NAME": "Rebaser"}
            onto = self.git("commit-tree", tree, "-p", onto, "-m", message, env=author)
        return onto


def go_mod(*lines, **versions):
    """Requires golang.org/x/NAME for each name."""
    required = "".join(f"\tgolang.org/x/{name} {version}\n" for name, version in versions.items())
    return {"go.mod": f"module widgets\n\ngo 1.21\n\nrequire (\n{required})\n" + "".join(f"{x}\n" for x in lines)}


def vendored(version, **files):
    """golang.org/x/net, with these further Go files."""
    listing = {"vendor/modules.txt": f"# golang.org/x/net {version}\n## explicit\ngolang.org/x/net\n"}
    texts = {"net": f"// {version}\npackage net\n"} | files
    return go_mod(net=version) | listing | {f"vendor/golang.org/x/net/{name}.go": text for name, text in texts.items()}
