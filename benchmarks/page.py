"""The tools of a search page: suggestions, the query language and snippets."""

from statistics import mean, median

import harness
from harness import one, print_table, seconds

PGIR = "SELECT id FROM docs.search(%(query)s, mode => 'query')"
TS_RANK = """SELECT id FROM vectors, websearch_to_tsquery('english', %(query)s) AS q
             WHERE lexemes @@ q ORDER BY ts_rank(lexemes, q) DESC LIMIT 10"""
SNIPPETS = "SELECT docs.snippet(%(query)s, id) FROM docs.search(%(query)s)"
# How often each word is written, counted without the index.
WORD_COUNTS = """SELECT word, count(*) FROM docs, regexp_split_to_table(lower(body), '\\W+') AS word
                 WHERE word = ANY (%s) GROUP BY word"""


def suggestions(db, folder):
    lists = {
        path.name: [line.lower().split("\t") for line in path.read_text().splitlines()[1:]]
        for path in sorted(folder.glob("*.tsv"))
    }
    words = [word for pairs in lists.values() for pair in pairs for word in pair]
    counts = dict(db.execute(WORD_COUNTS, [words]))
    for name, pairs in lists.items():
        fair = [pair for pair in pairs if counts.get(pair[0], 0) < counts.get(pair[1], 0)]
        first = "SELECT (SELECT suggestion FROM docs.suggest(%s, 1))"
        right = mean(one(db, first, [wrong]) == right for wrong, right in fair)
        took = mean(seconds(db, "SELECT * FROM docs.suggest(%s)", [wrong]) for wrong, _ in fair)
        yield [name, str(len(fair)), f"{right:.1%}", f"{1000 * took:.1f}"]


def query_language(db, path):
    entries = harness.json_lines(path)
    for kind in ["intersection", "phrase"]:
        queries = [entry["query"] for entry in entries if entry["tags"][0] == kind]
        times = harness.latencies(db, {"pgir": PGIR, "ts_rank": TS_RANK}, queries, 1)
        yield [kind, *(f"{mean(t):.2f} / {median(t):.2f} / {max(t):.0f}" for t in times.values())]


def snippets(db, sets):
    for name, queries in sets.items():
        statements = {"with": SNIPPETS, "without": harness.PGIR_SEARCH.format(k=10)}
        times = harness.latencies(db, statements, queries, 1)
        yield [name, f"{mean(times['with']) - mean(times['without']):.2f}"]


def report(bench):
    """Suggestions, phrases and snippets."""
    bench.owner.execute("SELECT docs.maintain()")
    bench.build("ts_rank")
    db, folder = bench.reader, bench.options.query_folder
    rows = suggestions(db, folder.parent / "misspellings")
    print_table(["misspellings", "pairs", "first is right", "mean ms"], list(rows))
    rows = query_language(db, folder / "search-benchmark-game.jsonl")
    print_table(["mean / median / longest ms", "pgir", "ts_rank"], list(rows))
    print_table(["", "ms for ten snippets"], list(snippets(db, bench.sets)))
