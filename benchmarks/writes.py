"""What writes cost in time, WAL and space, and what they do to searching, beside the peers.

Each system has its own copy of the table. The parts run in this order:
"""

import json
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import mean

import harness
import indexes
import psycopg
from harness import milliseconds, one, print_row, print_table
from indexes import GIN, PGIR, TEXTSEARCH
from queries import Queries

NO_INDEX, ATTRIBUTES = "no index", "pgir with attributes"
COLUMNS = "id, body, category, tenant, shelf"
INSERT = f"""INSERT INTO {{}} ({COLUMNS})
             VALUES (%(id)s, %(body)s, mod(%(id)s, 10), mod(%(id)s, 97), mod(%(id)s, 997))"""
UPDATE = "UPDATE {} SET body = %(body)s WHERE id = %(id)s"
DELETE = "DELETE FROM {} WHERE id = %(id)s"
GIN_DEFINITION = "for_gin USING gin (to_tsvector('english', body))"
# Each system's table and index.
SUBJECTS = {
    NO_INDEX: ("bare", None),
    GIN: ("for_gin", indexes.native_index(GIN, "for_gin_lexemes", GIN_DEFINITION)),
    TEXTSEARCH: ("rival", indexes.textsearch_index("rival")),
    PGIR: ("ours", indexes.pgir_index("ours", "ours")),
    ATTRIBUTES: ("attributed", indexes.pgir_index("attributed", "attributed", indexes.ATTRIBUTES)),
}
SEARCHES = {
    TEXTSEARCH: """SELECT id FROM rival
                   ORDER BY body <@> to_bm25query(%s, 'rival_textsearch') LIMIT 10""",
    PGIR: "SELECT id, score FROM ours.search(%s)",
}
WRITERS = 8


class Bench:
    """One run: its connections and options, and the systems that the server has."""

    def __init__(self, database, options):
        self.owner, self.reader, self.options = *database, options
        self.queries = Queries(self.owner, options)
        self.rng = self.queries.generator("writes")
        self.texts = harness.passages(options.corpus, 100_000)
        self.owner.execute(f"SET synchronous_commit = {options.synchronous_commit}")
        indexes.forget(self.owner, options.rebuild)
        present = [system for system in options.systems if indexes.install(self.owner, system)]
        self.tables, self.builds = {}, {}
        for name, (table, index) in SUBJECTS.items():
            if (index is None or index.system in present) and (
                name != ATTRIBUTES or options.attributes
            ):
                self.tables[name] = table
                self.copy_table(table)
                if index:
                    self.builds[name] = indexes.ensure(self.owner, index)

    def copy_table(self, table, rows="ALL"):
        if not one(self.owner, "SELECT to_regclass(%s)", [table]):
            self.owner.execute(f"""
                CREATE TABLE {table} AS SELECT {COLUMNS} FROM docs LIMIT {rows};
                ALTER TABLE {table} ADD PRIMARY KEY (id);
                GRANT SELECT ON {table} TO PUBLIC""")

    def old_rows(self, table, count):
        """New texts for rows chosen at random, each row once as far as they last."""
        keys = one(self.owner, f"SELECT array_agg(id ORDER BY id) FROM {table}")
        return self._rows(islice(cycle(self.rng.sample(keys, len(keys))), count))

    def new_rows(self, table, count):
        first = one(self.owner, f"SELECT coalesce(max(id), 0) + 1 FROM {table}")
        return self._rows(range(first, first + count))

    def growth(self, name):
        """The index's size now, as a multiple of its size when built."""
        return indexes.megabytes(self.owner, SUBJECTS[name][1]) / self.builds[name]["megabytes"]

    def require_exact(self, index):
        """Searches agree with an exhaustive ranking, and the index has all the table's rows."""
        exhaustive = f"SELECT id, score FROM {index}.scores(%s) ORDER BY score DESC, id LIMIT 10"
        for query in self.queries.web()[:5]:
            ours = harness.run(self.owner, f"SELECT id, score FROM {index}.search(%s)", [query])
            harness.require_same(ours, harness.run(self.owner, exhaustive, [query]), query)
        missing = f"SELECT (SELECT count(*) FROM public.{index}) - documents FROM {index}.stats"
        if one(self.owner, missing):
            raise AssertionError(f"index {index} and its table differ in their number of rows")

    def _rows(self, keys):
        return [{"id": key, "body": self.rng.choice(self.texts)} for key in keys]


