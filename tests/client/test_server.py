"""The embedded server: private, durable, and able to recover by itself."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
import yaml

from pgir.errors import ServerError
from pgir.server import Server


def ask(dsn, query):
    with psycopg.connect(dsn) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone() if cursor.description else None


def test_simultaneous_starters_share_one_private_durable_server(make_server, tmp_path):
    home = tmp_path / "it's, a long path" / ("x" * 110)
    home.parent.mkdir(mode=0o700)
    servers = [make_server(home) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        (dsn,) = set(pool.map(Server.start, servers))

    assert ask(dsn, "SHOW fsync") == ("on",)
    assert ask(dsn, "SHOW listen_addresses") == ("",)
    assert os.stat(psycopg.conninfo.conninfo_to_dict(dsn)["host"]).st_mode & 0o777 == 0o700
    assert home.parent.stat().st_mode & 0o777 == 0o700
    assert servers[0].log.read_text().count("ready to accept connections") == 1

    assert servers[0].stop()
    assert servers[1].pid is None
    assert not servers[1].stop()


def test_recovers_when_its_process_id_has_gone_to_another_program(make_server):
    server = make_server(fsync="off")
    ask(server.start(), "CREATE TABLE kept AS SELECT 42 AS answer")
    assert server.kill()

    account = {"user": server.data.stat().st_uid} if os.geteuid() == 0 else {}
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **account) as bystander:
        stale = server.data / "postmaster.pid"
        stale.write_text(f"{bystander.pid}\n" + stale.read_text().partition("\n")[2])
        assert not server.stop()
        assert ask(server.start(), "TABLE kept") == (42,)
        assert bystander.poll() is None


def test_the_download_has_pgvector(downloaded, admin_dsn):
    assert ask(admin_dsn, "SELECT true FROM pg_available_extensions WHERE name = 'vector'")


def test_a_failed_start_quotes_the_log(make_server):
    with pytest.raises(ServerError, match="(?s)did not start.*work_mem"):
        make_server(fsync="off", work_mem="plenty").start()


def test_an_unusable_home_is_named(tmp_path):
    (tmp_path / "file").touch()
    for action in (Server.start, Server.stop):
        with pytest.raises(ServerError, match="cannot use .*file"):
            action(Server(tmp_path / "file"))


@pytest.mark.parametrize(("cores", "gigabytes", "workers"), [(6, 16, 6), (64, 16, 8), (6, 4, 3)])
def test_builds_get_the_cores_that_memory_allows(
    make_server, monkeypatch, cores, gigabytes, workers
):
    monkeypatch.setattr("pgir.server.host.cores", lambda: cores)
    monkeypatch.setattr("pgir.server.host.memory_bytes", lambda: gigabytes * 2**30)
    assert ask(make_server().start(), "SHOW max_parallel_maintenance_workers") == (str(workers),)


def test_the_citus_profile_asks_for_the_only_platform_that_has_its_image():
    compose = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_bytes())
    platforms = {name: service.get("platform") for name, service in compose["services"].items()}
    nodes = dict.fromkeys(["coordinator", "worker1", "worker2"], "linux/amd64")
    assert platforms == {"postgres": None, **nodes}
