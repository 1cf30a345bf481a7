import pytest

from bot.base.names import HOLD
from bot.server.commands.declaration import Command, Order, Who
from bot.server.commands.result import CommandResult
from bot.server.features.engine import handle, pending_posts, respond
from bot.server.features.feature import Feature
from bot.server.features.registry import FEATURES, SWITCHES
from tests.facts import OPENED, facts, labelled, post

EVERY_FEATURE = [name for name in SWITCHES if name not in (None, "advisories")]


def refusals(author, body, **given):
    comment = post(author, body)
    known = facts(EVERY_FEATURE, posts=[comment], **given)
    [pending] = pending_posts(known)
    return respond(known, pending).refusals


@pytest.mark.parametrize(
    ("body", "allowed"),
    [
        ("/help", {"passerby", "dev", "reviewer", "lead"}),
        ("/hold", {"passerby", "dev", "reviewer", "lead"}),
        ("/approve", {"lead"}),
        ("/lgtm", {"reviewer", "lead"}),
        ("/lgtm cancel", {"dev", "reviewer", "lead"}),
        ("/ok-to-test", {"reviewer", "lead"}),
        ("/retest", {"reviewer", "lead"}),
        ("/close", {"dev", "reviewer", "lead"}),
        ("/release-note-none", {"dev", "reviewer", "lead"}),
        ("/pick 5", {"reviewer", "lead"}),
    ],
)
def test_who_may_give_each_command(body, allowed):
    assert {author for author in ("passerby", "dev", "reviewer", "lead") if not refusals(author, body)} == allowed


@pytest.mark.parametrize(("body", "label"), [("/close", "lifecycle/stale"), ("/retest", "ok-to-test")])
def test_a_label_opens_a_command_to_anyone(body, label):
    assert refusals("passerby", body, labels=[label], thread={"events": (labelled(label, OPENED + 1),)}) == []


def test_an_outsider_cannot_lift_another_persons_hold():
    found = refusals("passerby", "/unhold", labels=[HOLD], thread={"events": (labelled(HOLD),)})
    assert found == ["Only whoever placed the hold, a collaborator or a member may lift it."]


def test_a_restriction_without_a_rule_keeps_everyone_from_the_handler():
    command, reached, result = Command("erase", "Erase it.", Who.CLOSER, None), [], CommandResult()
    feature = Feature(None, commands={command: lambda *given: reached.append(given)})
    handle(feature, facts(), post("lead", "/erase"), [Order(command, False, ())], result)
    assert reached == []
    assert result.refusals == ["I cannot tell who may use `/erase`, so nobody may. This is a fault in the bot."]


@pytest.mark.parametrize(
    ("feature", "command"), [(f, c) for f in FEATURES for c in f.commands], ids=lambda x: getattr(x, "name", "")
)
def test_every_command_has_a_rule_and_its_features_switch(feature, command):
    assert command.who in {Who.ANYONE, Who.TRUSTED, Who.AUTHOR_OR_TRUSTED, *feature.rules}
    assert command.feature == feature.switch
