"""`check` on a pull request: the server's own path, without its last step."""

import logging
from dataclasses import replace
from functools import cache

from bot.base.errors import BadArgument, BotError, Refused
from bot.base.names import COMMITS_STATUS
from bot.cli.findings import Findings
from bot.github.auth import GitHub
from bot.github.cli_token import with_cli_token
from bot.github.client import Client
from bot.github.read import read_bare_pull
from bot.github.repository import read_content
from bot.messages.report import ReportContext
from bot.messages.text import Markdown
from bot.project.config.discovery import CONFIG_IN_REPOSITORY, Choices, discover_policy, own_policy
from bot.project.config.environment import Settings
from bot.project.config.policy import Config, Policy
from bot.server.visit.gather import Gatherer
from bot.server.visit.runtime import Runtime
from bot.tasks.validate.model import Report
from bot.threads.plan import Plan
from bot.threads.scope import unchecked_status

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
        with Gatherer(
            Runtime(github, lambda: config, dry_run=True), repository, policy, for_a_terminal=True
        ) as gatherer:
            thread = gatherer.thread(number)
            if not thread.is_pull:
                raise BadArgument(f"{repository}#{number} is an issue, not a pull request")
            if status := unchecked_status(thread, policy):
                context = ReportContext(Markdown(settings.server_url), repository)
                plan = Plan(statuses={COMMITS_STATUS: status})
                return Findings(f"{repository}#{number}", Report((), policy.upstream), context, plan=plan)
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
    pull = cache(lambda: read_bare_pull(client, repository, number))
    _, policy = discover_policy(chosen, [repository], lambda path: read_content(client, repository, pull().base, path))
    if policy == Policy() and not chosen.policy and chosen.upstream in (None, repository):
        # A release branch may be older than the project's file.
        described = read_content(client, repository, pull().default_branch, CONFIG_IN_REPOSITORY)
        policy = own_policy(described, repository) or policy
    policy = chosen.override(policy, chosen.upstream or policy.upstream).used_for(repository)
    if not policy.upstream:
        raise BadArgument(
            f"cannot tell which repository is upstream of {repository}; pass --upstream OWNER/NAME or --config"
        )
    return policy
