import base64

from tests.repos import code
from tests.world import CARRY, eventually


def test_pages_show_what_blocks_and_escape_everything(world, hub):
    world.configure({"public_url": "https://bot.example/x/"})
    subject, _ = world.pick(1)
    foreign = "".join(f"<script>{i}</script>\n" for i in range(10))
    adapted = world.open((subject, {"pkg/part1.py": code("part1") + foreign}), CARRY, title="<img src=x>")
    server = world.serve()
    eventually(adapted.status)
    world.settle()
    link = f"https://bot.example/x/pulls/acme/widgets/{adapted.number}"
    assert adapted.said(link)
    assert world.fork.statuses[adapted.head]["backport-bot/commits"]["target_url"] == link

    calls = len(hub.calls)
    overview, detail, commands = (server.get(path)[1] for path in ("/", link[21:], "/commands"))
    assert "&lt;img src=x&gt;" in overview
    assert "must be approved by a top-level approver" in overview
    assert detail.count('<tr class="added">') == 10
    assert f"/blob/{world.fork.git('rev-parse', adapted.head + '^')}/pkg/part1.py?plain=1#L22" in detail
    assert "<script" not in detail
    assert "/cherry-pick BRANCH" in commands
    assert len(hub.calls) == calls
    assert server.get("/pulls/acme/other/1")[0] == 404

    hub.fail("graphql")
    adapted.comment("contributor", "/retest")
    eventually(lambda: "retrying" in server.get("/")[1])


def test_a_private_repository_needs_the_password(world):
    world.fork.private = True
    pull = world.open(CARRY, title="Secret plan")
    path = f"/pulls/acme/widgets/{pull.number}"

    def view(server, password):
        header = {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}
        return "acme/widgets" in server.get("/", header)[1] + server.get("/metrics")[1], server.get(path, header)[0]

    server = world.serve()
    eventually(pull.status)
    world.settle()
    assert view(server, "") == (False, 404)
    server.kill()
    server = world.serve(env={"BACKPORT_BOT_PAGES_PASSWORD": "sésame"})
    assert [view(server, password) for password in ("", "wrong", "sésame")] == [(False, 401), (False, 401), (True, 200)]
