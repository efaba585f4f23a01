"""A Citus cluster: given by --citus, in containers, or of embedded servers that have Citus."""

from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import psycopg
import pytest
from conftest import create_role, install_into, unique_name
from lifecycle.conftest import RELEASES, checkout_of, script_in  # noqa: F401
from psycopg.conninfo import conninfo_to_dict, make_conninfo


class Node(NamedTuple):
    dsn: str
    host: str  # as the other nodes reach it
    port: int
    server: Any = None


def node_at(dsn, server=None):
    parts = conninfo_to_dict(dsn)
    return Node(dsn, parts["host"], int(parts.get("port", 5432)), server)


def containers(stack):
    from testcontainers.community.postgres import PostgresContainer
    from testcontainers.core.network import Network

    network = stack.enter_context(Network())
    for name in ["coordinator", "worker1", "worker2"]:
        container = PostgresContainer("citusdata/citus", driver=None)
        stack.enter_context(container.with_network(network).with_network_aliases(name))
        yield Node(make_conninfo(container.get_connection_url()), name, 5432)


@pytest.fixture(scope="session")
def citus_nodes(request, pytestconfig, tmp_path_factory):
    with ExitStack() as stack:
        if given := pytestconfig.getoption("citus"):
            yield [node_at(dsn) for dsn in given]
        elif pytestconfig.getoption("testcontainers"):
            yield list(containers(stack))
        else:
            available = "SELECT FROM pg_available_extensions WHERE name = 'citus'"
            if request.getfixturevalue("cluster").execute(available).rowcount == 0:
                pytest.skip("no Citus: pass --citus, --testcontainers, or a --postgres-bin with it")
            nodes, new_server = [], request.getfixturevalue("new_server")
            for _ in range(3):
                home = tmp_path_factory.mktemp("node")
                server = new_server(home, fsync="off", shared_preload_libraries="citus")
                stack.callback(server.destroy)
                nodes.append(node := node_at(server.start(), server))
                # To move a shard a node connects to itself, and these have no TCP port.
                with psycopg.connect(node.dsn, autocommit=True) as admin:
                    admin.execute(f"ALTER SYSTEM SET citus.local_hostname = '{node.host}'")
                    admin.execute("SELECT pg_reload_conf()")
            yield nodes


class Citus(NamedTuple):
    nodes: list[Node]
    admin: psycopg.Connection
    owner: psycopg.Connection
    reader: psycopg.Connection


@contextmanager
def database_on(citus_nodes, install):
    """A new database on every node, with pgir. The connections are to the coordinator's."""
    name = unique_name()
    nodes = [node._replace(dsn=make_conninfo(node.dsn, dbname=name)) for node in citus_nodes]

    def on_every_node(statement, nodes=citus_nodes):
        for node in nodes:
            with psycopg.connect(node.dsn, autocommit=True) as connection:
                connection.execute("SET citus.enable_ddl_propagation = off")
                connection.execute(statement)

    def let_nodes_log_in(login):
        if "password" in login:
            row = "(0, '{user}', 'password={password}')".format(**login)
            on_every_node(f"INSERT INTO pg_dist_authinfo VALUES {row}", nodes)

    with ExitStack() as stack:
        roles = stack.enter_context(ExitStack())
        on_every_node(f"CREATE DATABASE {name}")
        stack.callback(on_every_node, f"DROP DATABASE {name} WITH (FORCE)")
        on_every_node("CREATE EXTENSION citus", nodes)
        let_nodes_log_in(conninfo_to_dict(nodes[0].dsn))
        admin = stack.enter_context(psycopg.connect(nodes[0].dsn, autocommit=True))
        admin.execute("SELECT citus_set_coordinator_host(%s, %s)", nodes[0][1:3])
        for node in nodes[1:]:
            admin.execute("SELECT citus_add_node(%s, %s)", node[1:3])
        logins = [create_role(admin), create_role(admin)]
        for login in logins:
            roles.callback(on_every_node, f"DROP ROLE IF EXISTS {login['user']}")
            let_nodes_log_in(login)
        admin.execute(f"GRANT CREATE ON SCHEMA public TO {logins[0]['user']}")
        on_every_node(f"GRANT CREATE ON DATABASE {name} TO {logins[0]['user']}")
        for node in nodes:
            install(node.dsn)
        owner, reader = (
            stack.enter_context(psycopg.connect(nodes[0].dsn, autocommit=True, **login))
            for login in logins
        )
        yield Citus(nodes, admin, owner, reader)


@pytest.fixture(scope="module")
def citus(citus_nodes):
    with database_on(citus_nodes, install_into) as cluster:
        yield cluster


@pytest.fixture
def released_citus(citus_nodes, checkout_of):  # noqa: F811
    """The same with the last release."""

    def install(dsn):
        with psycopg.connect(dsn, autocommit=True) as db:
            db.execute(script_in(checkout_of(RELEASES[max(RELEASES)])))

    with database_on(citus_nodes, install) as cluster:
        yield cluster
