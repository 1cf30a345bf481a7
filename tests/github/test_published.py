"""Our queries against GitHub's schema, and GitHub's example payloads through the webhook.

The fake also checks every query and mutation that any other test sends to it.
"""

import hashlib
import hmac
import json
import re
from collections import Counter
from importlib.resources import files
from typing import get_args

import pytest
import requests

from bot.github.queries import query
from bot.project.config.policy import FeatureName
from bot.server.features.registry import needs_of_switch
from tests import published

pytestmark = published.needed


def test_every_named_query_is_valid_and_a_wrong_one_is_not():
    names = re.findall(r"(?m)^query (\w+)", files("bot.github").joinpath("thread.graphql").read_text())
    assert all(published.valid_operation(query(name)) for name in names)
    with pytest.raises(AssertionError, match="would refuse"):
        published.valid_operation(query(names[0]).replace("isDraft", "isADraft"))


def test_the_webhook_takes_every_example_and_acts_on_each_event_that_it_asks_for(world, hub):
    switches = get_args(FeatureName)
    world.configure(features=switches, advisories={"source": str(world.folder)})
    server = world.serve("--dry-run")
    stored = Counter()
    with requests.Session() as session:
        session.trust_env = False
        for event, payload in published.webhook_examples():
            if "repository" in payload:
                payload["repository"]["full_name"] = world.fork.name
            if event == "issue_comment":
                payload["comment"]["body"] = "/close"
            body = json.dumps(payload).encode()
            signature = hmac.new(hub.secret.encode(), body, hashlib.sha256).hexdigest()
            headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
            answer = session.post(f"http://127.0.0.1:{server.port}/hook", body, headers=headers, timeout=60)
            assert answer.status_code in (200, 202), (event, payload.get("action"), answer.text)
            stored[event] += answer.status_code == 202
    server.kill()
    hub.crashes.clear()  # the examples name pull requests and commits that the fake does not have
    asked_for = {event for switch in (None, *switches) for event in needs_of_switch(switch).events}
    # A repository's event only hides it, and so stores no job.
    assert asked_for - set(+stored) == {"repository"}
