"""What the first release stored must open in every later one. These samples are never to be updated."""

import sqlite3
from contextlib import closing
from pathlib import Path

from bot.base.names import VALIDATED
from bot.server.jobs.store import Store
from bot.server.jobs.tables import sqlite_url
from tests.world import CARRY, eventually


def restore(world):
    path = world.folder / "data/bot.sqlite"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.executescript((Path(__file__).parents[2] / "data/format-1.sql").read_text())
    return path


def test_the_first_database_format_opens_whole(world):
    with closing(Store(sqlite_url(restore(world)))) as store:
        store.prepare()
        assert store.page("acme/widgets", 1)["title"] == "Kept from format 1"
        assert [(failure.key, failure.parked) for failure in store.failures()] == [("acme/widgets#9", True)]
    world.open(CARRY)
    world.serve()
    eventually(lambda: "a" * 40 in world.fork.statuses)  # only the stored job knows of that commit


def test_a_later_format_is_refused_by_name(world):
    with closing(sqlite3.connect(restore(world))) as db, db:
        db.execute("UPDATE bot_format SET version = 999")
    done = world.run("serve", "--config", world.config, "--data-dir", world.folder / "data")
    assert done.returncode == 2
    assert "format 999" in done.stderr


def test_the_first_marker_format_is_read(world, hub):
    pull = world.open(CARRY)
    heads = f'{{"heads":[["{pull.base_sha}","{pull.head}",null]],"obeyed":[]}}'
    comment = pull.comment("backport-robot", f"Older words\n\n<!-- backport-bot:v1 report {heads} -->")
    hub.tick()
    pull.label("maintainer", VALIDATED)
    world.visit(pull)
    assert pull.status() == "success"
    assert pull.bot_comments == [comment]
