"""Running SQL files on a collection, in a transaction that is never committed."""

import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import psycopg
from psycopg import sql

from pgir.client.connections import Cursor, cursor_on, fetch_value, open_connection, quote_name
from pgir.errors import DatabaseError, Error, from_psycopg
from pgir.install import install, installed_checksum
from pgir.labs.accounts import add_pgvector, allow_lab_work
from pgir.labs.collection import Collection
from pgir.labs.folders import SHARED, Lab


class TimeLimitError(Error):
    """The SQL ran for longer than it was allowed."""


def ensure_installed(dsn: str) -> None:
    with open_connection(dsn) as connection, cursor_on(connection) as cursor:
        if installed_checksum(cursor) is None:
            install(connection)


class Clock:
    """The time that a session has left. Each of its steps may start it afresh."""

    def __init__(self, seconds: float) -> None:
        self.restart(seconds)

    def restart(self, seconds: float) -> None:
        self.seconds, self._deadline = seconds, time.monotonic() + seconds

    def left(self) -> float:
        return self._deadline - time.monotonic()


@contextmanager
def scratch(dsn: str, clock: Clock, supervisor: str | None = None) -> Iterator[Cursor]:
    """A session whose work nobody else can see, and which `supervisor` ends when time is up."""
    expired, finished = threading.Event(), threading.Event()
    with (
        closing(open_connection(dsn)) as connection,
        open_connection(supervisor or dsn) as watcher,
        cursor_on(connection) as cursor,
    ):
        connection.prepare_threshold = None
        backend = fetch_value(cursor, "SELECT pg_backend_pid()")

        # SQL can lift statement_timeout and catch a cancel, but cannot outlive its backend.
        def terminate() -> None:
            while clock.left() > 0:
                if finished.wait(0.05):
                    return
            expired.set()
            with suppress(psycopg.Error):
                watcher.execute("SELECT pg_terminate_backend(%s)", [backend])
            # Hang up too, rather than wait for a backend that is slow to notice.
            with (
                suppress(psycopg.Error, OSError),
                socket.socket(fileno=socket.dup(connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)

        timer = threading.Thread(target=terminate)
        timer.start()
        try:
            cursor.execute("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL jit = off")
            yield cursor
            cursor.execute("ROLLBACK")
        except (psycopg.Error, Error):
            if expired.is_set():
                raise TimeLimitError(f"stopped at the time limit of {clock.seconds:g} s") from None
            raise
        finally:
            finished.set()
            timer.join()


def drop_privileges(cursor: Cursor) -> None:
    """Carry on as a role like the grader's. It is never committed, so nothing is left to drop."""
    if fetch_value(cursor, "SHOW is_superuser") != "on":
        return
    role = f"pgir_checking_{secrets.token_hex(6)}"
    add_pgvector(cursor)
    cursor.execute(f"CREATE ROLE {role}")
    allow_lab_work(cursor, role)
    cursor.execute(f"SET LOCAL SESSION AUTHORIZATION {role}")


def enter(cursor: Cursor, schema: str) -> None:
    """Find names in the lab's schema, then in the pgir index on its `docs`, then in pgvector."""
    vectors = fetch_value(
        cursor, "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"
    )
    path = [quote_name(schema), quote_name(f"{schema}_docs"), vectors or "public"]
    cursor.execute(f"SET LOCAL search_path = {', '.join(path)}")


def build(cursor: Cursor, lab: Lab, collection: Collection, schema: str | None = None) -> None:
    """Make a schema with the tables that the lab gives its students."""
    checking = schema is None
    schema = schema or f"lab_scratch_{secrets.token_hex(6)}"
    setup = lab.read("setup.sql") if lab.has("setup.sql") else ""
    cursor.execute(f"CREATE SCHEMA {quote_name(schema)}")
    enter(cursor, schema)
    cursor.execute((SHARED / "tables.sql").read_text("utf-8"))
    cursor.execute("INSERT INTO seed VALUES ($1, $2)", [collection.seed, checking])
    ids = {key: n for n, (key, _, _) in enumerate(sorted(collection.documents), 1)}
    qids = {key: n for n, key in enumerate(sorted(collection.queries), 1)}
    tables: dict[str, list[tuple[object, ...]]] = {
        "docs (id, key, title, body)": [(ids[row[0]], *row) for row in collection.documents],
        "queries": [(qid, key, collection.queries[key]) for key, qid in qids.items()],
        "qrels": [(qids[q], ids[d], grade) for q, d, grade in collection.qrels if q in qids],
    }
    for table, rows in tables.items():
        with cursor.copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    cursor.execute((SHARED / "invert.sql").read_text("utf-8"))
    run_script(cursor, setup, "setup.sql")
    if collection.is_edge_cases and lab.has("edge_cases.sql"):
        run_script(cursor, lab.read("edge_cases.sql"), "edge_cases.sql")


def run_script(cursor: Cursor, script: str, name: str, first_line: int | None = None) -> None:
    """Under EXECUTE, a script can neither commit nor send the client rows.

    `first_line` is where the script starts in its file, if it is only one statement of that.
    """
    block = f"BEGIN EXECUTE {sql.Literal(script).as_string(cursor)}; END"
    try:
        cursor.execute(f"DO {sql.Literal(block).as_string(cursor)}")
    except psycopg.Error as error:
        cause, position, line = from_psycopg(error), error.diag.internal_position, first_line
        if position and error.diag.internal_query == script:
            line = script.count("\n", 0, int(position) - 1) + (first_line or 1)
        name += f", line {line}" if line else ""
        raise DatabaseError(f"{name}: {cause.message[:500]}", cause.hint, error.sqlstate) from None
