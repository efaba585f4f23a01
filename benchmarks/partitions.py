"""Search time on a partitioned or a distributed table, beside a plain one with the same rows.

With --shards, the DSN is a Citus coordinator's, and --keep names a database that every node has,
with Citus and pgir. All the rankings are checked against the plain table's.
"""

import datetime as dt
import json
import statistics

import harness
from harness import figure, milliseconds, run
from queries import Queries

import pgir

FIRST_DAY, DAYS = dt.date(2015, 1, 1), 4000
SEARCH = "SELECT id, score FROM {}.search(%s, filter => %s)"


def create_partitioned(db, name, count):
    """Returns a filter that names one partition."""
    db.execute(
        f"CREATE TABLE {name} (id int, published date, body text, PRIMARY KEY (id, published))"
        " PARTITION BY RANGE (published)"
    )
    days = [FIRST_DAY + dt.timedelta(DAYS * number // count) for number in range(count + 1)]
    for number in range(count):
        db.execute(
            f"CREATE TABLE {name}_{number} PARTITION OF {name}"
            f" FOR VALUES FROM ('{days[number]}') TO ('{days[number + 1]}')"
        )
    return {"published": {">=": str(days[0]), "<": str(days[1])}}


def create_distributed(db, name, count):
    db.execute(f"CREATE TABLE {name} (id int PRIMARY KEY, published date, body text)")
    db.execute(f"SELECT create_distributed_table('{name}', 'id', shard_count => {count})")


def build(db, table, name):
    statement = f"SELECT pgir.create_index('{table}', '{{body}}', name => '{name}')"
    return milliseconds(run, db, statement) / 1000


def mean_times(db, searches, queries, rounds=3):
    """For each (index, filter), the mean over the queries of the least time. They take turns."""
    times = {}
    for _ in range(rounds):
        for query in queries:
            for place, (index, filter) in enumerate(searches):
                values = [query, filter and json.dumps(filter)]
                taken = milliseconds(run, db, SEARCH.format(index), values, True)
                times.setdefault(place, {}).setdefault(query, []).append(taken)
    return [statistics.mean(map(min, times[place].values())) for place in range(len(searches))]


def check(db, index, filter, queries):
    for query in queries:
        values = [query, filter and json.dumps(filter)]
        hits = run(db, SEARCH.format(index), values)
        hits = [(id[0] if isinstance(id, list) else id, score) for id, score in hits]
        harness.require_same(hits, run(db, SEARCH.format("plain"), values), values)


def measure(database, name, kind, count, queries):
    owner, reader = database
    create = create_partitioned if kind == "partitions" else create_distributed
    filter = create(owner, name, count)
    owner.execute(f"INSERT INTO {name} SELECT id, published, body FROM docs")
    owner.execute(f"GRANT SELECT ON {name} TO PUBLIC")
    owner.execute(f"VACUUM ANALYZE {name}")
    seconds = build(owner, name, name)
    # A role made in another database is unknown to Citus's workers.
    searcher = reader if filter else owner
    searches = [("plain", None), (name, None)]
    searches += [("plain", filter), (name, filter)] if filter else []
    for index, kept in searches[1::2]:
        check(searcher, index, kept, queries[:10])
    times = mean_times(searcher, searches, queries)
    return [f"{count} {kind}", seconds, *times, *([] if filter else [None, None])]


def drop(db, name):
    db.execute("SELECT pgir.drop_index(%s, if_exists => true)", [name])
    db.execute(f"DROP TABLE IF EXISTS {name}")


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--keep", help="a database to use, and to leave with the corpus in it")
    parser.add_argument("--partitions", type=int, nargs="*", default=[12])
    parser.add_argument("--shards", type=int, nargs="*", default=[])
    parser.add_argument("--kind", default="mixed", choices=["mixed", "web", "questions"])
    options = parser.parse_args()
    layouts = [("partitions", count) for count in options.partitions]
    layouts += [("shards", count) for count in options.shards]
    with harness.database(options.dsn, options) as database:
        owner = database.owner
        pgir.install(owner)
        queries = getattr(Queries(owner, options), options.kind)()
        try:
            print(f"The plain table's build took {figure(build(owner, 'docs', 'plain'))} s.")
            harness.print_table(
                [
                    *("Layout", "Build, s", "Plain, ms", "Split, ms"),
                    *("Plain, filtered", "One partition"),
                ]
            )
            for kind, count in layouts:
                try:
                    harness.print_row(measure(database, "split", kind, count, queries))
                finally:
                    drop(owner, "split")
        finally:
            owner.execute("SELECT pgir.drop_index('plain', if_exists => true)")


if __name__ == "__main__":
    main()
