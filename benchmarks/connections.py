"""What a connection costs: its first search, and its memory for each further index that it uses."""

from itertools import product
from statistics import median

import harness
import indexes
import psycopg
from kinds import PLAIN
from queries import Queries

import pgir

MODES = ["any", "web", "instant"]
ROWS_OF_A_TENANT = 300
# PostgreSQL decides how to plan a statement on its sixth run, and then keeps the plan.
USES = 8


def first_search(dsn, mode, text):
    with psycopg.connect(dsn, autocommit=True) as db:
        search = f"SELECT id FROM {PLAIN.name}.search(%s, mode => %s)"
        return harness.milliseconds(harness.run, db, search, [text, mode])


def first_searches(readers, texts):
    """A row for each mode: the median ms in each database. They take turns."""
    for mode in MODES:
        times = {name: [] for name in readers}
        for text, (name, reader) in product(texts, readers.items()):
            times[name].append(first_search(harness.dsn_of(reader), mode, text))
        ours, *earlier = map(median, times.values())
        yield [mode, ours, *(cell for ms in earlier for cell in [ms, ours / ms])]


def make_tenant(db, name, texts):
    db.execute(f"CREATE TABLE {name} (id int PRIMARY KEY, body text, category int)")
    rows = "SELECT id, body, mod(id, 10) FROM unnest(%s::text[]) WITH ORDINALITY AS t (body, id)"
    db.execute(f"INSERT INTO {name} {rows}", [texts])
    db.execute(indexes.pgir_index(name, name, ", attributes => '{category}'").build)


def memory(options, texts):
    """The MB of a connection after it has served pages and writes from 0, 1, 2, … indexes."""
    names = [f"tenant_{number}" for number in range(options.indexes)]
    passages = harness.passages(options.corpus, ROWS_OF_A_TENANT)
    held = "SELECT sum(total_bytes)::float8 / 2 ^ 20 FROM pg_backend_memory_contexts"
    with harness.connect(options.dsn) as (owner, _):
        pgir.install(owner)
        for name in names:
            make_tenant(owner, name, passages)
        with psycopg.connect(harness.dsn_of(owner), autocommit=True) as db:
            yield harness.one(db, held)
            for name in names:
                index = pgir.connect(db).index(name)
                for text, passage in zip(texts[:USES], passages, strict=False):
                    index.page(text, mode="instant", facets=["category"])
                    db.execute(f"UPDATE {name} SET body = %s WHERE id = 1", [passage])
                yield harness.one(db, held)


def main():
    parser = harness.parser(__doc__)
    indexes.add_keep_option(parser)
    indexes.add_earlier_option(parser)
    parser.add_argument("--indexes", type=int, default=6, help="for the memory; at least 2")
    parser.set_defaults(queries=20)
    options = parser.parse_args()
    with harness.database(options.dsn, options) as (owner, reader):
        pgir.install(owner)
        indexes.ensure(owner, PLAIN)
        texts = [" ".join(pair) for pair in Queries(owner, options).word_pairs()]
        with indexes.earlier_databases(options) as earlier:
            readers = {indexes.PGIR: reader} | {name: db.reader for name, db in earlier.items()}
            header = [cell for name in earlier for cell in [name, f"pgir ÷ {name}"]]
            rows = first_searches(readers, texts)
            harness.print_table(["First search, median ms", indexes.PGIR, *header], rows)
    bare, first, *further = memory(options, texts)
    harness.print_table(
        ["MB of a new connection", "For the first index", "For each further one"],
        [[bare, first - bare, (further[-1] - first) / len(further)]],
    )


if __name__ == "__main__":
    main()
