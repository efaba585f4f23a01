"""Clients that keep using index "docs" while a test changes it."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
from corpora import one, random_query, random_text

READS = [
    "SELECT * FROM docs.search(%s)",
    'SELECT * FROM docs.search(%s, filter => \'{"id": {">": 5}}\', model => pgir.bm25(b => 0.5))',
    "SELECT * FROM docs.search(%s, mode => 'query')",
    "SELECT * FROM docs.terms JOIN docs.postings USING (term), docs.stats WHERE term = %s",
    "SELECT * FROM docs.suggest(%s)",
    "SELECT docs.snippet(%s, 1), name FROM pgir.indexes WHERE name = 'docs'",
]


def read(db, rng, _):
    db.execute(rng.choice(READS), [random_query(rng)])


def write(db, rng, number):
    """Each writer has keys of its own."""
    key = rng.randrange(100) * 8 + number
    if rng.random() < 0.3:
        db.execute("DELETE FROM docs WHERE id = %s", [key])
    else:
        db.execute(
            "INSERT INTO docs (id, body) VALUES (%s, %s)"
            " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            [key, random_text(rng)],
        )


@contextmanager
def traffic(dsn, readers=2, writers=2, pause=0.005):
    """Raises what any client met. Gives a list of how long each statement took."""
    done, waits = threading.Event(), []

    def work(number, step):
        rng = random.Random(number)
        with psycopg.connect(dsn, autocommit=True) as db:
            while not done.wait(pause):
                began = time.monotonic()
                step(db, rng, number)
                waits.append(time.monotonic() - began)

    steps = [write] * writers + [read] * readers
    with ThreadPoolExecutor(len(steps)) as pool:
        clients = [pool.submit(work, number, step) for number, step in enumerate(steps)]
        try:
            yield waits
        finally:
            done.set()
    for client in clients:
        client.result()


def until(db, condition, values=None):
    """Wait for a query to give true."""
    for _ in range(1500):
        if one(db, f"SELECT coalesce(({condition}), false)", values):
            return
        time.sleep(0.02)
    raise AssertionError(f"never true: {condition}")
