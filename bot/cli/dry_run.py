"""`check` on a pull request: the server's own path, without its last step."""

import logging
from dataclasses import replace
from functools import cache

from bot.base.errors import BotError, Refused
from bot.cli.findings import Findings
from bot.config.discovery import Choices, discover_policy
from bot.config.environment import Settings
from bot.config.policy import Config, Policy
from bot.github.auth import GitHub
from bot.github.cli_token import with_cli_token
from bot.github.client import Client
from bot.github.read import read_bare_pull
from bot.github.repository import read_content
from bot.visit.gather import Gatherer
from bot.visit.runtime import Runtime

log = logging.getLogger(__name__)


def settings_for(settings: Settings, linked_server: str | None) -> Settings:
    """Credentials go only to the server that they were set for, whatever link was pasted."""
    server = (linked_server or settings.server_url).lower().replace("://www.", "://")
    if server != settings.server_url.lower():
        if settings.github_server_url or settings.github_api_url:
            raise BotError(f"the link is to {server}, but GITHUB_SERVER_URL is {settings.server_url}")
        unset = dict.fromkeys(("github_token", "github_app_id", "backport_bot_upstream_token"))
        settings = settings.model_copy(update={"github_server_url": server, **unset})
    return with_cli_token(settings)


def dry_run(settings: Settings, repository: str, number: int, chosen: Choices) -> Findings:
    github = GitHub(settings)
    try:
        policy = _policy(github.client(repository), repository, number, chosen)
        config = chosen.config or Config()
        with Gatherer(Runtime(github, lambda: config, dry_run=True), repository, policy) as gatherer:
            thread = gatherer.thread(number)
            if not thread.is_pull:
                raise BotError(f"{repository}#{number} is an issue, not a pull request")
            facts, decision = gatherer.decision(gatherer.facts(thread, even_if_closed=True))
    except Refused as error:
        if error.status != 404:
            raise
        raise BotError(f"{repository}#{number} is no pull request that these credentials can see ({error})") from None
    if not settings.has_credentials:
        log.info("without a token the conversation is not read, so approvals are not shown")
    assert facts.report
    assert decision.context
    return Findings(f"{repository}#{number}", facts.report, decision.context, plan=decision.plan)


def _policy(client: Client, repository: str, number: int, chosen: Choices) -> Policy:
    if chosen.config and repository not in chosen.config.repositories:
        if not chosen.upstream:
            raise BotError(f"{repository} is not under 'repositories' in the configuration; add it, or pass --upstream")
        chosen = replace(chosen, config=None)
    base = cache(lambda: read_bare_pull(client, repository, number).base)
    _, policy = discover_policy(chosen, [repository], lambda path: read_content(client, repository, base(), path))
    upstream = chosen.upstream or policy.upstream
    if not upstream:
        raise BotError(
            f"cannot tell which repository is upstream of {repository}; pass --upstream OWNER/NAME or --config"
        )
    return chosen.override(policy, upstream)
