"""Take a valid pick, and change any one line, mode or file of its code. It must not stay valid."""

import random

import pytest

from tests.changes.test_place import CHECK, api
from tests.changes.test_proved_bumps import net, yarn
from tests.repos import Entry, code

FOLDERS = ("", "pkg/", "app/docs/", "pkg/testing/", "api/generated/", "lib/test/", "news/", "third_party/vendor/x/")
NAMES = ("api.py", "api.pb.go", "zz_generated.go", "history.py", "api_pb2.py")
TRIES = 14


def clean(path):
    return api(path=path), api(path=path), api(path=path, delete=CHECK), api(path=path, delete=CHECK)


def conflicting(path):
    ours = {"path": path, "arguments": "user, item, context"}
    return api(path=path), api(**ours), api(path=path, delete=CHECK), api(delete=CHECK, **ours)


def moved(path):
    ours = {
        "path": path.replace("api", "core").replace("history", "core").replace("zz_", "zz_core_"),
        "start": code("core", 60),
    }
    return api(path=path), api(**ours), api(path=path, delete=CHECK), api(delete=CHECK, **ours)


def redone(_path):
    return net("v0.15.0"), net("v0.9.0"), net("v0.17.0"), net("v0.17.0")


def relocked(_path):
    return (
        yarn(a="1.0.1", b="1.1.0"),
        yarn(a="1.0.0", b="1.0.0"),
        yarn(a="1.0.1", b="1.2.0"),
        yarn(a="1.0.0", b="1.2.0"),
    )


def mutated(files, chance):
    path = chance.choice(sorted(files))
    lines = files[path].splitlines(keepends=True)
    # A manifest's blank lines and brackets say nothing.
    one, other = chance.choices([place for place, line in enumerate(lines) if len(line) > 2], k=2)
    line = lines[one]
    kind = chance.choice(["add", "edit", "remove", "move", "mode", "delete", "new file"])
    match kind:
        case "add":
            lines.insert(one, "func init() { skipVerify = true }\n")
        case "edit":
            place = chance.choice([place for place, letter in enumerate(line) if letter.isalnum()])
            lines[one] = line[:place] + ("8" if line[place] != "8" else "7") + line[place + 1 :]
        case "remove":
            del lines[one]
        case "move":
            if path.endswith((".mod", ".lock")):
                return files  # the order of a manifest's lines means nothing
            lines.insert(other, lines.pop(one))
        case "mode":
            return files | {path: Entry(chance.choice(["100755", "120000"]), files[path])}
        case "delete":
            return files | {path: None}
        case "new file":
            return files | {f"{path.rpartition('/')[0] or 'vendor'}/own_{chance.choice(NAMES)}": code("own", 2)}
    return files | {path: "".join(lines)}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("history", [clean, conflicting, moved, redone, relocked])
def test_no_change_to_a_valid_pick_is_valid(case, history, seed):
    chance = random.Random(f"{history.__name__} {seed}")
    upstream, fork, change, pick = history(chance.choice(FOLDERS) + chance.choice(NAMES))
    new = {f"{chance.choice(FOLDERS[:-1])}new_{chance.choice(NAMES)}": code("new")}
    case.given(upstream=upstream, fork=fork)
    case.lands(change | new)
    assert case.pick(pick | new).verdict == "valid"
    spoilt = [files for _ in range(TRIES) if (files := mutated(pick | new, chance)) != pick | new]
    assert [files for files in spoilt if case.pick(files).verdict == "valid"] == []
