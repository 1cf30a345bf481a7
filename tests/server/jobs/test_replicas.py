"""These need a PostgreSQL server at TEST_POSTGRES_URL. `.ci/run` starts one."""

import json
import os
import uuid

import pytest
import sqlalchemy

from tests.server.jobs.test_faults import block_once
from tests.world import eventually


@pytest.fixture
def database():
    server = sqlalchemy.make_url(os.environ.get("TEST_POSTGRES_URL") or pytest.skip("needs TEST_POSTGRES_URL"))
    name = f"test_{uuid.uuid4().hex}"
    engine = sqlalchemy.create_engine(server.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with engine.connect() as admin:
        admin.exec_driver_sql(f"CREATE DATABASE {name}")
        yield {"BACKPORT_BOT_DATABASE_URL": server.set(database=name).render_as_string(False)}, admin, name
        admin.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


def test_replicas_share_the_work_and_take_over_from_a_dead_one(world, hub, database):
    victim = world.serve(data="a", env=database[0])
    world.settle()
    reached, release = block_once(hub, "/statuses/")
    hub.fail("/statuses/", times=1)  # the dead replica's last request is lost
    stranded = world.open(world.pick(1))
    assert reached.wait(60)
    survivor = world.serve(data="b", env=database[0])
    victim.kill()
    release.set()
    eventually(lambda: not hub.faults[0].times)
    others = [world.open(world.pick(number)) for number in (2, 3)]
    eventually(lambda: all(pull.status() == "success" and pull.bot_comments for pull in (stranded, *others)), 90)
    assert [len(pull.bot_comments) for pull in (stranded, *others)] == [1] * 3
    assert "taking over" in survivor.log.read_text()


def test_an_unreachable_database_gives_5xx_and_the_server_recovers(world, hub, database):
    env, admin, name = database
    server = world.serve(env=env)
    world.settle()
    admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    admin.exec_driver_sql(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
    payload = {"action": "opened", "repository": {"full_name": "acme/widgets"}, "pull_request": {"number": 1}}
    assert hub.post_hook(server.port, "pull_request", json.dumps(payload).encode()) == 503
    assert server.get("/readyz")[0] == 503
    assert server.get("/healthz")[0] == 200
    admin.exec_driver_sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    pull = world.open(world.pick(1))
    eventually(lambda: pull.status() == "success", 90)
