"""`make fuzz`: coverage-guided fuzzing of one parser, named by the first argument. The rest go to libFuzzer."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bot", "markdown_it", "yaml"]):
    from bot.base.errors import BotError
    from bot.git.patches import parse_patches
    from bot.messages.text import code
    from bot.project.conventions.prefix.grammar import parse_subject
    from bot.project.conventions.prefix.repair import read_subject
    from bot.project.upstream.mentions import mentions
    from bot.server.commands.parse import parse_commands
    from bot.threads.description import read_note
    from bot.threads.owners.files import parse_aliases, parse_owners


def subject(data):
    text = data.decode(errors="replace").partition("\n")[0]
    reading = read_subject(text, ["DOWNSTREAM: <carry>:"], "up/stream")
    assert not reading.claim or parse_subject(str(reading.claim), ["DOWNSTREAM: <carry>:"])
    assert len(code(text).splitlines()) == 1
    list(mentions(text))


def commands(data):
    text = data.decode(errors="replace")
    assert all(f"/{call.name}" in text.lower() for call in parse_commands(text))
    fence = "~" * (len(text) + 3)
    assert not parse_commands(f"{fence}\n{text}\n{fence}")
    read_note(text)


def owners(data):
    file = parse_owners("OWNERS", data, {})
    assert not (file.names("approvers", "a/b.go") and file.broken)
    try:
        parse_aliases("OWNERS_ALIASES", data)
    except BotError as error:
        assert "OWNERS_ALIASES" in str(error)


def diff(data):
    """The input comes from git, so it is framed as git would; the lines inside are anything."""
    content = [b"+" + line + b"\n" for line in data.split(b"\n")]
    name = b'"%s"' % b"".join(b"\\%03o" % byte for byte in data[:20])
    start = [b"a" * 40 + b"\n", b":000000 100644 %s %s A\t%s\n" % (b"0" * 40, b"1" * 40, name), b"\n"]
    frame = [*start, b"diff --git %s\n" % name, b"--- /dev/null\n", b"+++ b\n", b"@@ -0,0 +1 @@\n"]
    for patch in parse_patches([*frame, *content] * 2, lambda _: False):
        [file] = patch.files
        assert file.path.encode(errors="surrogateescape") == data[:20]
        assert [hunk.lines for hunk in file.hunks] == [[line[:-1] for line in content]]


SEEDS = {
    subject: ['Revert "AB-1: UPSTREAM: a/b#12 Fix" (#3)', "upstream <carry> x", "UPSTREAM: 20902a88733 x"],
    commands: ["/hold x\n> /lgtm\n\n<!--\n/a\n-->\n<pre>\n/b</pre>\n```release-note\nNONE\n```"],
    owners: ["options: {no_parent_owners: true}\nfilters:\n  '.*': &a {approvers: ['@x']}\n  b: *a\naliases: {t: [y]}"],
    diff: ["@@ -1 +1 @@\ndiff --git a b\n:100644\n\\ No newline"],
}

if __name__ == "__main__":
    target = {function.__name__: function for function in SEEDS}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as corpus:
        for position, seed in enumerate(SEEDS[target]):
            Path(corpus, str(position)).write_text(seed)
        flags = [f"-artifact_prefix={tempfile.gettempdir()}/", "-timeout=5", "-verbosity=0", "-print_final_stats=1"]
        atheris.Setup([sys.argv[0], corpus, *flags, *sys.argv[2:]], target)
        atheris.Fuzz()
