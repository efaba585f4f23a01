"""Stopping the run unless the results that it times are the right ones."""

import sys

from harness import fetch
from systems import PLAIN

EXHAUSTIVE = "SELECT id, score FROM docs.scores(%(query)s) ORDER BY score DESC, id LIMIT {k}"


def require_same(ours, expected, query):
    # A plain query's float sums break ties at random, so ids agree only above the cut.
    certain = {key for key, score in expected if score > expected[-1][1] + 1e-9}
    if (
        len(ours) != len(expected)
        or any(abs(a[1] - b[1]) > 1e-9 for a, b in zip(ours, expected, strict=True))
        or not certain <= {key for key, _ in ours}
    ):
        sys.exit(f"wrong results for {query!r}: {ours} should be {expected}")


def check(bench, label, reference, queries):
    """`reference(k)` is a statement for the true top k."""
    depths = [10, 100, 1000] if "deep" in bench.options.parts else [10]
    for query in queries:
        expected = fetch(bench.reader, reference(depths[-1]), query)
        for k in depths:
            ours = fetch(bench.reader, bench.statement("pgir", k), query)
            require_same(ours, expected[:k], query)
    print(f"\npgir agrees with {label} on all {len(queries)} queries, for k in {depths}")


def against_scores(bench):
    """Check ten queries of each set against scores(), which prunes nothing."""
    check(bench, "scores()", lambda k: EXHAUSTIVE.format(k=k), bench.queries(10))


def against_plain_query(bench):
    """Check every query against BM25 in plain SQL over a row for each posting."""
    bench.build(PLAIN)
    check(bench, "the plain query", lambda k: bench.statement(PLAIN, k), bench.queries())