def write_each(db, statement, table, rows):
    sql = statement.format(table)
    return [milliseconds(db.execute, sql, row) for row in rows]


def paced(rate, seconds, rows):
    """The rows, at this rate, until the time is up."""
    start = time.perf_counter()
    for number, row in enumerate(harness.within(seconds, rows)):
        time.sleep(max(0, start + number / rate - time.perf_counter()))
        yield row


def single_rows(bench):
    """Updates, inserts and deletes, a row and a transaction at a time."""
    db, count = bench.owner, bench.options.writes
    wal = "SELECT pg_current_wal_insert_lsn() - '0/0'"
    yield ["Write", "System", "Mean ms", "99th percentile", "Longest", "WAL a row, kB"] + [
        "Time ÷ GIN",
        "WAL ÷ GIN",
        "Size ÷ built",
    ]
    for label, statement, choose in [
        ("update", UPDATE, bench.old_rows),
        ("insert", INSERT, bench.new_rows),
        ("delete", DELETE, bench.old_rows),
    ]:
        # The tables hold the same keys, unless an earlier run left some of the systems out.
        state, gin = bench.rng.getstate(), None
        for name, table in bench.tables.items():
            bench.rng.setstate(state)
            rows = choose(table, count)
            # Every system starts with nothing to vacuum, and pays for its own full-page images.
            db.execute("VACUUM")
            db.execute("CHECKPOINT")
            before = one(db, wal)
            times = write_each(db, statement, table, rows)
            cost = [mean(times), float(one(db, wal) - before) / count / 1000]
            gin = cost if name == GIN else gin
            spread = [harness.percentile(times, 99), max(times)]
            ratios = [cost[0] / gin[0], cost[1] / gin[1]] if gin else [None, None]
            growth = bench.growth(name) if name in bench.builds else None
            yield [label, name, cost[0], *spread, cost[1], *ratios, growth]


def write_steadily(dsn, table, rows, options, started):
    """How many updates a second were made."""
    with psycopg.connect(dsn, autocommit=True) as db:
        db.execute(f"SET synchronous_commit = {options.synchronous_commit}")
        started.set()
        done = write_each(db, UPDATE, table, paced(options.rate, options.seconds, rows))
        return len(done) / options.seconds


def searching(bench):
    """Searches at rest, and beside a steady writer, by turns."""
    options, queries = bench.options, bench.queries.mixed()
    context = multiprocessing.get_context("spawn")
    bench.reader.execute("SET pg_textsearch.default_limit = 10")
    yield ["System", "At rest, ms", "Beside the writer", "Ratio", "Writes a second"]

    def search(sql):
        """The mean over the queries, however many times each has had its turn."""
        times = {}
        for query in harness.within(options.seconds, cycle(queries)):
            times.setdefault(query, []).append(
                milliseconds(harness.run, bench.reader, sql, [query])
            )
        return mean(map(mean, times.values()))

    with context.Manager() as manager, ProcessPoolExecutor(1, context) as pool:
        for name in filter(SEARCHES.__contains__, bench.tables):
            table, sql, turns = bench.tables[name], SEARCHES[name], []
            for query in queries:
                harness.run(bench.reader, sql, [query])
            for _ in range(2):
                rows = bench.old_rows(table, round(options.rate * options.seconds))
                at_rest, started = search(sql), manager.Event()
                dsn = harness.dsn_of(bench.owner)
                writer = pool.submit(write_steadily, dsn, table, rows, options, started)
                started.wait(60)
                turns.append([at_rest, search(sql), writer.result()])
            at_rest, busy, rate = map(mean, zip(*turns, strict=True))
            yield [name, at_rest, busy, busy / at_rest, rate]


