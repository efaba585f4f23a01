"""Recall and speed of nearest and hybrid, beside hand-written pgvector queries.

    uv run --with fastembed benchmarks/vectors.py DSN FILE.npz [--passages TSV --queries TSV]

FILE holds the arrays texts, vectors, query_texts and query_vectors. If it is missing, it is made
from the last column of the two TSV files. The script works in a database of its own, then drops it.
"""

import argparse
import secrets
import statistics
import time
from pathlib import Path

import numpy as np
import psycopg
from psycopg.types.json import Jsonb

import pgir

K = 10
DEPTH = 100
TIMED_QUERIES = 100
ROUNDS = 3
# Each row has a random "lot", and a "topic" that follows its vector, both from 0 to 9999.
FILTERS = {
    "none": None,
    "50%": ("lot", 5000),
    "20%": ("lot", 2000),
    "1%": ("lot", 100),
    "0.01%": ("lot", 1),
    "50%, by topic": ("topic", 5000),
}
EFFORTS = {
    "hnsw": ("hnsw.ef_search", [*range(40, 300, 10), *range(300, 1001, 50)]),
    "ivfflat": ("ivfflat.probes", [*range(10, 1000, 10)]),
}


def first_distinct(path, count, words=None):
    texts = {}
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            texts[" ".join(line.split("\t")[-1].split()[:words])] = None
            if len(texts) == count:
                break
    return list(texts)


def embed(path, passages, queries):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    name = "Xenova/all-MiniLM-L6-v2"
    TextEmbedding.add_custom_model(
        name, PoolingType.MEAN, normalization=True, sources=ModelSource(hf=name), dim=384
    )
    model = TextEmbedding(name)

    def vectors(texts):
        order = np.argsort([len(text) for text in texts])  # batches of one length need no padding
        made = np.array(list(model.embed([texts[i] for i in order], batch_size=32)), "float32")
        return made[np.argsort(order)]

    np.savez(
        path,
        texts=passages,
        vectors=vectors(passages),
        query_texts=queries,
        query_vectors=vectors(queries),
    )


def literal(vector):
    return "[" + ",".join(f"{x:.9g}" for x in vector.tolist()) + "]"


def median_ms(*searches):
    """For each search(query number), the median over the queries of its best time."""
    best = np.full((len(searches), TIMED_QUERIES), np.inf)
    for _ in range(ROUNDS):
        for times, search in zip(best, searches, strict=True):
            for number in range(TIMED_QUERIES):
                start = time.perf_counter()
                search(number)
                times[number] = min(times[number], time.perf_counter() - start)
    return np.median(best, axis=1) * 1000


