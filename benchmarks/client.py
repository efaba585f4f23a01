"""What the Python client, the command line and a new connection add to a search."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import mean, median

import harness
import psycopg
import sqlalchemy
from harness import fetch, milliseconds, print_table

import pgir

ROUNDS = 7
BARE = "SELECT rank, id, score FROM docs.search(%(query)s{})"
WITH_ROWS = """SELECT rank, score, found.* FROM docs.search(%(query)s{}) AS hit,
               LATERAL (SELECT * FROM docs WHERE id = hit.id LIMIT 1) AS found ORDER BY rank"""
FILTER = {"id": {">": 100}}
# The same arguments in Python and in SQL.
ARGUMENTS = {
    "defaults": ({}, ""),
    "model": ({"model": "bm25(k1=0.9)"}, ", model => pgir.bm25(k1 => 0.9)"),
    "filter": ({"filter": FILTER}, f", filter => '{json.dumps(FILTER)}'"),
}


def best_times(searches, queries):
    """For each search, the mean over the queries of its best time, which is free of noise."""
    rounds = [harness.take_turns(searches, [query], ROUNDS) for query in queries]
    return [mean(min(times[name]) for times in rounds) for name in searches]


def overhead(label, db, connection, queries):
    """Both sides use one connection, and so one server process."""
    index = db.index("docs")
    for name, (keywords, more) in ARGUMENTS.items():
        searches = {
            "SQL": partial(fetch, connection, BARE.format(more)),
            "Python": partial(index.search, columns=[], **keywords),
            "SQL with rows": partial(fetch, connection, WITH_ROWS.format(more)),
            "Python with rows": partial(index.search, **keywords),
        }
        bare, ours, joined, ours_joined = best_times(searches, queries)
        figures = [bare, ours - bare, joined, ours_joined - joined, ours_joined - bare]
        yield [label, name, *(f"{figure:.3f}" for figure in figures)]


def overheads(reader, queries):
    dsn = harness.dsn_of(reader)
    yield from overhead("psycopg", pgir.connect(reader), reader, queries)
    with pgir.connect(dsn) as db:
        yield from overhead("DSN", db, db.connection, queries)
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(dsn))
    with engine.connect() as connection:
        driver = connection.connection.driver_connection
        yield from overhead("SQLAlchemy", pgir.connect(connection), driver, queries)
    engine.dispose()


def whole_process(dsn, query):
    command = [Path(sys.executable).with_name("pgir"), "search", "docs", "--", query]
    if not command[0].exists():
        command[:1] = [sys.executable, "-m", "pgir"]
    subprocess.run(command, env=os.environ | {"PGIR_DSN": dsn}, check=True, capture_output=True)


def new_connection(dsn, sql, query):
    """Milliseconds to connect, then to search, then to search again."""
    start = time.perf_counter()
    with psycopg.connect(dsn, autocommit=True) as db:
        connecting = 1000 * (time.perf_counter() - start)
        return [connecting, *(milliseconds(fetch, db, sql, query) for _ in range(2))]


def report(bench):
    """Index.search beside its SQL, `pgir search` as a process, and a connection's first search."""
    dsn, queries = harness.dsn_of(bench.reader), next(iter(bench.sets.values()))[:30]
    header = ["connection", "arguments", "SQL ms", "`columns=[]` adds", "SQL with rows ms"]
    header += ["`search` adds to that", "or to the bare SQL"]
    print_table(header, list(overheads(bench.reader, queries)))

    turns = [
        {name: new_connection(dsn, sql, query) for name, sql in bench.rivals().items()}
        for query in queries
    ]
    rows = [
        [name, *(f"{median(turn[name][step] for turn in turns):.1f}" for step in range(3))]
        for name in bench.tables
    ]
    print_table(["A new connection; median ms", "connect", "first search", "second search"], rows)

    took = [milliseconds(whole_process, dsn, query) / 1000 for query in queries[:10]]
    row = ["`pgir search`", *(f"{figure(took):.2f}" for figure in [min, median, max])]
    print_table(["A whole process; s", "least", "median", "most"], [row])
