import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.server.commands.parse import Call, parse_commands


@pytest.mark.parametrize(
    "body",
    [
        "/hold",
        "Thanks.\r\n/HOLD\r\n",
        "/hold!",
        "This breaks upgrades.\n   /hold",
        '<img src="a.png" />\n/hold',
        "<details>\n\nLog\n\n</details>\n/hold",
        "- a list\n/hold",
        "> quoted\n\n/hold",
        "<!-- note -->\n\n/hold",
        "```\ncode\n```\n/hold",
        "/hold\n---",
        "<details>\n\nLog\n\n</details>\n\n/hold",
    ],
)
def test_commands_that_count(body):
    assert parse_commands(body) == (Call("hold"),)


@pytest.mark.parametrize(
    "body",
    [
        "say /hold",
        "    /hold",
        "- a list\n  ```\n  /hold\n  ```",
        "> quoted\n  /hold",
        "/hold/on",
        "\\/hold",
        "&#47;hold",
        "> /hold",
        "> quoted\n/hold",
        "```\n/hold\n```",
        "~~~\n/hold",
        "`a\n/hold\nb`",
        "<!--\n/hold\n-->",
        "text <!--\n/hold\n-->",
        "<div><!--\n\n/hold\n\n-->",
        '<div title="a\n/hold\n">',
        "<!--\n/hold",
        "<pre>\n/hold\n</pre>",
        "<blockquote>\n\n/hold\n\n</blockquote>",
        "[a](b 'title\n/hold\n')",
        "![alt\n/hold\n](b)",
    ],
)
def test_commands_that_are_inert(body):
    assert parse_commands(body) == ()


def test_several_with_their_words():
    assert parse_commands("/test a  b\n/lgtm") == (Call("test", ("a", "b")), Call("lgtm"))


@given(st.lists(st.sampled_from(["/hold", "\n", "`", "> ", "<!--", "-->", " ", "- ", "x"]), max_size=15).map("".join))
def test_nothing_in_a_fence_is_a_command(text):
    assert parse_commands(f"~~~\n{text}\n~~~") == ()
