"""Build time, size and top-k latency of pgir beside its peers, on one server in one run."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean

import harness
import page
import psycopg
from harness import one, percentile, print_table, seconds

# BM25 written afresh over a row for each posting: the slow baseline, and the check on pgir.
ROW_PER_POSTING = """
    SELECT id, sum(ln(1 + (documents - df + 0.5::float8) / (df + 0.5::float8)) * tf * 2.2::float8
        / (tf + 1.2::float8 * (0.25::float8 + 0.75::float8 * length / avg_length))) AS score
    FROM plain_stats, plain_terms AS t,
         LATERAL (SELECT id, tf, length FROM plain_postings WHERE term = t.term OFFSET 0) AS p
    WHERE term = ANY (ARRAY(SELECT term FROM pgir.tokenize(%(query)s, '{analyzer}')))
    GROUP BY id ORDER BY score DESC, id LIMIT {k}"""
PLAIN_TABLES = """
    CREATE TABLE plain_postings AS
        SELECT term, id, tf, length FROM docs._postings_by_term;
    CREATE INDEX ON plain_postings (term) INCLUDE (id, tf, length);
    CREATE TABLE plain_terms AS SELECT term, count(*) AS df FROM plain_postings GROUP BY term;
    ALTER TABLE plain_terms ADD PRIMARY KEY (term);
    CREATE TABLE plain_stats AS SELECT * FROM docs.stats"""

TS_RANK = """
    SELECT id FROM vectors,
         CAST(replace(plainto_tsquery('{analyzer}', %(query)s)::text, ' & ', ' | ') AS tsquery) AS q
    WHERE lexemes @@ q ORDER BY ts_rank(lexemes, q) DESC LIMIT {k}"""
TS_TABLE = """
    CREATE TABLE vectors AS SELECT id, to_tsvector('{analyzer}', body) AS lexemes FROM docs;
    CREATE INDEX ON vectors USING gin (lexemes)"""


def private_megabytes(watcher):
    """The most private memory that one of the database's processes holds, if they are local."""
    pids = watcher.execute("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
    most = 0
    for (pid,) in pids:
        try:
            status = Path(f"/proc/{pid}/status").read_text()
            most = max(most, int(status.split("RssAnon:")[1].split()[0]) / 1024)
        except (OSError, IndexError):
            continue
    return most


def build(db, sql, size):
    with (
        psycopg.connect(db.info.dsn, password=db.info.password, autocommit=True) as watcher,
        ThreadPoolExecutor(1) as pool,
    ):
        building, memory = pool.submit(seconds, db, sql), 0
        while not building.done():
            memory = max(memory, private_megabytes(watcher))
            time.sleep(0.1)
    harness.settle(db)
    return [f"{building.result():.1f}", f"{one(db, size) / 2**20:.0f}", f"{memory:.0f}"]


def check(db, statements, queries):
    """Stop unless pgir's scores are the plain query's. Return how many hits each peer shares."""
    shared = {name: [] for name in statements if name != "pgir"}
    for query in queries:
        rows = {
            name: db.execute(sql, {"query": query}).fetchall() for name, sql in statements.items()
        }
        ours, plain = rows["pgir"], rows["row per posting"]
        # The plain query's float sums break ties at random, so ids agree only above the cut.
        certain = {key for key, score in plain if score > plain[-1][1] + 1e-9}
        if (
            len(ours) != len(plain)
            or any(abs(a[1] - b[1]) > 1e-9 for a, b in zip(ours, plain, strict=True))
            or not certain <= {key for key, _ in ours}
        ):
            sys.exit(f"wrong results for {query!r}: {ours} should be {plain}")
        for name in shared if ours else []:
            shared[name].append(len({r[0] for r in rows[name]} & {r[0] for r in ours}) / len(ours))
    return {name: mean(shares) for name, shares in shared.items()}


MODELS = [
    "bm25",
    *(f"bm25(variant={v})" for v in ["lucene", "robertson", "atire", "bm25l", "bm25+"]),
]
MODELS += ["dirichlet", "jelinek_mercer", "bim", "tfidf"]


def compare_models(db, sets, k):
    search = "SELECT id, score FROM docs.search(%(query)s, {}, pgir.model('{}'))"
    statements = {model: search.format(k, model) for model in MODELS}
    times = [harness.latencies(db, statements, queries[:100], 1) for queries in sets.values()]
    return [[model, *(f"{mean(t[model]):.2f}" for t in times)] for model in MODELS]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--analyzer", choices=["english", "simple"], default="english")
    parser.add_argument("--ts-rank-queries", type=int, default=50, help="0 leaves ts_rank out")
    parser.add_argument("--models", action="store_true", help="also time the other models")
    parser.add_argument("--page", action="store_true", help="also the tools of a search page")
    arguments = parser.parse_args()
    sets = harness.query_sets(arguments)

    def filled(sql):
        return sql.replace("{body}", "{{body}}").format(table="docs", **vars(arguments))

    with harness.scratch_database(arguments) as (owner, reader):
        # name: (how to build it, its size, how to search it)
        systems = {
            "pgir": (
                "SELECT pgir.create_index('docs', '{body}', analyzer => '{analyzer}')",
                "SELECT size FROM pgir.indexes",
                harness.PGIR_SEARCH,
            ),
            "pg_textsearch": (
                "CREATE INDEX peer ON docs USING bm25 (body) WITH (text_config = '{analyzer}')",
                "SELECT pg_relation_size('peer')",
                harness.TEXTSEARCH,
            ),
            "row per posting": (
                PLAIN_TABLES,
                "SELECT pg_total_relation_size('plain_postings')",
                ROW_PER_POSTING,
            ),
            "ts_rank": (TS_TABLE, "SELECT pg_total_relation_size('vectors')", TS_RANK),
        }
        if not harness.has_textsearch(owner):
            del systems["pg_textsearch"]
        if not arguments.ts_rank_queries:
            del systems["ts_rank"]
        builds = [
            [name, *build(owner, filled(sql), size)] for name, (sql, size, _) in systems.items()
        ]
        statements = {name: filled(search) for name, (_, _, search) in systems.items()}
        slow = {"ts_rank": statements.pop("ts_rank")} if "ts_rank" in statements else {}
        shared = check(
            reader, statements, [query for queries in sets.values() for query in queries]
        )
        print(f"pgir's results are exact on all {len(sets) * arguments.queries} queries")
        if "pg_textsearch" in shared:
            print(f"pg_textsearch, by its analysis, shares {shared['pg_textsearch']:.0%} of them")
        print_table(["", "build s", "MB", "private MB"], builds)

        plain = {"row per posting": statements.pop("row per posting")}
        times = {
            label: harness.latencies(reader, statements, queries)
            | harness.latencies(reader, plain, queries, rounds=1)
            | harness.latencies(reader, slow, queries[: arguments.ts_rank_queries], rounds=1)
            for label, queries in sets.items()
        }
        if arguments.page:
            page.report(reader, arguments)
        if arguments.models:
            print_table(["mean ms", *sets], compare_models(reader, sets, arguments.k))
    rows = [
        [name, *(f"{mean(t[name]):.2f} / {percentile(t[name], 95):.2f}" for t in times.values())]
        for name in systems
    ]
    if "pg_textsearch" in systems:
        ratios = (mean(t["pgir"]) / mean(t["pg_textsearch"]) for t in times.values())
        rows.append(["pgir / pg_textsearch, mean", *(f"{ratio:.2f}" for ratio in ratios)])
    print_table(["mean / p95 ms", *sets], rows)


if __name__ == "__main__":
    main()
