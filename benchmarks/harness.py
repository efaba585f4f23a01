"""What the benchmarks share: their options, a database that holds the corpus, and a stopwatch."""

import argparse
import os
import secrets
import statistics
import sys
import time
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import psycopg
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier

# The public collections, where the tests have them.
COLLECTIONS = Path(os.environ.get("PGIR_TEST_DATA", Path(__file__).parents[2] / "shared/data"))
# Each column's values are spread at random, and are the same on every server.
DRAW = "abs(hashint4extended(id, {}) % {})::int"
COLUMNS = {
    "category": ("int", DRAW.format(1, 10)),
    "tenant": ("int", DRAW.format(2, 100)),
    "shelf": ("int", DRAW.format(3, 1000)),
    "account": ("int", DRAW.format(4, 10_000)),
    "region": ("int", DRAW.format(5, 14)),
    "published": ("date", f"date '2015-01-01' + {DRAW.format(6, 4000)}"),
    # Zipf's law: one row in n has a popularity of n or more.
    "popularity": ("float8", f"1e6::float8 / (1 + {DRAW.format(7, 10**6)})"),
    "owner": ("int", DRAW.format(8, 500)),
    "team": ("int", DRAW.format(9, 20)),
    "is_public": ("boolean", f"{DRAW.format(10, 20)} = 0"),
}
# These have B-trees, and are in pg_search's index.
FILTER_COLUMNS = ["category", "tenant", "shelf", "account", "region", "published"]
SETTINGS = ["server_version", "shared_buffers", "maintenance_work_mem", "max_wal_size"]


class Database(NamedTuple):
    owner: psycopg.Connection
    reader: psycopg.Connection


def parser(description, corpus="a file of id<TAB>text lines"):
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = options.add_argument
    add("corpus", type=Path, help=corpus)
    add("--dsn", required=True, help="a superuser's; a database and a role come and go")
    add("--rows", type=int, help="use only the start of the corpus")
    add("--query-folder", type=Path, default=COLLECTIONS / "queries")
    add("--queries", type=int, default=100, help="how many of each kind")
    add("--seed", type=int, default=1, help="odd and even seeds draw no query in common")
    options.set_defaults(keep=None)
    sys.stdout.reconfigure(line_buffering=True)
    return options


def passages(path, count=None):
    with path.open(encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t")[1] for line in islice(lines, count)]


@contextmanager
def database(dsn, options):
    """A database with the corpus in table docs."""
    with connect(dsn, options.keep) as connections:
        load(connections.owner, options.corpus, options.rows)
        print(", ".join(f"{key} {value}" for key, value in describe(connections.owner).items()))
        yield connections


@contextmanager
def connect(dsn, keep=None):
    """Connections as the owner and as an ordinary reader. `keep` names a database that stays."""
    name = keep or f"pgir_benchmark_{secrets.token_hex(4)}"
    role, password = f"pgir_reader_{secrets.token_hex(4)}", secrets.token_hex(16)
    with psycopg.connect(dsn, autocommit=True) as cluster:
        if not one(cluster, "SELECT count(*) FROM pg_database WHERE datname = %s", [name]):
            create = SQL("CREATE DATABASE {} TEMPLATE template0 ENCODING 'UTF8'")
            cluster.execute(create.format(Identifier(name)))
        cluster.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{password}'")
        dsn = make_conninfo(dsn, dbname=name)
        try:
            with (
                psycopg.connect(dsn, autocommit=True) as owner,
                psycopg.connect(dsn, user=role, password=password, autocommit=True) as reader,
            ):
                yield Database(owner, reader)
        finally:
            if not keep:
                cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")
            cluster.execute(f"DROP ROLE {role}")


def load(db, corpus, rows):
    """Fill table docs, unless an earlier run has filled it from the same corpus."""
    source = f"{rows or 'all'} rows of {corpus.name}"
    loaded = one(db, "SELECT obj_description(to_regclass('docs'), 'pg_class')")
    if loaded == source:
        return
    if loaded:
        sys.exit(f"database {db.info.dbname} holds {loaded}, not {source}")
    columns = ", ".join(
        f"{name} {kind} GENERATED ALWAYS AS ({value}) STORED"
        for name, (kind, value) in COLUMNS.items()
    )
    with db.transaction(), corpus.open("rb") as file:
        db.execute(f"CREATE TABLE docs (id int NOT NULL, body text, {columns})")
        with db.cursor().copy("COPY docs (id, body) FROM STDIN (FREEZE)") as copy:
            lines = islice(file, rows)
            while block := b"".join(islice(lines, 2000)):
                copy.write(block)
        db.execute("ALTER TABLE docs ADD PRIMARY KEY (id); GRANT SELECT ON docs TO PUBLIC")
        for column in FILTER_COLUMNS:
            db.execute(f"CREATE INDEX ON docs ({column})")
        db.execute(SQL("COMMENT ON TABLE docs IS {}").format(source))
    settle(db)


def describe(db):
    settings = {name: one(db, f"SHOW {name}") for name in SETTINGS}
    return settings | {"documents": one(db, "SELECT count(*) FROM docs")}


def dsn_of(db):
    return make_conninfo(db.info.dsn, password=db.info.password or None)


def settle(db):
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def one(db, sql, values=None):
    return db.execute(sql, values).fetchone()[0]


def run(db, sql, values=None, prepare=None):
    cursor = db.execute(sql, values, prepare=prepare)
    return cursor.fetchall() if cursor.description else []


def timed(function, *arguments):
    """The milliseconds that a call takes, and its result."""
    start = time.perf_counter()
    result = function(*arguments)
    return 1000 * (time.perf_counter() - start), result


def milliseconds(function, *arguments):
    return timed(function, *arguments)[0]


def within(seconds, items, least=1):
    """The items, until the time is up and at least `least` have been taken."""
    stop = time.perf_counter() + seconds
    for taken, item in enumerate(items):
        if taken >= least and time.perf_counter() > stop:
            return
        yield item


def require_same(ours, expected, values):
    """Rows that start with a key and end with a score or a count."""
    last = float(expected[-1][-1]) if expected else 0
    # Any of the keys that tie at the cut may be returned.
    certain = {row[0] for row in expected if row[-1] > last + 1e-9 * max(1, last)}
    if (
        len(ours) != len(expected)
        or any(
            abs(a[-1] - b[-1]) > 1e-9 * max(1, b[-1]) for a, b in zip(ours, expected, strict=True)
        )
        or not certain <= {row[0] for row in ours}
    ):
        raise AssertionError(f"wrong results for {values}: {ours} should be {expected}")


def percentile(values, rank):
    if len(values) == 1:
        return values[0]
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def figure(value):
    return "" if value is None else f"{value:,.2f}" if value < 100 else f"{value:,.0f}"


def print_row(cells):
    print(
        "| " + " | ".join(cell if isinstance(cell, str) else figure(cell) for cell in cells) + " |"
    )


def print_table(header, rows=()):
    print()
    print_row(header)
    print_row(["---"] * len(header))
    for row in rows:
        print_row(row)
