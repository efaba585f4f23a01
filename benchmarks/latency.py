"""How long one search takes, with nothing else running."""

from statistics import mean

import harness
import psycopg
from harness import dsn_of, percentile, print_table, searches_on
from systems import PEER, PLAIN

MODELS = [
    "bm25",
    *(f"bm25(variant={v})" for v in ["lucene", "robertson", "atire", "bm25l", "bm25+"]),
    *["dirichlet", "jelinek_mercer", "bim", "tfidf"],
]


def compare(title, searches, sets, each=None, rounds=3):
    """Print the mean and 95th percentile of each search, and pgir's ratio to the others."""
    times = [harness.take_turns(searches, queries[:each], rounds) for queries in sets.values()]
    figures = {name: [(mean(t[name]), percentile(t[name], 95)) for t in times] for name in searches}
    rows = [[name, *(f"{a:.2f} / {b:.2f}" for a, b in row)] for name, row in figures.items()]
    for name in list(searches)[1:]:
        pairs = zip(figures["pgir"], figures[name], strict=True)
        rows.append([f"pgir ÷ {name}", *(f"{a / c:.2f} / {b / d:.2f}" for (a, b), (c, d) in pairs)])
    count = len(times[0]["pgir"]) // rounds
    print_table([f"{title}, {count} queries each; mean / p95 ms", *sets], rows)


def top_ten(bench):
    """The top 10, beside the peer."""
    searches = searches_on(bench.reader, bench.rivals())
    compare("Top 10", searches, bench.sets)
    if PEER in searches:
        print_overlap(searches, bench.queries(50))


def drivers(bench):
    """The top 10 with no setting for the peer: planned each time, and prepared."""
    bench.tell_peer("DEFAULT")
    with psycopg.connect(dsn_of(bench.reader), autocommit=True, prepare_threshold=None) as planning:
        compare("Planned each time", searches_on(planning, bench.rivals()), bench.sets, rounds=2)
    compare("Prepared", searches_on(bench.reader, bench.rivals()), bench.sets, rounds=2)
    bench.tell_peer(10)


def deep(bench):
    """The top 100 and 1,000, beside the peer."""
    for k in [100, 1000]:
        bench.tell_peer(k)
        searches = searches_on(bench.reader, bench.rivals(k))
        compare(f"Top {k:,}", searches, bench.sets, bench.options.deep_queries, rounds=2)
        if PEER in searches:
            print_overlap(searches, bench.queries(10))
    bench.tell_peer(10)


def print_overlap(searches, queries):
    """Evidence that the others do the same work. They differ in analysis and in rounding."""
    found = {
        name: [{row[0] for row in search(query)} for query in queries]
        for name, search in searches.items()
    }
    ours = found.pop("pgir")
    total = sum(map(len, ours))
    print()
    for name, theirs in found.items():
        shared = sum(len(a & b) for a, b in zip(ours, theirs, strict=True))
        count = sum(map(len, theirs))
        print(f"{name} returns {count:,} hits to pgir's {total:,}, {shared / total:.0%} the same")


def baseline(bench, name):
    bench.build(name)
    searches = searches_on(bench.reader, {n: bench.statement(n) for n in ["pgir", name]})
    compare("Top 10", searches, bench.sets, bench.options.slow_queries, rounds=1)


def postings(bench):
    """The top 10 by plain SQL over a row for each posting."""
    baseline(bench, PLAIN)


def ts_rank(bench):
    """The top 10 by tsvector, GIN and ts_rank."""
    baseline(bench, "ts_rank")


def models(bench):
    """The other ranking models."""
    search = "SELECT id, score FROM docs.search(%(query)s, 10, pgir.model('{}'))"
    statements = {model: search.format(model) for model in MODELS}
    times = [
        harness.latencies(bench.reader, statements, queries[: bench.options.slow_queries], 1)
        for queries in bench.sets.values()
    ]
    rows = [[model, *(f"{mean(t[model]):.2f}" for t in times)] for model in MODELS]
    print_table(["mean ms", *bench.sets], rows)
