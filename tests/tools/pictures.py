"""`make pictures`: the pages for the docs, from made-up forks."""

from pathlib import Path

from tests.browser import DESKTOP, chromium, serve_a_fork
from tests.repos import module
from tests.world import new_world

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


if __name__ == "__main__":
    with new_world() as world, new_world() as audited, chromium() as browser:
        server, adapted = serve_a_fork(world)
        page = browser.new_page(viewport=DESKTOP | {"height": 400})
        for name, path in (("overview", ""), ("pull", f"pulls/acme/widgets/{adapted.number}")):
            page.goto(f"http://127.0.0.1:{server.port}/{path}")
            page.screenshot(path=IMAGES / f"{name}.png", full_page=True)
        page = browser.new_page(viewport=DESKTOP | {"height": 400})
        page.set_content(audit_page(audited))
        page.screenshot(path=IMAGES / "audit.png", full_page=True)
