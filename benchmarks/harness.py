"""What the benchmarks share: a scratch database holding the corpus, query sets, and a stopwatch."""

import argparse
import json
import random
import re
import secrets
import statistics
import time
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

import pgir

PGIR_SEARCH = "SELECT id, score FROM docs.search(%(query)s, {k})"
# Its fastest form: it takes longer to give the score as well.
TEXTSEARCH = "SELECT id FROM {table} ORDER BY body <@> to_bm25query(%(query)s, 'peer') LIMIT {k}"


def parser(description):
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    options.add_argument("corpus", type=Path, help="a file of id<TAB>text lines, or a BEIR folder")
    options.add_argument("--dsn", required=True, help="a superuser's; a database comes and goes")
    options.add_argument(
        "--query-folder", type=Path, default=Path(__file__).parents[2] / "shared/data/queries"
    )
    options.add_argument("--queries", type=int, default=500, help="how many in each set")
    options.add_argument("--seed", type=int, default=2)
    return options


def json_lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def passages(corpus, start, stop):
    """A BEIR document's title and text are one passage, since the peer indexes one column."""
    if corpus.is_dir():
        documents = json_lines(corpus / "corpus.jsonl")[start:stop]
        return [f"{document.get('title', '')} {document['text']}" for document in documents]
    with corpus.open(encoding="utf-8") as lines:
        return [line.rstrip("\n").split("\t")[1] for line in islice(lines, start, stop)]


def judged_queries(folder):
    judged = {line.split("\t")[0] for line in (folder / "qrels/test.tsv").read_text().splitlines()}
    return [q["text"] for q in json_lines(folder / "queries.jsonl") if q["_id"] in judged]


def query_sets(arguments):
    """Web queries, questions, and first sentences of passages; or a BEIR folder's test queries."""
    if arguments.corpus.is_dir():
        return {"its own queries": judged_queries(arguments.corpus)[: arguments.queries]}
    folder, rng = arguments.query_folder, random.Random(arguments.seed)
    openings = (
        re.split(r"(?<=[.!?]) ", text)[0] for text in passages(arguments.corpus, 0, 100_000)
    )
    pools = {
        "web": passages(folder / "trec-mq2009-sample.tsv", 0, None),
        "questions": passages(folder / "msmarco-dev-small.tsv", 0, None),
        "sentences": [text for text in openings if 8 <= len(text.split()) <= 25],
    }
    return {name: rng.sample(pool, arguments.queries) for name, pool in pools.items()}


def copy_corpus(db, corpus):
    with db.cursor().copy("COPY docs FROM STDIN") as copy:
        if corpus.is_dir():
            for row in enumerate(passages(corpus, 0, None), 1):
                copy.write_row(row)
            return
        with corpus.open("rb") as file:
            while block := file.read(1 << 20):
                copy.write(block)


@contextmanager
def scratch_database(arguments):
    """Connections as the owner and as an ordinary reader, with the corpus in table docs."""
    name, password = f"pgir_benchmark_{secrets.token_hex(4)}", secrets.token_hex(16)
    with psycopg.connect(arguments.dsn, autocommit=True) as cluster:
        cluster.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
        cluster.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        dsn = make_conninfo(arguments.dsn, dbname=name)
        try:
            with (
                psycopg.connect(dsn, autocommit=True) as owner,
                psycopg.connect(dsn, user=name, password=password, autocommit=True) as reader,
            ):
                pgir.install(owner)
                owner.execute(f"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {name}")
                owner.execute("CREATE TABLE docs (id int NOT NULL, body text)")
                copy_corpus(owner, arguments.corpus)
                owner.execute("ALTER TABLE docs ADD PRIMARY KEY (id)")
                settle(owner)
                describe(owner)
                yield owner, reader
        finally:
            cluster.execute(f"DROP DATABASE {name} WITH (FORCE)")
            cluster.execute(f"DROP ROLE {name}")


def dsn_of(db):
    return make_conninfo(db.info.dsn, password=db.info.password or None)


def describe(db):
    names = "server_version shared_buffers maintenance_work_mem max_parallel_maintenance_workers"
    print(", ".join(f"{name} {one(db, f'SHOW {name}')}" for name in names.split()))
    print(f"{one(db, 'SELECT count(*) FROM docs'):,} documents")


def settle(db):
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")


def one(db, sql, values=None):
    return db.execute(sql, values).fetchone()[0]


def has_textsearch(db):
    if "pg_textsearch" not in one(db, "SHOW shared_preload_libraries"):
        print("pg_textsearch is not on this server, and is left out")
        return False
    db.execute("CREATE EXTENSION pg_textsearch")
    version = one(db, "SELECT extversion FROM pg_extension WHERE extname = 'pg_textsearch'")
    print(f"pg_textsearch {version}")
    return True


def seconds(db, sql, values=None):
    start = time.perf_counter()
    cursor = db.execute(sql, values)
    if cursor.description:
        cursor.fetchall()
    return time.perf_counter() - start


def fetch(db, sql, query):
    return db.execute(sql, {"query": query}).fetchall()


def milliseconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return 1000 * (time.perf_counter() - start)


def take_turns(searches, queries, rounds=3):
    """Milliseconds for each search(query). After a round to warm up, they take a round each."""
    times = {name: [] for name in searches}
    for round_number in range(rounds + 1):
        for name, search in searches.items():
            measured = [milliseconds(search, query) for query in queries]
            times[name] += measured if round_number else []
    return times


def searches_on(db, statements):
    return {name: partial(fetch, db, sql) for name, sql in statements.items()}


def latencies(db, statements, queries, rounds=3):
    return take_turns(searches_on(db, statements), queries, rounds)


def percentile(values, rank):
    return statistics.quantiles(values, n=100, method="inclusive")[rank - 1]


def print_table(header, rows):
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
