from pathlib import Path

import pytest

from bot.base.errors import BotError
from bot.cli.dry_run import settings_for
from bot.messages.text import Markdown
from bot.project.config.environment import Settings, load_settings
from bot.project.config.file import load_config, parse_config

PLAIN = "repositories:\n  acme/widgets:\n    upstream: up/widgets\n    content: 'off'\n"


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", " \t\n").encode(),
        PLAIN.replace("'off'", "off").encode(),
        PLAIN.replace("acme/widgets", "ACME/Widgets").encode(),
        PLAIN.replace("acme/widgets", "https://github.com/acme/widgets/").encode(),
        PLAIN.replace("up/widgets", "git@github.com:up/widgets.git").encode(),
        f"---\n# Caf\xe9\nsweep_seconds:\n{PLAIN}    other_upstreams:\n---\n".encode("cp1252"),
    ],
)
def test_files_as_people_save_them(data):
    assert parse_config(data, "bot.yaml") == parse_config(PLAIN.encode(), "bot.yaml")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (PLAIN.replace("upstream", "upstraem"), "unknown key 'upstraem'; the nearest known key is 'upstream'"),
        (f"sweep_second: 5\n{PLAIN}", "'sweep_seconds'"),
        (f"sweep_seconds: soon\n{PLAIN}", "'soon'"),
        (PLAIN.replace("'off'", "lax"), "acme/widgets.content"),
        (PLAIN.replace("up/widgets", "widgets"), "'widgets' is not a repository"),
        (PLAIN.replace("up/widgets", "up/.."), "not a repository"),
        (PLAIN.replace("up/widgets", "acme/widgets"), "its own upstream"),
        (f"{PLAIN}  Acme/Widgets: up/other\n", "listed twice"),
        (f"{PLAIN}    content: strict\n", "line 5: the key 'content' appears twice"),
        ("repositories:\n\tacme/widgets: up/widgets\n", "line 2: a tab"),
        ("repositories:\n  acme/widgets:\n", "needs the key 'upstream'"),
        ("repositories: [acme/widgets]\n", "expected keys with values"),
        ("repositories: !!set [acme/widgets]\n", "not YAML"),
        ('repositories: "C:\\UFFFFFFFF"\n', "not YAML"),
        ("", "at least one repository"),
    ],
)
def test_mistakes_are_named(text, named):
    with pytest.raises(BotError) as caught:
        parse_config(text.encode(), "bot.yaml")
    assert str(caught.value).startswith("bot.yaml")
    assert named in str(caught.value)


def test_the_example_loads():
    assert load_config(Path(__file__).parents[3] / "config/example.yaml").repositories


@pytest.mark.parametrize(
    ("given", "server", "graphql"),
    [
        ({}, "https://github.com", "https://api.github.com/graphql"),
        ({"github_server_url": "https://git.example/"}, "https://git.example", "https://git.example/api/graphql"),
        ({"github_api_url": "https://git.example/api/v3"}, "https://git.example", "https://git.example/api/graphql"),
    ],
)
def test_one_address_implies_the_others(given, server, graphql):
    assert Settings(**given).server_url == server
    assert Settings(**given).graphql_url == graphql


def test_an_argument_wins_over_a_variable_and_an_empty_variable_is_unset(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "from-the-environment")
    monkeypatch.setenv("BACKPORT_BOT_LOG_LEVEL", "")
    assert Settings().secrets == ["from-the-environment"]
    assert Settings(github_token="given").secrets == ["given"]
    assert Settings().backport_bot_log_level == "info"


def test_a_bad_token_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "two words")
    with pytest.raises(BotError, match=r"^GITHUB_TOKEN: holds a space") as caught:
        load_settings()
    assert "two words" not in str(caught.value)


def test_a_pasted_link_does_not_take_the_token_elsewhere(monkeypatch):
    monkeypatch.setenv("PATH", "")
    settings = settings_for(Settings(github_token="secret"), "https://git.example")
    assert settings.server_url == "https://git.example"
    assert (settings.has_credentials) is False


def test_links_to_upstream_leave_no_back_reference():
    assert Markdown().pull("up/widgets", 7).endswith("(https://redirect.github.com/up/widgets/pull/7)")
