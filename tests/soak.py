"""Eight writers, a maintainer, a rebuilder and two readers on a server that keeps being killed.

    uv run python tests/soak.py --commits 200000 --kills 20

Any error but a lost connection ends the run, as does a snapshot that differs from the oracle or an
acknowledged write that is gone.
"""

import argparse
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import psycopg
from corpora import assert_healthy, make_docs, one, random_query, random_text, scores, search
from oracle import Collection, assert_same_hits, ranking

import pgir
from pgir.server import Server

LEVELS = ["read committed", "repeatable read", "serializable"]
KEYS_PER_WRITER = 400


class Writer:
    """Writes its own keys alone, and finds rows by ctid, which takes no predicate lock on a range.

    So the table gives writers no reason to wait or fail, and whatever does comes from the index.
    """

    def __init__(self, number, rng):
        self.keys = range(number * KEYS_PER_WRITER, (number + 1) * KEYS_PER_WRITER)
        self.level = LEVELS[number % 3]
        self.rng = rng
        self.committed = self.attempted = {}

    def resume(self, db):
        rows = db.execute(
            "SELECT id, body, ctid::text FROM docs WHERE id = ANY (%s)", [list(self.keys)]
        ).fetchall()
        stored = {key: body for key, body, _ in rows}
        assert stored in (self.committed, self.attempted), "an acknowledged write was lost"
        self.committed = self.attempted = stored
        self.places = {key: place for key, _, place in rows}
        db.execute(f"SET default_transaction_isolation = '{self.level}'; SET enable_seqscan = off")

    def step(self, db):
        rows, places = dict(self.committed), dict(self.places)
        undo = self.rng.random() < 0.03
        with db.transaction(force_rollback=undo):
            for _ in range(self.rng.choice([1, 1, 1, 2, 4])):
                self.write(db, rows, places)
            self.attempted = rows
        if not undo:
            self.committed, self.places = rows, places
        return "rollbacks" if undo else "commits"

    def write(self, db, rows, places):
        keys = self.rng.sample(self.keys, 120 if self.rng.random() < 0.004 else 1)
        present = [places[key] for key in keys if key in rows]
        text = random_text(self.rng)
        if len(present) * 2 < len(keys):
            sql = "INSERT INTO docs SELECT unnest(%(keys)s::int[]), %(text)s"
        elif self.rng.random() < 0.6:
            sql = "UPDATE docs SET body = %(text)s WHERE ctid = ANY (%(places)s::tid[])"
        else:
            sql = "DELETE FROM docs WHERE ctid = ANY (%(places)s::tid[])"
        values = {"keys": [k for k in keys if k not in rows], "places": present, "text": text}
        for key, place in db.execute(f"{sql} RETURNING id, ctid::text", values):
            rows[key], places[key] = text, place
            if sql.startswith("DELETE"):
                del rows[key]


class Maintainer:
    def __init__(self, rng):
        self.rng = rng

    def resume(self, db):
        pass

    def step(self, db):
        db.execute("SELECT docs.maintain()")
        time.sleep(self.rng.random() * 2)
        return "maintains"


class Rebuilder(Maintainer):
    """After a kill, its next call has to clear up what the last one left."""

    def step(self, db):
        db.execute("CALL pgir.alter_index('docs')")
        time.sleep(self.rng.random() * 4)
        return "rebuilds"


class Reader(Maintainer):
    """Checks a whole transaction's snapshot, or a single statement's under READ COMMITTED."""

    def step(self, db):
        query = random_query(self.rng)
        with db.transaction():
            if self.rng.random() < 0.5:
                db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                rows, hits = db.execute("SELECT * FROM docs").fetchall(), search(db, query)
                every_score = ranking(scores(db, query))
            else:
                rows, hits, every_score = db.execute(
                    """SELECT (SELECT json_agg(json_build_array(id, body)) FROM docs),
                        (SELECT json_agg(json_build_array(id, score)) FROM docs.search(%(q)s)),
                        (SELECT json_agg(json_build_array(id, score) ORDER BY score DESC, id)
                         FROM docs.scores(%(q)s))""",
                    {"q": query},
                ).fetchone()
        expected = ranking(Collection(dict(rows or [])).scores(query))
        assert_same_hits(hits or [], expected[:10])
        assert_same_hits(every_score or [], expected)
        time.sleep(0.1)
        return "snapshots"


def work(actor, dsn, tally, done):
    while not done.is_set():
        try:
            with psycopg.connect(dsn, autocommit=True) as db:
                actor.resume(db)
                while not done.is_set():
                    tally.append(actor.step(db))
        except psycopg.OperationalError as error:
            # Class 57 is the server going down or coming up; no code at all is a broken connection.
            if error.sqlstate and not error.sqlstate.startswith("57P"):
                raise
            time.sleep(0.05)


def crash(server, dsn):
    """Kill every process at once, as a power cut would, but for the disk's cache."""
    with psycopg.connect(dsn) as db:
        backends = one(db, "SELECT array_agg(pid) FROM pg_stat_activity")
        postmaster = server.pid
        for pid in [postmaster, *backends]:
            try:
                os.kill(pid, signal.SIGKILL)
            except ProcessLookupError:
                continue
        db.close()
    server.start()


def soak(server, commits, kills, seed):
    dsn = server.start()
    with psycopg.connect(dsn, autocommit=True) as db:
        pgir.install(db)
        make_docs(db, [])
    writers = [Writer(number, random.Random(f"{seed} {number}")) for number in range(8)]
    kinds = [Maintainer, Reader, Reader, Rebuilder]
    others = [kind(random.Random(f"{seed} {n}")) for n, kind in enumerate(kinds, 8)]
    tally, done = [], threading.Event()
    with ThreadPoolExecutor(12) as pool:
        running = [pool.submit(work, actor, dsn, tally, done) for actor in writers + others]
        try:
            for stage in range(1, kills + 2):
                while tally.count("commits") < commits * stage / (kills + 1):
                    for failed in wait(running, 0.2, FIRST_EXCEPTION).done:
                        failed.result()
                if stage <= kills:
                    crash(server, dsn)
                    tally.append("kills")
        finally:
            done.set()
    for finished in running:
        finished.result()
    with psycopg.connect(dsn, autocommit=True) as db:
        assert_healthy(db)
        for writer in writers:
            writer.resume(db)
    return Counter(tally)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=200_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=1)
    with tempfile.TemporaryDirectory() as home:
        throwaway = Server(home, settings={"shared_buffers": "256MB"})
        try:
            print(dict(soak(throwaway, **vars(parser.parse_args()))))
        finally:
            throwaway.destroy()
