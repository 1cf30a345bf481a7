"""Random histories of a small project, with repeated code, a manifest, renames, conflicts and reverts.

A tree is a dict of paths and texts. A line keeps its name, such as `step7`, when an edit changes its arguments.
"""

import itertools
import re

from tests.repos import git

MANIFEST = "requirements.txt"
TEST = "tests/test_fix.py"
# All of these are code, whatever their names suggest.
PLACES = (
    *("pkg/{}.py", "{}.py", "app/docs/{}.py", "app/tests/{}.py", "pkg/testing/{}.py", "changes/{}.py"),
    *("api/{}_pb2.py", "api/zz_generated_{}.py", "vendor/example.com/lib/{}.py", "third_party/{}.py"),
)
REPEATED = ("    check(user)\n", "    log(item)\n", "    return None\n")


def is_code(path):
    return path not in (MANIFEST, TEST)


def functions(tree):
    """The lines of each function, wherever its file is."""
    texts = (text for path, text in tree.items() if is_code(path))
    parts = (part.splitlines(keepends=True) for text in texts for part in re.split(r"(?m)^(?=def )", text) if part)
    return {name_of(head): body for head, *body in parts}


def name_of(line):
    return line.partition("(")[0].split()[-1] if line.strip() else ""


def versions(tree):
    return {name: int(minor) for name, minor in re.findall(r"(?m)^(\w+)==1\.(\d+)$", tree[MANIFEST])}


class Editor:
    """Each edit takes a tree and returns another."""

    def __init__(self, random):
        self.random, self._serial = random, itertools.count()

    def start(self):
        files = {self._path(name): "".join(self._function() for _ in range(3)) for name in ("api", "store")}
        return files | {MANIFEST: "codec==1.5\ntls==1.5\n"}

    def drift(self, tree):
        edits = (self.insert, self.remove, self.vary, self.vary, self.copy, self.rename, self.bump, self.lower)
        return self.random.choice(edits)(tree)

    def fix(self, tree):
        for _ in range(self.random.randint(1, 3)):
            tree = self.random.choice((self.insert, self.guard, self.remove, self.replace, self.bump))(tree)
        return tree | ({TEST: self._step()} if self.random.random() < 0.5 else {})

    def insert(self, tree):
        return self._at_a_line(tree, lambda line: line + self._step())

    def guard(self, tree):
        return self._at_a_line(tree, lambda line: self.random.choice(REPEATED) + line)

    def remove(self, tree):
        return self._at_a_line(tree, lambda line: "")

    def replace(self, tree):
        return self._at_a_line(tree, lambda line: self._step())

    def vary(self, tree):
        return self._at_a_line(tree, lambda line: line.replace(")", f", more{next(self._serial)})"))

    def copy(self, tree):
        """A new function with the lines that are everywhere."""
        path = self._source(tree)
        return tree | {path: f"{tree[path]}def copy{next(self._serial)}(user, item):\n{''.join(REPEATED)}\n"}

    def rename(self, tree):
        old, new = self._source(tree), self._path(f"moved{next(self._serial)}")
        return {new if path == old else path: text for path, text in tree.items()}

    def bump(self, tree, by=(1, 2)):
        pins = versions(tree)
        pins[self.random.choice(sorted(pins))] += self.random.choice(by)
        return tree | {MANIFEST: "".join(f"{name}==1.{max(minor, 0)}\n" for name, minor in pins.items())}

    def lower(self, tree):
        return self.bump(tree, (-1,))

    def _path(self, name):
        return self.random.choice(PLACES).format(name)

    def _function(self):
        lines = [self._step() for _ in range(4)] + self.random.sample(REPEATED, 2)
        self.random.shuffle(lines)
        return f"def work{next(self._serial)}(user, item):\n{''.join(lines)}\n"

    def _step(self):
        return f"    step{next(self._serial)}(item)\n"

    def _source(self, tree):
        return self.random.choice(sorted(filter(is_code, tree)))

    def _at_a_line(self, tree, edit):
        """Most edits fall into the first function of a file, so that they often meet."""
        path = self._source(tree)
        lines = tree[path].splitlines(keepends=True)
        places = [place for place, line in enumerate(lines) if line.startswith("    ")]
        place = self.random.choice(places[: self.random.choice((5, 5, None))])
        return tree | {path: "".join([*lines[:place], edit(lines[place]), *lines[place + 1 :]])}


class Oracle:
    """git itself, in a work tree of the fork."""

    def __init__(self, fork, folder):
        self._work = folder
        fork.git("worktree", "add", "--quiet", "--detach", folder)

    def cherry_pick(self, change, onto):
        """The files that it leaves, and the paths that conflict."""
        git(self._work, "reset", "--quiet", "--hard", onto)
        git(self._work, "cherry-pick", "--no-commit", change, check=False)
        conflicts = git(self._work, "diff", "--name-only", "--diff-filter=U").split()
        paths = git(self._work, "ls-files").split()
        return {path: (self._work / path).read_text() for path in paths if (self._work / path).exists()}, conflicts


def resolved(tree, kept):
    """`kept` is `\\1` for our side of each conflict, `\\2` for theirs, or both."""
    conflict = re.compile(r"(?ms)^<{7} .*?\n(.*?)^={7}\n(.*?)^>{7} .*?\n")
    return {path: conflict.sub(kept, text) for path, text in tree.items()}


def step(message, before, after):
    """What `Repository.land` takes."""
    return message, dict.fromkeys(before) | after
