"""Searches a second from clients in separate processes, with and without a writer beside them."""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle, islice

import harness
import psycopg
from harness import fetch, milliseconds, percentile, print_table
from systems import PEER

TURNS = 2
INSERT = "INSERT INTO {} (body, id) VALUES (%s, %s)"
UPDATE = "UPDATE {} SET body = %s WHERE id = %s"


def read(ready, duration, dsn, sql, queries):
    """The milliseconds of each search that this client starts in the time."""
    with psycopg.connect(dsn, autocommit=True) as db:
        for query in queries[:50]:
            fetch(db, sql, query)
        ready.wait()
        stop, times = time.perf_counter() + duration, []
        for query in cycle(queries):
            if time.perf_counter() >= stop:
                return times
            times.append(milliseconds(fetch, db, sql, query))


def write(ready, duration, dsn, table, rows):
    """The milliseconds of each write, a transaction each, evenly paced until time is up."""
    with psycopg.connect(dsn, autocommit=True) as db:
        ready.wait()
        start, times = time.perf_counter(), []
        for number, (sql, *row) in enumerate(rows):
            elapsed = time.perf_counter() - start
            if elapsed >= duration:
                break
            time.sleep(max(0, duration * number / len(rows) - elapsed))
            times.append(milliseconds(db.execute, sql.format(table), row))
        return times


@contextmanager
def processes():
    """together(jobs, duration): each job's result. They start at one moment, a process each."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(3, context) as pool:

        def together(jobs, duration):
            ready = manager.Barrier(len(jobs), timeout=120)
            running = [pool.submit(job, ready, duration, *arguments) for job, *arguments in jobs]
            return [job.result() for job in running]

        yield together


def rows_to_write(bench, total):
    """Inserts and updates by turns, of texts from the corpus."""
    chosen = "SELECT id FROM docs ORDER BY hashint4(id) LIMIT %s"
    old_keys = cycle([key for (key,) in bench.owner.execute(chosen, [total])])
    kinds = islice(cycle([(INSERT, count(10**9)), (UPDATE, old_keys)]), total)
    texts = cycle(harness.passages(bench.options.corpus, 0, total))
    return [(sql, next(texts), next(keys)) for sql, keys in kinds]


def measure(bench, together, clients, rate=0):
    """Table rows. The systems take turns, on the same queries and the same writes."""
    total = bench.options.seconds
    due = round(rate * total / TURNS)
    rows = rows_to_write(bench, due * TURNS) if rate else []
    queries, rng = bench.queries(), random.Random(bench.options.seed)
    searches, writes = ({name: [] for name in bench.tables} for _ in range(2))
    for turn in range(TURNS):
        orders = [rng.sample(queries, len(queries)) for _ in range(clients)]
        share = rows[turn * due : (turn + 1) * due]
        for name, sql in bench.rivals().items():
            jobs = [(read, harness.dsn_of(bench.reader), sql, order) for order in orders]
            if rate:
                jobs.append((write, harness.dsn_of(bench.owner), bench.tables[name], share))
            for number, times in enumerate(together(jobs, total / TURNS)):
                (searches if number < clients else writes)[name] += times
    for name, times in searches.items():
        row = [name, str(clients), f"{len(times) / total:,.0f}", f"{percentile(times, 95):.2f}"]
        if rate:
            row += [f"{len(writes[name]) / total:.0f}", f"{max(writes[name]):.0f}"]
        yield row
    if PEER in searches:
        ratio = len(searches["pgir"]) / len(searches[PEER])
        yield [f"pgir ÷ {PEER}", str(clients), f"{ratio:.2f}", *[""] * (3 if rate else 1)]


COLUMNS = ["clients", "searches a second", "p95 ms"]


def readers_alone(bench):
    """Searches a second from one client, and from two."""
    with processes() as together:
        rows = [*measure(bench, together, 1), *measure(bench, together, 2)]
    print_table(["All query sets, mixed", *COLUMNS], rows)


def beside_a_writer(bench):
    """Searches a second from two clients, while a third inserts and updates."""
    rate = bench.options.write_rate
    header = [f"With {rate} writes a second due", *COLUMNS, "writes a second", "longest write ms"]
    with processes() as together:
        print_table(header, list(measure(bench, together, 2, rate)))
