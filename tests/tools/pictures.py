"""`make pictures`: the server's pages for the docs, from a made-up fork."""

from pathlib import Path

from tests.browser import DESKTOP, chromium, serve_a_fork
from tests.world import new_world

IMAGES = Path(__file__).parents[2] / "docs/images"

if __name__ == "__main__":
    with new_world() as world, chromium() as browser:
        server, adapted = serve_a_fork(world)
        page = browser.new_page(viewport=DESKTOP | {"height": 400})
        for name, path in (("overview", ""), ("pull", f"pulls/acme/widgets/{adapted.number}")):
            page.goto(f"http://127.0.0.1:{server.port}/{path}")
            page.screenshot(path=IMAGES / f"{name}.png", full_page=True)