def insert_without_pause(dsn, table, first_key, options, barrier):
    """The ms of each commit."""
    texts = harness.passages(options.corpus, 20_000)
    keys = range(first_key, 2**31, WRITERS)
    rows = ({"id": key, "body": texts[key % len(texts)]} for key in keys)
    with psycopg.connect(dsn, autocommit=True) as db:
        db.execute(f"SET synchronous_commit = {options.synchronous_commit}")
        barrier.wait(60)
        return write_each(db, INSERT, table, harness.within(options.flood, rows))


def flood(bench):
    """Eight writers that insert without a pause, and ten searches of pgir a second."""
    # pgir is searched while GIN's table is written too, which shows what busy cores alone cost.
    options, db, queries = bench.options, bench.owner, bench.queries.mixed()
    context, dsn = multiprocessing.get_context("spawn"), harness.dsn_of(db)
    pending = "SELECT pending FROM pgir.indexes WHERE name = 'ours'"
    yield ["System", "Rows a second", "÷ GIN", "99th percentile, ms", "Longest"] + [
        "Most pending",
        "Search at rest, ms",
        "Meanwhile",
        "Ratio",
    ]

    def search(query):
        return milliseconds(harness.run, bench.reader, SEARCHES[PGIR], [query])

    def at_rest():
        """The first pass warms the caches."""
        return [dict(zip(queries, map(search, queries), strict=True)) for _ in range(2)][-1]

    with context.Manager() as manager, ProcessPoolExecutor(WRITERS, context) as pool:
        gin = None
        for name in filter(bench.tables.__contains__, [GIN, PGIR]):
            table, barrier = bench.tables[name], manager.Barrier(WRITERS + 1)
            first_key = one(db, f"SELECT max(id) + 1 FROM {table}")
            harness.settle(db)
            before = at_rest()
            writers = [
                pool.submit(insert_without_pause, dsn, table, first_key + n, options, barrier)
                for n in range(WRITERS)
            ]
            barrier.wait(60)
            turns = paced(10, options.flood, cycle(queries))
            watched = [(query, search(query), one(db, pending)) for query in turns]
            times = [ms for writer in writers for ms in writer.result()]
            rate = len(times) / options.flood
            gin = rate if name == GIN else gin
            row = [name, rate, gin and rate / gin, harness.percentile(times, 99), max(times)]
            # The table grows meanwhile, so a search at rest is timed at both of its sizes.
            asked, busy, log_sizes = zip(*watched, strict=True)
            db.execute("SELECT ours.maintain()")
            db.execute("VACUUM ANALYZE")
            after = at_rest()
            calm = mean((before[query] + after[query]) / 2 for query in asked)
            yield [*row, f"{max(log_sizes):,}", calm, mean(busy), mean(busy) / calm]


def levelling(bench):
    """Each index's size under steady updates, with only autovacuum to help."""
    options, names = bench.options, list(bench.builds)
    tenth = options.duration / 10
    yield ["Seconds", "Updates a second", *(f"{name} ÷ built" for name in names)]
    for step in range(1, 11):
        rows = bench.old_rows(bench.tables[names[-1]], max(1, round(options.rate * tenth)))
        done = 0
        for row in paced(options.rate, tenth, rows):
            done += 1
            for name in names:
                bench.owner.execute(UPDATE.format(bench.tables[name]), row)
        yield [step * tenth, done / tenth, *map(bench.growth, names)]


def drop_scratch(db, table):
    db.execute("SELECT pgir.drop_index(%s, if_exists => true)", [table])
    db.execute(f"DROP TABLE IF EXISTS {table}")


