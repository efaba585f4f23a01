"""Each system's index: how it is built, sized and dropped, and what its build took."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import harness
import psycopg
import queries
from harness import one
from psycopg.types.json import Jsonb

import pgir

PGIR, TEXTSEARCH, PG_SEARCH, GIN = "pgir", "pg_textsearch", "pg_search", "GIN"
ATTRIBUTES = ", attributes => '{category,tenant,shelf}'"


class Index(NamedTuple):
    system: str
    name: str
    build: str
    drop: str
    size: str
    polish: str | None = None  # makes searches faster, and is not timed as part of the build


def pgir_index(name, table="docs", arguments=""):
    return Index(
        PGIR,
        name,
        f"SELECT pgir.create_index('{table}', '{{body}}', name => '{name}'{arguments})",
        f"SELECT pgir.drop_index('{name}', if_exists => true)",
        f"SELECT size FROM pgir.indexes WHERE name = '{name}'",
    )


def native_index(system, name, definition, polish=None):
    return Index(
        system,
        name,
        f"CREATE INDEX {name} ON {definition}",
        f"DROP INDEX IF EXISTS {name}",
        f"SELECT pg_relation_size('{name}')",
        polish,
    )


def textsearch_index(table="docs"):
    name = f"{table}_textsearch"
    definition = f"{table} USING bm25 (body) WITH (text_config = 'english')"
    return native_index(TEXTSEARCH, name, definition, f"SELECT bm25_force_merge('{name}')")


def pg_search_index(db):
    """One segment, the filter columns inside it, and PostgreSQL's stop words."""
    # It drops stop words after stemming, so it needs their stems.
    db.execute(
        "CREATE TEXT SEARCH DICTIONARY pg_temp.stems (template = snowball, language = english)"
    )
    stems = (
        "SELECT array_agg((ts_lexize('pg_temp.stems', word))[1]) FROM unnest(%s::text[]) AS word"
    )
    stop_words = one(db, stems, [queries.stop_words(db)])
    tokenizer = {"type": "default", "stemmer": "English", "stopwords": stop_words}
    definition = f"""docs USING bm25 (id, body, {", ".join(harness.FILTER_COLUMNS)})
        WITH (key_field = 'id', target_segment_count = 1,
              text_fields = '{json.dumps({"body": {"tokenizer": tokenizer}})}')"""
    return native_index(PG_SEARCH, "docs_pg_search", definition)


# GIN searches fastest on stored vectors. They have a table of their own, so as not to widen docs.
STORED_GIN = Index(
    GIN,
    "vectors",
    """CREATE TABLE vectors AS SELECT id, to_tsvector('english', body) AS lexemes FROM docs;
       CREATE INDEX ON vectors USING gin (lexemes);
       GRANT SELECT ON vectors TO PUBLIC""",
    "DROP TABLE IF EXISTS vectors",
    "SELECT pg_total_relation_size('vectors')",
)


def add_keep_option(parser):
    parser.add_argument(
        "--keep", metavar="DATABASE", help="use and keep this one, with its tables and indexes"
    )


def add_reuse_options(parser, systems):
    add_keep_option(parser)
    add = parser.add_argument
    add("--systems", nargs="+", choices=systems, default=systems)
    add("--rebuild", nargs="+", choices=systems, default=[], help="drop their kept indexes first")
    add("--build-only", action="store_true", help="stop when the indexes are built")


def add_earlier_option(parser):
    parser.add_argument(
        "--earlier",
        nargs="+",
        default=[],
        metavar="DATABASE",
        help="also time the default index that another version of pgir built and kept there",
    )


@contextmanager
def earlier_databases(options):
    """{name: connections}. Nothing is installed or built in them."""
    with ExitStack() as stack:
        yield {
            name: stack.enter_context(harness.connect(options.dsn, name))
            for name in options.earlier
        }


def install(db, system):
    """Make a system ready, and return its version; None if the server does not have it."""
    if system == PGIR:
        pgir.install(db)
        return version("pgir")
    if system == GIN:
        return one(db, "SHOW server_version")
    if system not in one(db, "SHOW shared_preload_libraries"):
        print(f"{system} is not on this server, and is left out")
        return None
    db.execute(f"CREATE EXTENSION IF NOT EXISTS {system}")
    return one(db, "SELECT extversion FROM pg_extension WHERE extname = %s", [system])


def forget(db, systems):
    """Drop these systems' indexes. pgir itself goes too, since its tables may have changed."""
    for name, (system, drop, _) in _builds(db).items():
        if system in systems:
            db.execute(drop)
            db.execute("DELETE FROM builds WHERE name = %s", [name])
    if PGIR in systems:
        db.execute("DROP SCHEMA IF EXISTS pgir CASCADE")


def ensure(db, index):
    """Build an index unless it was kept, and return the figures of its build."""
    if kept := _builds(db).get(index.name):
        return kept[2] | {"kept": True}
    db.execute(index.drop)
    seconds, memory = _watch(db, index.build)
    if index.polish:
        db.execute(index.polish)
    harness.settle(db)
    figures = {"system": index.system, "index": index.name, "seconds": seconds}
    figures |= {"megabytes": megabytes(db, index), "memory": memory}
    row = [index.name, index.system, index.drop, Jsonb(figures)]
    db.execute("INSERT INTO builds VALUES (%s, %s, %s, %s)", row)
    return figures | {"kept": False}


def megabytes(db, index):
    return one(db, index.size) / 2**20


def print_builds(builds):
    harness.print_table(
        ["Build", "Index", "Seconds", "MB on disk", "MB of memory", "Built"],
        [
            [build[key] for key in ["system", "index", "seconds", "megabytes", "memory"]]
            + ["in an earlier run" if build["kept"] else "now"]
            for build in builds
        ],
    )


def _builds(db):
    db.execute(
        "CREATE TABLE IF NOT EXISTS builds (name text, system text, drop text, figures jsonb)"
    )
    return {name: rest for name, *rest in db.execute("TABLE builds")}


def _watch(db, sql):
    """The seconds that a statement takes, and the most private memory of any one process."""
    # A connection of its own starts with no memory left over from other work.
    with (
        psycopg.connect(harness.dsn_of(db), autocommit=True) as builder,
        ThreadPoolExecutor(1) as pool,
    ):
        running, memory = pool.submit(harness.milliseconds, builder.execute, sql), 0
        while not running.done():
            memory = max(memory, _private_megabytes(db))
            time.sleep(0.1)
    return running.result() / 1000, memory


def _private_megabytes(watcher):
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
