"""The server that the tests run on, and fresh databases and roles on it."""

import os
import secrets
from pathlib import Path

import platformdirs
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import pgir
from pgir.server import Server
from pgir.server.binaries import VERSIONS

CACHE = platformdirs.user_cache_path("pgir-tests")


def pytest_addoption(parser):
    group = parser.getgroup("pgir")
    group.addoption(
        "--postgres", type=int, choices=range(15, 19), default=VERSIONS[-1], help="major version"
    )
    group.addoption("--postgres-bin", type=Path, help="that version's programs, not downloaded")
    group.addoption("--testcontainers", action="store_true", help="run on a Docker container")
    group.addoption("--dsn", help="run on this server; the DSN must be a superuser's")
    group.addoption(
        "--citus", nargs=3, metavar="DSN", help="a superuser's, to a coordinator and two workers"
    )
    group.addoption("--lab-seeds", type=int, default=1, help="try the labs on this many seeds")


def pytest_configure():
    """The tests start Python hundreds of times, and each would compile all that it imports."""
    if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
        os.environ["PYTHONPYCACHEPREFIX"] = str(CACHE / "bytecode")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs on two workers, each with a server. Chosen tests run in this process."""
    is_whole = config.args_source != pytest.Config.ArgsSource.ARGS and not config.option.keyword
    return 2 if is_whole and (os.cpu_count() or 1) > 1 else 0


def unique_name():
    return f"pgir_test_{secrets.token_hex(6)}"


@pytest.fixture(scope="session")
def new_server(pytestconfig):
    """new_server(home, **settings): an embedded server, not yet started, on the cached binaries."""
    if pytestconfig.getoption("dsn") or pytestconfig.getoption("testcontainers"):
        pytest.skip("needs the embedded server")

    version, programs = pytestconfig.getoption("postgres"), pytestconfig.getoption("postgres_bin")
    if programs is None and version not in VERSIONS:
        programs = Path(f"/usr/lib/postgresql/{version}/bin")
    if programs is not None and not (programs / "initdb").exists():
        pytest.exit(
            f"PostgreSQL {version} is not in {programs}: install postgresql-{version},"
            " or pass --postgres-bin or --testcontainers",
            returncode=pytest.ExitCode.USAGE_ERROR,
        )

    def new(home, **settings):
        return Server(
            home,
            version=version,
            programs=programs,
            downloads=CACHE,
            settings={"shared_buffers": "256MB", **settings},
        )

    return new


@pytest.fixture
def make_server(new_server, tmp_path):
    """make_server(home=None, **settings): a throwaway server, not yet started."""
    servers = []

    def make(home=None, **settings):
        servers.append(new_server(home or tmp_path / f"home{len(servers)}", **settings))
        return servers[-1]

    yield make
    for server in servers:
        server.destroy()


@pytest.fixture(scope="session")
def pg_bin(new_server, tmp_path_factory):
    return new_server(tmp_path_factory.mktemp("unused")).bin


@pytest.fixture(scope="session")
def admin_dsn(request, pytestconfig, tmp_path_factory):
    if given := pytestconfig.getoption("dsn"):
        yield make_conninfo(given)
    elif pytestconfig.getoption("testcontainers"):
        from testcontainers.community.postgres import PostgresContainer

        image = f"pgvector/pgvector:pg{pytestconfig.getoption('postgres')}"
        with PostgresContainer(image, driver=None) as container:
            yield make_conninfo(container.get_connection_url())
    else:
        home = tmp_path_factory.mktemp("server")
        server = request.getfixturevalue("new_server")(home, fsync="off")
        try:
            yield server.start()
        finally:
            server.destroy()


@pytest.fixture(scope="session")
def cluster(admin_dsn):
    """A superuser's connection, for making and dropping databases and roles."""
    with psycopg.connect(admin_dsn, autocommit=True) as connection:
        yield connection


def create_role(cluster):
    login = {"user": unique_name(), "password": secrets.token_hex(16)}
    cluster.execute("CREATE ROLE {user} LOGIN PASSWORD '{password}'".format(**login))
    return login


@pytest.fixture(scope="session")
def owner(cluster):
    """The login of the unprivileged role that owns every test database."""
    login = create_role(cluster)
    yield login
    cluster.execute(f"DROP ROLE {login['user']}")


def create_database(cluster, admin_dsn, owner, options):
    name = unique_name()
    cluster.execute(f"CREATE DATABASE {name} OWNER {owner['user']} {options}")
    return name, make_conninfo(admin_dsn, dbname=name, **owner)


def install_into(dsn):
    with psycopg.connect(dsn, autocommit=True) as connection:
        pgir.install(connection)


@pytest.fixture(scope="session")
def template(cluster, admin_dsn, owner):
    """The name of a database with pgir installed, to copy."""
    name, dsn = create_database(cluster, admin_dsn, owner, "TEMPLATE template0 ENCODING 'UTF8'")
    try:
        install_into(dsn)
        yield name
    finally:
        cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def _roles(cluster):
    """Roles to drop, which can be done only once the databases with their grants are gone."""
    names = []
    yield names
    for name in names:
        cluster.execute(f"DROP ROLE IF EXISTS {name}")


@pytest.fixture
def make_database(request, cluster, admin_dsn, owner, _roles):
    """make_database(options="", install=True): a new database; returns its owner's DSN."""
    names = []

    def make(options="", install=True):
        copy = install and not options
        source = request.getfixturevalue("template") if copy else "template0"
        name, dsn = create_database(cluster, admin_dsn, owner, f"TEMPLATE {source} {options}")
        names.append(name)
        if install and not copy:
            install_into(dsn)
        return dsn

    yield make
    for name in names:
        cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def dsn(make_database):
    return make_database()


@pytest.fixture
def db(dsn):
    """An autocommit connection as the database's unprivileged owner."""
    with psycopg.connect(dsn, autocommit=True) as connection:
        yield connection


@pytest.fixture
def client(dsn):
    with pgir.connect(dsn) as database:
        yield database


@pytest.fixture
def admin(admin_dsn, dsn):
    """An autocommit connection to the same database as a superuser."""
    name = conninfo_to_dict(dsn)["dbname"]
    with psycopg.connect(admin_dsn, dbname=name, autocommit=True) as connection:
        yield connection


@pytest.fixture
def make_role(cluster, dsn, _roles):
    """make_role(): the name of a new unprivileged role, and its DSN to the same database."""

    def make():
        login = create_role(cluster)
        _roles.append(login["user"])
        return login["user"], make_conninfo(dsn, **login)

    return make


@pytest.fixture(scope="session")
def shared_data():
    beside = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PGIR_TEST_DATA") or beside).resolve()
    if not folder.is_dir():
        pytest.skip(f"the public test collections are not in {folder}: set PGIR_TEST_DATA")
    return folder