def one_transaction(bench):
    """Single-row inserts in one transaction, into an index made on an empty table."""
    db, count = bench.owner, bench.options.inserts
    yield ["Inserts", "First tenth, ms each", "Last tenth", "Ratio", "COMMIT, s", "In all, s"]
    drop_scratch(db, "growing")
    bench.copy_table("growing", rows=0)
    db.execute(indexes.pgir_index("growing", "growing").build)
    rows = bench.new_rows("growing", count)
    db.execute("BEGIN")
    times = write_each(db, INSERT, "growing", rows)
    commit = milliseconds(db.execute, "COMMIT") / 1000
    first, last = mean(times[: count // 10]), mean(times[-(count // 10) :])
    bench.require_exact("growing")
    drop_scratch(db, "growing")
    yield [f"{count:,}", first, last, last / first, commit, sum(times) / 1000 + commit]


def routes(bench):
    """Updates of a plain table, through a partition's parent, and as a replica."""
    db, count, state = bench.owner, bench.options.writes // 4, bench.rng.getstate()
    yield ["Route", "Singly, ms", "Singly ÷ plain", "In bulk, ms a row", "In bulk ÷ plain"]
    together = """UPDATE {} AS old SET body = new.body FROM unnest(%s::int[], %s::text[])
                  AS new (id, body) WHERE old.id = new.id"""
    plain = None
    for route in ["plain", "parent", "replica"]:
        drop_scratch(db, "routed")
        db.execute("DROP TABLE IF EXISTS parent")
        bench.copy_table("routed", rows=100_000)
        target = "parent" if route == "parent" else "routed"
        if route == "parent":
            db.execute("""CREATE TABLE parent (LIKE routed) PARTITION BY RANGE (id);
                          ALTER TABLE parent ATTACH PARTITION routed DEFAULT""")
        db.execute(indexes.pgir_index("routed", "routed").build)
        db.execute("VACUUM ANALYZE routed")
        bench.rng.setstate(state)
        singly, batch = bench.old_rows(target, count), bench.old_rows(target, count)
        columns = [[row[key] for row in batch] for key in ["id", "body"]]
        # This is how logical replication applies its changes.
        db.execute(
            f"SET session_replication_role = {'replica' if route == 'replica' else 'origin'}"
        )
        each = mean(write_each(db, UPDATE, target, singly))
        bulk = milliseconds(db.execute, together.format(target), columns) / count
        db.execute("RESET session_replication_role")
        bench.require_exact("routed")
        plain = plain or [each, bulk]
        yield [route, each, each / plain[0], bulk, bulk / plain[1]]
    drop_scratch(db, "routed")


PARTS = {
    "single": single_rows,
    "searching": searching,
    "levelling": levelling,
    "transaction": one_transaction,
    "routes": routes,
    "flood": flood,
}
QUICK_PARTS = ["single", "searching", "transaction", "routes"]


def parse_options():
    parser = harness.parser(__doc__ + "".join(f"\n  {n:13}{p.__doc__}" for n, p in PARTS.items()))
    indexes.add_reuse_options(parser, [PGIR, TEXTSEARCH, GIN])
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=QUICK_PARTS)
    add("--json", type=Path, help="write the figures to this file too")
    add("--flood", type=float, default=600, help="seconds of it, for each system")
    add("--attributes", action="store_true", help="add a pgir index with three attributes")
    add("--writes", type=int, default=12_000, help="of each sort, for single; a quarter for routes")
    add("--rate", type=int, default=300, help="updates a second, for searching and levelling")
    add("--seconds", type=float, default=4, help="of each turn at searching")
    add("--duration", type=float, default=600, help="seconds of levelling")
    add("--inserts", type=int, default=50_000, help="in the one transaction")
    add("--synchronous-commit", choices=["on", "off"], default="off", help="on times the disk too")
    options = parser.parse_args()
    if "flood" in options.parts and PGIR not in options.systems:
        parser.error("flood needs pgir among the systems")
    return options


def main():
    options = parse_options()
    with harness.database(options.dsn, options) as database:
        bench = Bench(database, options)
        report = {"server": harness.describe(bench.owner), "builds": list(bench.builds.values())}
        indexes.print_builds(report["builds"])
        for name in [] if options.build_only else filter(options.parts.__contains__, PARTS):
            rows, report[name] = PARTS[name](bench), []
            print_table(header := next(rows))
            for row in rows:
                print_row(row)
                report[name].append(dict(zip(header, row, strict=True)))
        for name in {PGIR, ATTRIBUTES} & set(bench.tables):
            bench.require_exact(bench.tables[name])
    if options.json:
        options.json.write_text(json.dumps(report, indent=1))


if __name__ == "__main__":
    main()
