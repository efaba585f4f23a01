"""The systems inside PostgreSQL: how each is built, sized and searched."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import harness
import psycopg
from harness import one, print_table, seconds

PEER = "pg_textsearch"
PLAIN = "row per posting"


class System(NamedTuple):
    build: str
    size: str
    search: str


SYSTEMS = {
    "pgir": System(
        "SELECT pgir.create_index('docs', '{{body}}', analyzer => '{analyzer}')",
        "SELECT size FROM pgir.indexes",
        harness.PGIR_SEARCH,
    ),
    PEER: System(
        "CREATE INDEX peer ON {table} USING bm25 (body) WITH (text_config = '{analyzer}')",
        "SELECT pg_relation_size('peer')",
        harness.TEXTSEARCH,
    ),
    # BM25 written afresh: the slow baseline, and the check on pgir.
    PLAIN: System(
        """CREATE TABLE plain_postings AS SELECT term, id, tf, length FROM docs.bm25;
        CREATE INDEX ON plain_postings (term) INCLUDE (id, tf, length);
        CREATE TABLE plain_terms AS SELECT term, count(*) AS df FROM plain_postings GROUP BY term;
        ALTER TABLE plain_terms ADD PRIMARY KEY (term);
        CREATE TABLE plain_stats AS TABLE docs.stats""",
        "SELECT pg_total_relation_size('plain_postings')",
        """SELECT id, sum(ln(1 + (documents - df + 0.5::float8) / (df + 0.5::float8))
            * tf * 2.2::float8
            / (tf + 1.2::float8 * (0.25::float8 + 0.75::float8 * length / avg_length))) AS score
        FROM plain_stats, plain_terms AS t,
             LATERAL (SELECT id, tf, length FROM plain_postings WHERE term = t.term OFFSET 0) AS p
        WHERE term = ANY (ARRAY(SELECT term FROM pgir.tokenize(%(query)s, '{analyzer}')))
        GROUP BY id ORDER BY score DESC, id LIMIT {k}""",
    ),
    "ts_rank": System(
        """CREATE TABLE vectors AS SELECT id, to_tsvector('{analyzer}', body) AS lexemes FROM docs;
        CREATE INDEX ON vectors USING gin (lexemes)""",
        "SELECT pg_total_relation_size('vectors')",
        """SELECT id FROM vectors, CAST(
            replace(plainto_tsquery('{analyzer}', %(query)s)::text, ' & ', ' | ') AS tsquery) AS q
        WHERE lexemes @@ q ORDER BY ts_rank(lexemes, q) DESC LIMIT {k}""",
    ),
}


class Bench:
    """One run: its connections, queries and options, and the systems built so far."""

    def __init__(self, owner, reader, sets, options):
        self.owner, self.reader, self.sets, self.options = owner, reader, sets, options
        self.built = set()
        # pgir and, if the server has it, the peer. Only writes need them on separate tables.
        self.tables = {"pgir": "docs"}
        if harness.has_textsearch(owner):
            self.tables[PEER] = "rival" if "writes" in options.parts else "docs"
            self.tell_peer(10)
        if self.tables.get(PEER) == "rival":
            owner.execute("CREATE TABLE rival AS TABLE docs")
            owner.execute("ALTER TABLE rival ADD PRIMARY KEY (id)")
            harness.settle(owner)

    def tell_peer(self, k):
        """It learns a LIMIT while planning. From a cached plan it ranks this many instead."""
        if PEER in self.tables:
            setting = f"SET pg_textsearch.default_limit = {k}"
            self.owner.execute(f"ALTER DATABASE {self.owner.info.dbname} {setting}")
            self.reader.execute(setting)

    def queries(self, each=None):
        return [query for queries in self.sets.values() for query in queries[:each]]

    def statement(self, name, k=10):
        return self._filled(name, SYSTEMS[name].search, k)

    def rivals(self, k=10):
        return {name: self.statement(name, k) for name in self.tables}

    def build(self, *names):
        """Build those not yet built, and print what it took."""
        rows = []
        for name in names:
            if name not in self.built:
                took, memory = watch(self.owner, self._filled(name, SYSTEMS[name].build))
                harness.settle(self.owner)
                size = one(self.owner, SYSTEMS[name].size) / 2**20
                rows.append([name, f"{took:.1f}", f"{size:.1f}", f"{memory:.0f}"])
                self.built.add(name)
        if rows:
            print_table(["", "build s", "MB", "private MB"], rows)

    def _filled(self, name, sql, k=None):
        return sql.format(table=self.tables.get(name), analyzer=self.options.analyzer, k=k)


def watch(db, sql):
    """The seconds that a statement takes, and the most private memory of any one process."""
    # A connection of its own starts with no memory left over from other work.
    with (
        psycopg.connect(harness.dsn_of(db), autocommit=True) as builder,
        ThreadPoolExecutor(1) as pool,
    ):
        running, memory = pool.submit(seconds, builder, sql), 0
        while not running.done():
            memory = max(memory, private_megabytes(db))
            time.sleep(0.1)
    return running.result(), memory


def private_megabytes(watcher):
    """The most private memory that one of the working processes holds, if they are local."""
    pids = watcher.execute(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
        " AND state = 'active' AND pid <> pg_backend_pid()"
    )
    most = 0
    for (pid,) in pids:
        try:
            status = Path(f"/proc/{pid}/status").read_text()
            most = max(most, int(status.split("RssAnon:")[1].split()[0]) / 1024)
        except (OSError, IndexError):
            continue
    return most
