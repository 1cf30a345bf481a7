import os

import pytest

from tests.browser import CHROMIUM, PHONE, chromium, serve_a_fork

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("TEST_BROWSER"), reason="needs Chromium on PATH")


def answer_one_challenge(page, password):
    """As a person does. Playwright's own credentials would answer every challenge, and so prove nothing."""
    session, answers = page.context.new_cdp_session(page), [password]

    def answer(event):
        given = {"response": "ProvideCredentials", "username": "anyone", "password": answers.pop()} if answers else None
        response = given or {"response": "CancelAuth"}
        session.send("Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": response})

    session.on("Fetch.authRequired", answer)
    session.on("Fetch.requestPaused", lambda e: session.send("Fetch.continueRequest", {"requestId": e["requestId"]}))
    session.send("Fetch.enable", {"handleAuthRequests": True})


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_maintainer_signs_in_by_a_link_on_a_phone_and_finds_what_waits(world):
    world.fork.private = True
    server, adapted = serve_a_fork(world, env={"BACKPORT_BOT_PAGES_PASSWORD": "sesame"}, login="w" * 39)
    with chromium() as browser:
        page = browser.new_page(viewport=PHONE)
        answer_one_challenge(page, "sesame")
        page.goto(f"http://127.0.0.1:{server.port}/pulls/acme/widgets/{adapted.number}")
        assert "Accepted by maintainer" in page.inner_text("main")
        assert page.locator(".added mark").all_inner_texts() == ["300"]
        assert fits(page)

        page.get_by_role("link", name="Pull requests").click()
        page.wait_for_load_state()
        assert page.locator("tbody tr").count() == 3
        assert "unit failed" in page.inner_text("main")
        assert fits(page)

        page.get_by_role("link", name="1 waiting for a top-level approver").click()
        page.wait_for_load_state()
        assert page.locator("tbody .title").all_inner_texts() == ["#2 Pin the image"]
        assert page.locator("tbody td:last-child").bounding_box()["width"] > 300

        page.get_by_role("link", name="Commands").click()
        page.wait_for_load_state()
        assert "/lgtm" in page.inner_text("main")
        assert fits(page)
