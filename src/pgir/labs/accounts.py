"""The roles and databases that a teacher's commands make."""

import secrets

from psycopg import sql
from psycopg.conninfo import make_conninfo

from pgir.client.connections import Cursor, cursor_on, fetch_value, open_connection, quote_name
from pgir.errors import InputError
from pgir.install import install


def require_superuser(cursor: Cursor, purpose: str) -> None:
    if fetch_value(cursor, "SHOW is_superuser") != "on":
        raise InputError(f"{purpose} needs a superuser's DSN, to make roles and databases")


def create_login(cursor: Cursor, role: str) -> str:
    """Make a role with no privileges, and return its password, which no server log sees."""
    password = secrets.token_hex(16)
    hashed = cursor.connection.pgconn.encrypt_password(password.encode(), role.encode()).decode()
    cursor.execute(
        f"CREATE ROLE {quote_name(role)} LOGIN CONNECTION LIMIT 5"
        f" PASSWORD {sql.Literal(hashed).as_string(cursor)};"
        f" ALTER ROLE {quote_name(role)} SET temp_file_limit = '1GB'"
    )
    return password


def create_database(cursor: Cursor, name: str, template: str = "template0") -> None:
    """Nobody can connect to it without a grant, not even for a moment."""
    name = quote_name(name)
    cursor.execute(
        f"CREATE DATABASE {name} TEMPLATE {quote_name(template)} ENCODING 'UTF8'"
        " ALLOW_CONNECTIONS false"
    )
    cursor.execute(
        f"REVOKE ALL ON DATABASE {name} FROM PUBLIC; ALTER DATABASE {name} ALLOW_CONNECTIONS true"
    )


def furnish(dsn: str, database: str) -> None:
    """Install pgir, and pgvector where the server has it."""
    target = make_conninfo(dsn, dbname=database)
    with open_connection(target) as connection, cursor_on(connection) as cursor:
        add_pgvector(cursor)
        install(connection)


def add_pgvector(cursor: Cursor) -> None:
    if fetch_value(cursor, "SELECT true FROM pg_available_extensions WHERE name = 'vector'"):
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")


def allow_lab_work(cursor: Cursor, role: str) -> None:
    """Give a student's rights in the cursor's database, the same in a class, a check and a grading.

    Owning the database would let a student open it to others.
    """
    role, database = quote_name(role), quote_name(fetch_value(cursor, "SELECT current_database()"))
    cursor.execute(
        f"GRANT CONNECT, CREATE, TEMP ON DATABASE {database} TO {role};"
        f" GRANT USAGE, CREATE ON SCHEMA public TO {role}"
    )


def drop(cursor: Cursor, databases: list[str], roles: list[str]) -> None:
    for database in databases:
        cursor.execute(f"DROP DATABASE IF EXISTS {quote_name(database)} WITH (FORCE)")
    for role in roles:
        cursor.execute(f"DROP ROLE IF EXISTS {quote_name(role)}")
