from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.git.patches import read_patches
from bot.git.run import Git
from tests.repos import Repository

LOOKALIKES = [
    b"diff --git a/x b/x",
    b"@@ -1 +1 @@",
    b"--- a/x",
    b"++ b",
    b":100644 1",
    b"a" * 40,
    b"\\ No newline",
    b"",
    b"\r",
]
LINES = st.sampled_from(LOOKALIKES) | st.binary(max_size=6).map(
    lambda line: line.replace(b"\0", b"").replace(b"\n", b"")
)
PATHS = st.sampled_from(["x", "a b", 'q"\\', "t\tn\n", "\udcff", "é/ü", " b/x"])
TREES = st.dictionaries(PATHS, st.lists(LINES, max_size=6).map(b"\n".join), max_size=4)


def lines_of(content):
    return Counter(content.removesuffix(b"\n").split(b"\n") if content else [])


@settings(max_examples=60)
@given(old=TREES, new=TREES)
def test_the_hunks_of_any_diff_turn_the_old_lines_into_the_new(tmp_path_factory, old, new):
    repo = Repository(tmp_path_factory.mktemp("patches") / "repo.git")
    span = repo.land(("Old", old)), repo.land(("New", dict.fromkeys(old) | new))
    patch = read_patches(Git(repo.path), [span], lambda _: False)[span]
    assert patch.paths == {path for path in old | new if old.get(path) != new.get(path)}
    for file in patch.files:
        lines = lines_of(old.get(file.old_path, b""))
        for line in (line for hunk in file.hunks for line in hunk.lines):
            lines[line.text.encode(errors="surrogateescape")] += 1 if line.is_added else -1
        assert lines == lines_of(new.get(file.path, b""))
