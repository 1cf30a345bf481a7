"""What GitHub publishes of its API, as `make published` installs it. The fake is only our own reading of GitHub."""

import json
import os
from functools import cache
from pathlib import Path

import graphql
import pytest

FOLDER = Path(__file__).parents[1] / ".venv/published/node_modules/@octokit"
# With this variable, as in CI, a missing package fails the tests instead of skipping them.
IS_WANTED = bool(os.environ.get("TEST_PUBLISHED")) or FOLDER.exists()
needed = pytest.mark.skipif(not IS_WANTED, reason="run `make published` first")


@cache
def _schema():
    document = json.loads((FOLDER / "graphql-schema/schema.json").read_text())
    return graphql.build_client_schema(document.get("data", document), assume_valid=True)


@cache
def valid_operation(query):
    document = graphql.parse(query)
    assert not (errors := graphql.validate(_schema(), document)), f"GitHub would refuse {query[:80]}: {errors}"
    return graphql.get_operation_ast(document)


def check_query(query, variables):
    found = graphql.get_variable_values(_schema(), valid_operation(query).variable_definitions or (), variables)
    assert not isinstance(found, list), f"GitHub would refuse the variables of {query[:80]}: {found}"


def webhook_examples():
    events = json.loads((FOLDER / "webhooks-examples/api.github.com/index.json").read_text())
    return [(event["name"], payload) for event in events for payload in event["examples"]]
