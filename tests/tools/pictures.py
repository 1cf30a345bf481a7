"""`make pictures`: the pages for the docs, from made-up forks."""

from pathlib import Path

from tests.advisories import Upstream, record
from tests.browser import DESKTOP, chromium, serve_a_fork
from tests.repos import module
from tests.world import PASSWORD, SIGNED_IN, eventually, new_world

IMAGES = Path(__file__).parents[2] / "docs/images"


def audit_page(world):
    landed = world.pick(412)
    world.upstream.land(("Export metrics", module("metrics")), ("Rewrite the introduction", {"README.md": "# New\n"}))
    world.upstream.git("tag", "v2.0.0", "main")
    world.fork.land(
        ("UPSTREAM: <carry>: Describe the product build", {"README.md": "# Our widgets\n"}),
        ("UPSTREAM: <carry>: Export metrics", module("metrics")),
        landed,
        ("UPSTREAM: <drop>: Regenerate clients", module("clients")),
        ("Raise the upload limit", module("upload")),
        world.pick(458),
    )
    options = ("--onto", "v2.0.0", "--upstream", "upstream/widgets", "--format", "html")
    return world.run("audit", "origin/main", *options, cwd=world.clone()).stdout


def serve_advisories(world):
    upstream = Upstream(world)
    upstream.release("v1.0.0", "release-1.0", "release-1.1")
    pick = world.pick(4182)
    upstream.release("v1.1.0", "release-1.2", "main")
    world.pick(4310)
    world.fork.land(pick, branch="release-1.1")
    source = upstream.publish(
        record(1, "pull/4182", summary="A crafted header makes the parser loop for ever"),
        record(2, "pull/4310", introduced="1.1.0", fixed="1.2.0", summary="Uploads can leave their folder"),
    )
    world.configure(features=["advisories"], advisories={"source": source})
    server = world.serve(env=PASSWORD)
    eventually(lambda: "CVE-" in server.get("/advisories/acme/widgets", SIGNED_IN)[1])
    return server


if __name__ == "__main__":
    with new_world() as world, new_world() as audited, new_world() as exposed, chromium() as browser:
        server, adapted = serve_a_fork(world)
        page = browser.new_page(viewport=DESKTOP | {"height": 400})
        for name, path in (("overview", ""), ("pull", f"pulls/acme/widgets/{adapted.number}")):
            page.goto(f"http://127.0.0.1:{server.port}/{path}")
            page.screenshot(path=IMAGES / f"{name}.png", full_page=True)
        page = browser.new_page(viewport=DESKTOP | {"height": 400}, extra_http_headers=SIGNED_IN)
        page.goto(f"http://127.0.0.1:{serve_advisories(exposed).port}/advisories/acme/widgets")
        page.screenshot(path=IMAGES / "advisories.png", full_page=True)
        page.set_content(audit_page(audited))
        page.screenshot(path=IMAGES / "audit.png", full_page=True)
