"""How often mode instant puts the wanted entry of a catalogue first, beside Meilisearch.

A catalogue is a file of title<TAB>maker lines, with the best known first. Both systems run with
their defaults. The keys are shuffled, so that neither learns what is popular from a tie.
"""

import random
from itertools import islice
from statistics import mean

import harness
import meili
import typists
from indexes import PGIR
from typists import Entry

import pgir


def parse_options():
    parser = harness.parser(__doc__, "a file of title<TAB>maker lines")
    add = parser.add_argument
    add("--known", type=int, default=3000, help="people look for this many of the first entries")
    add("--mode", choices=["instant", "web"], default="instant")
    add("--misses", action="store_true", help="list the queries that pgir gets wrong")
    parser.set_defaults(queries=150)
    return parser.parse_args()


def read_entries(options):
    lines = options.corpus.read_text(encoding="utf-8").splitlines()[: options.rows]
    keys = random.Random(0).sample(range(len(lines)), len(lines))
    return [Entry(key, *line.split("\t")) for key, line in zip(keys, lines, strict=True)]


def draw_queries(kind, entries, options):
    """Pairs of what was typed and the entry that was wanted."""
    rng = random.Random(f"{options.seed} {kind.__name__}")
    known = [entry for entry in entries[: options.known] if entry.words]
    rng.shuffle(known)
    typed = ((kind(entry.words, entry.surname, rng), entry) for entry in known)
    return list(islice(((text, entry) for text, entry in typed if text), options.queries))


def pgir_searcher(database, entries, mode):
    owner, reader = database
    pgir.install(owner)
    owner.execute("CREATE TABLE entries (id int PRIMARY KEY, title text, maker text)")
    with owner.cursor().copy("COPY entries FROM STDIN") as copy:
        for entry in entries:
            copy.write_row(entry)
    owner.execute("GRANT SELECT ON entries TO PUBLIC")
    owner.execute("SELECT pgir.create_index('entries', '{title,maker}')")
    owner.execute("VACUUM ANALYZE")
    search = "SELECT id FROM entries.search(%s, mode => %s) ORDER BY rank"
    return lambda text: [key for (key,) in reader.execute(search, [text, mode])]


def meili_searcher(client, entries):
    settings = {"searchableAttributes": ["title", "maker"]}
    client.build("entries", settings, [entry._asdict() for entry in entries])
    return lambda text: [hit["id"] for hit in client.search("entries", q=text, limit=10)["hits"]]


def try_kind(kind, queries, search, by_key):
    """The ms of each query, and the misses: what was typed, wanted and put first."""
    times, misses = [], []
    for text, wanted in queries:
        ms, keys = harness.timed(search, text)
        times.append(ms)
        first = by_key[keys[0]] if keys else None
        if not first or not typists.is_wanted(kind, wanted, first):
            misses.append((text, wanted, first))
    return times, misses


def print_misses(misses):
    def describe(entry):
        return f"{entry.title} / {entry.maker}" if entry else "nothing"

    rows = [
        [kind.__name__, text, describe(wanted), describe(first)]
        for kind, found in misses.items()
        for text, wanted, first in found
    ]
    harness.print_table(["Kind", "Typed", "Wanted", "First"], rows)


def main():
    options = parse_options()
    entries = read_entries(options)
    by_key = {entry.id: entry for entry in entries}
    queries = {kind: draw_queries(kind, entries, options) for kind in typists.KINDS}
    queries = {kind: drawn for kind, drawn in queries.items() if drawn}
    times, misses = {}, {}
    with harness.connect(options.dsn) as database, meili.server() as client:
        rows = sorted(entries)
        searchers = {PGIR: pgir_searcher(database, rows, options.mode)}
        if client:
            searchers[f"{meili.NAME} {client.version()}"] = meili_searcher(client, rows)
        for system, search in searchers.items():
            times[system], misses[system] = [], {}
            for kind, drawn in queries.items():
                taken, misses[system][kind] = try_kind(kind, drawn, search, by_key)
                times[system] += taken

    def percent_right(kinds):
        asked = sum(len(queries[kind]) for kind in kinds)
        missed = [sum(len(found[kind]) for kind in kinds) for found in misses.values()]
        return [f"{100 * (1 - count / asked):.1f}" for count in missed]

    if options.misses:
        print_misses(misses[PGIR])
    table = [[typists.KINDS[kind], *percent_right([kind])] for kind in queries]
    table += [["**All**", *percent_right(queries)], ["Mean ms", *map(mean, times.values())]]
    harness.print_table(["The wanted entry is first, %", *searchers], table)


if __name__ == "__main__":
    main()
