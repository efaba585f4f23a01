"""What filters, tenants and single-row writes cost, and what writes do to searching."""

import random
import sys
import time
from statistics import mean, median

import harness
from harness import one, percentile, print_table, seconds

SEARCH = "SELECT id, score FROM {index}.search(%(query)s{more})"
EXHAUSTIVE = (
    "SELECT id, score FROM {index}.scores(%(query)s{more}) ORDER BY score DESC, id LIMIT 10"
)


def compare(db, sets, label, index="docs", more="", baseline="fresh"):
    """A table row: mean latency, and its ratio to a plain search of an untouched index."""
    search, exhaustive = (sql.format(index=index, more=more) for sql in [SEARCH, EXHAUSTIVE])
    cells, totals = [], {"this": 0, "plain": 0}
    for queries in sets.values():
        for values in [{"query": query} for query in queries[:10]]:
            if db.execute(search, values).fetchall() != db.execute(exhaustive, values).fetchall():
                sys.exit(f"wrong results for {values} with {label}")
        statements = {"this": search, "plain": SEARCH.format(index=baseline, more="")}
        means = {k: mean(v) for k, v in harness.latencies(db, statements, queries, 1).items()}
        cells.append(f"{means['this']:.2f} ({means['this'] / means['plain']:.1f}×)")
        totals = {name: totals[name] + means[name] for name in totals}
    return [label, *cells, f"{totals['this'] / totals['plain']:.1f}×"]


def restrictions(owner, reader, sets):
    for share, condition in [("50%", '{"<": 5000}'), ("1%", '{"<": 100}'), ("0.01%", "7")]:
        more = f""", filter => '{{"bucket": {condition}}}'"""
        yield compare(reader, sets, f"filter keeps {share}", more=more)
    buckets = round(10_000 / one(owner, "SELECT count(*) FROM docs") * 10_000)
    for layout, policy in [
        ("adjacent rows", "id <= 10000"),
        ("scattered rows", f"bucket < {buckets}"),
        ("scattered rows, index with key", f"bucket < {buckets}"),
    ]:
        if layout.endswith("key"):
            owner.execute("CREATE INDEX with_key ON docs (bucket, id)")
        owner.execute("ALTER TABLE docs ENABLE ROW LEVEL SECURITY")
        owner.execute(f"CREATE POLICY tenant ON docs USING ({policy})")
        yield compare(reader, sets, f"tenant of 10,000 {layout}")
        owner.execute("DROP POLICY tenant ON docs; ALTER TABLE docs DISABLE ROW LEVEL SECURITY")
    owner.execute("DROP INDEX with_key")


def single_inserts(owner, tables, texts):
    """Each row is a transaction of its own. The tables take turns, a thousand rows at a time."""
    times = {name: [] for name in tables}
    for start in range(0, len(texts), 1000):
        for name, table in tables.items():
            for number, text in enumerate(texts[start : start + 1000], start):
                insert = f"INSERT INTO {table} (id, body) VALUES (%s, %s)"
                times[name].append(1000 * seconds(owner, insert, [10**8 + number, text]))
    return [
        [
            name,
            f"{1000 / mean(t):.0f}",
            *(f"{x:.2f}" for x in [median(t), percentile(t, 99), max(t)]),
        ]
        for name, t in times.items()
    ]


def writes(owner, reader, sets, texts, count):
    rng, size = random.Random(1), one(owner, "SELECT count(*) FROM fresh")
    statements = [
        "INSERT INTO docs (id, body) VALUES (%(new)s, %(text)s)",
        "UPDATE docs SET body = %(text)s WHERE id = %(old)s",
        "DELETE FROM docs WHERE id = %(old)s",
    ]
    took = [
        seconds(
            owner,
            rng.choice(statements),
            {"new": 2 * 10**8 + number, "old": rng.randint(1, size), "text": rng.choice(texts)},
        )
        for number in range(count)
    ]
    label = f"after {count:,} mixed writes ({sum(took):.0f} s, the longest {max(took):.2f} s)"
    yield compare(reader, sets, label)

    owner.execute("SELECT docs.maintain()")
    took = seconds(owner, "DELETE FROM docs WHERE id % 10 = 0")
    yield compare(reader, sets, f"after deleting a tenth ({took:.0f} s)")

    owner.execute("SELECT docs.maintain()")
    start = time.perf_counter()
    with owner.cursor().copy("COPY docs (id, body) FROM STDIN") as copy:
        for row in enumerate(texts, 3 * 10**8):
            copy.write_row(row)
    took = time.perf_counter() - start
    yield compare(reader, sets, f"after a COPY of {len(texts):,} rows ({took:.0f} s)")


def main():
    parser = harness.parser(__doc__)
    parser.set_defaults(queries=200)
    parser.add_argument("--writes", type=int, default=100_000)
    arguments = parser.parse_args()
    sets = harness.query_sets(arguments)
    texts = harness.passages(arguments.corpus, 0, 200_000)
    with harness.scratch_database(arguments) as (owner, reader):
        owner.execute("""
            ALTER TABLE docs RENAME TO fresh;
            CREATE TABLE docs AS SELECT *, floor(random() * 10000)::int AS bucket FROM fresh;
            ALTER TABLE docs ADD PRIMARY KEY (id);
            CREATE INDEX ON docs (bucket)""")
        tables = {"pgir": "docs"}
        if harness.has_textsearch(owner):
            tables["pg_textsearch"] = "rival"
            owner.execute("""
                CREATE TABLE rival (LIKE docs INCLUDING ALL);
                INSERT INTO rival TABLE docs;
                CREATE INDEX peer ON rival USING bm25 (body) WITH (text_config = 'english')""")
        for table in ["docs", "fresh"]:
            owner.execute("SELECT pgir.create_index(%s, '{body}')", [table])
        harness.settle(owner)

        header = ["mean ms (against a plain search)", *sets, "all three"]
        print_table(header, list(restrictions(owner, reader, sets)))
        inserts = single_inserts(owner, tables, texts[:20_000])
        print_table(
            ["single-row inserts", "a second", "median ms", "p99 ms", "longest ms"], inserts
        )
        print_table(header, list(writes(owner, reader, sets, texts, arguments.writes)))


if __name__ == "__main__":
    main()