class Benchmark:
    def __init__(self, db, data):
        self.db = db
        self.texts = data["query_texts"].tolist()
        self.queries = [literal(vector) for vector in data["query_vectors"]]
        vectors = data["vectors"]
        unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
        self.similarities = data["query_vectors"] @ unit.T
        main_axis = np.linalg.eigh(np.cov(unit.T))[1][:, -1]
        orders = {
            "lot": np.random.default_rng(0).permutation(len(unit)),
            "topic": np.argsort(np.argsort(unit @ main_axis)),
        }
        self.columns = {name: order * 10000 // len(unit) for name, order in orders.items()}
        self.load(data["texts"].tolist(), vectors)

    def load(self, texts, vectors):
        self.db.execute(
            "CREATE EXTENSION vector; CREATE TABLE docs (id int PRIMARY KEY, body text,"
            f" lot int, topic int, embedding vector({vectors.shape[1]}))"
        )
        rows = zip(texts, *self.columns.values(), map(literal, vectors), strict=True)
        with self.db.cursor().copy("COPY docs FROM STDIN") as copy:
            for id, row in enumerate(rows):
                copy.write_row((id, *row))
        pgir.install(self.db)
        self.db.execute("CREATE INDEX ON docs (lot); CREATE INDEX ON docs (topic)")
        self.db.execute("SELECT pgir.create_index('docs', '{body}')")
        self.db.execute("VACUUM ANALYZE")

    def ids(self, statement, *arguments):
        return [row[0] for row in self.db.execute(statement, arguments)]

    def recall(self, search, only):
        """Against NumPy's exact ranking, over all the queries."""
        passing = np.arange(self.similarities.shape[1])
        if only:
            passing = passing[self.columns[only[0]] < only[1]]
        shares = []
        for number, similarities in enumerate(self.similarities):
            expected = passing[np.argsort(-similarities[passing])[:K]].tolist()
            shares.append(len(set(search(number)) & set(expected)) / len(expected))
        return statistics.fmean(shares)

    def nearest(self, only, k=K):
        statement = "SELECT id, distance FROM docs.nearest(%s, %s, %s)"
        return lambda number: self.ids(statement, self.queries[number], k, as_filter(only))

    def by_hand(self, only, exact):
        where = "WHERE {} < {}".format(*only) if only else ""
        statement = (
            f"SELECT id, (embedding <=> %s::vector) {'+ 0' if exact else ''} AS distance"
            f" FROM docs {where} ORDER BY distance LIMIT {K}"
        )
        return lambda number: self.ids(statement, self.queries[number])

    def tune(self, method, only, wanted):
        """Set the least effort at which the hand-written query has this recall, and return it."""
        setting, values = EFFORTS[method]
        low, high = 0, len(values) - 1
        while low < high:
            middle = (low + high) // 2
            self.db.execute(f"SET {setting} = {values[middle]}")
            if self.recall(self.by_hand(only, exact=False), only) >= wanted:
                high = middle
            else:
                low = middle + 1
        self.db.execute(f"SET {setting} = {values[low]}")
        return f"{setting.split('.')[1]} {values[low]}"

    def compare_nearest(self, method, label, only):
        recall = self.recall(self.nearest(only), only)
        rivals = {"exact": self.by_hand(only, exact=True)}
        if recall < 1:
            rivals[self.tune(method, only, recall)] = self.by_hand(only, exact=False)
        ours, *theirs = median_ms(self.nearest(only), *rivals.values())
        rival_ms, rival = min(zip(theirs, rivals, strict=True))
        show(method, label, f"{recall:.3f}", ours, rival_ms, rival, ours / rival_ms)

    def compare_hybrid(self, method, label, only):
        def hybrid(number):
            statement = "SELECT * FROM docs.hybrid(%s, %s, filter => %s)"
            return self.ids(statement, self.texts[number], self.queries[number], as_filter(only))

        def search(number):
            statement = "SELECT id, score FROM docs.search(%s, %s, filter => %s)"
            return self.ids(statement, self.texts[number], DEPTH, as_filter(only))

        both, lexical, dense = median_ms(hybrid, search, self.nearest(only, DEPTH))
        show(method, label, both, lexical, dense, both / (lexical + dense))

    def run(self, method):
        start = time.perf_counter()
        index = self.ids("SELECT pgir.attach_vectors('docs', 'embedding', method => %s)", method)[0]
        seconds = time.perf_counter() - start
        size = self.ids("SELECT pg_size_pretty(pg_relation_size(%s::regclass))", index)[0]
        print(f"\n{method}: built in {seconds:.0f} s, {size}\n")
        show("index", "filter", "recall@10", "nearest ms", "by hand ms", "by hand", "ratio")
        for label, only in FILTERS.items():
            self.compare_nearest(method, label, only)
        print()
        show("index", "filter", "hybrid ms", "search ms", "nearest ms", "ratio")
        for label in ("none", "50%", "1%"):
            self.compare_hybrid(method, label, FILTERS[label])


def as_filter(only):
    return only and Jsonb({only[0]: {"<": only[1]}})


def show(*cells):
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dsn", help="of a superuser, on a server with pgvector")
    parser.add_argument("file", type=Path)
    parser.add_argument("--passages", type=Path)
    parser.add_argument("--queries", type=Path)
    parser.add_argument("--count", type=int, default=100_000, help="passages to embed")
    parser.add_argument("--method", choices=EFFORTS, action="append")
    arguments = parser.parse_args()
    if not arguments.file.exists():
        if not (arguments.passages and arguments.queries):
            parser.error(f"{arguments.file} does not exist: pass --passages and --queries")
        passages = first_distinct(arguments.passages, arguments.count, words=10)
        embed(arguments.file, passages, first_distinct(arguments.queries, 300))

    name = f"pgir_benchmark_{secrets.token_hex(4)}"
    with psycopg.connect(arguments.dsn, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            with psycopg.connect(arguments.dsn, dbname=name, autocommit=True) as db:
                db.execute("SET max_parallel_workers_per_gather = 0; SET jit = off")
                benchmark = Benchmark(db, np.load(arguments.file))
                for method in arguments.method or EFFORTS:
                    benchmark.run(method)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


if __name__ == "__main__":
    main()
