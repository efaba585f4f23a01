"""No object of an index shows a deleted, overwritten or hidden row."""

import itertools
import re

import psycopg
import pytest
from corpora import one, store

# Only rows that a reader must not know of have these words, keys and attributes.
SECRETS = re.compile(r"zq[a-z]+|\b7777\d\d\b")
ROWS_IN_ALL = 6 + 47

RELATIONS = """SELECT oid::regclass::text FROM pg_class
               WHERE relnamespace = ANY (%s::regnamespace[])
                 AND relkind IN ('r', 'p', 'v', 'm', 'S')"""
FUNCTIONS = """
    SELECT oid::regproc::text, proargtypes::regtype[]::text[], pronargs - pronargdefaults
    FROM pg_proc
    WHERE pronamespace = ANY (%s::regnamespace[]) AND prorettype <> 'trigger'::regtype"""


def guesses(kind, store):
    """Values to try for an argument. None of them is a secret, or an answer would only echo it."""
    if kind.endswith("._permit"):
        return [f"{store}._permit()", f"ROW(NULL, NULL, NULL, NULL, NULL)::{kind}"]
    if kind.endswith("._scope"):
        return [f"ROW(0, 9, 9, NULL, true, false, NULL, NULL)::{kind}"]
    values = {
        "text": ["'cat'", "'z'", "'zq*'"],
        "text[]": ["'{cat}'"],
        "integer": ["0", "1"],
        "bigint": ["1", "99"],
        "boolean": ["true"],
        "jsonb": ["NULL", "'[\"cat\"]'"],
        "pgir.ranking": ["pgir.bm25()"],
    }
    return [f"{value}::{kind}" for value in values.get(kind, ["NULL"])]


def everything(admin, reader):
    """What the reader gets, answer or error, from each of the index's objects in the catalog."""
    schemas = ["docs", store(admin)]
    sources = [name for (name,) in admin.execute(RELATIONS, [schemas])]
    for name, kinds, required in admin.execute(FUNCTIONS, [schemas]):
        choices = itertools.product(*(guesses(kind, schemas[1]) for kind in kinds[:required]))
        sources += [f"{name}({', '.join(each)})" for each in itertools.islice(choices, 12)]
    sources += ["pgir.indexes", "(SELECT * FROM pg_stats WHERE schemaname ^@ 'pgir_')"]
    seen = {}
    for source in sources:
        try:
            with reader.transaction(force_rollback=True):
                seen[source] = str(reader.execute(f"SELECT x::text FROM {source} AS x").fetchall())
        except psycopg.Error as error:
            seen[source] = f"{error.diag.message_primary} {error.diag.message_detail}"
    return seen


def write(db):
    """Hidden, deleted and overwritten rows, both in the lists and in the log."""
    for start, word in [(0, "old"), (30, "new")]:
        db.execute(f"""
            INSERT INTO docs SELECT {start} + n, 'cat dog', 'mine' FROM generate_series(1, 3) AS n;
            INSERT INTO docs SELECT 777700 + {start} + n, 'cat zqhidden{word}', 'zqtheirs'
                FROM generate_series(1, {23 if start else 24}) AS n;
            INSERT INTO docs VALUES (777799, 'cat zqdeleted{word}', 'mine');
            UPDATE docs SET body = 'cat zqoverwritten{word}' WHERE id = {start} + 1""")
        if not start:
            db.execute("INSERT INTO docs SELECT n, 'dog', 'mine' FROM generate_series(100, 700) n")
        db.execute(f"""DELETE FROM docs WHERE id = 777799 OR id BETWEEN 100 AND 700;
                       UPDATE docs SET body = 'cat [redacted]' WHERE id = {start} + 1""")


@pytest.mark.parametrize("who", ["reader", "tenant", "stranger", "former owner"])
def test_nothing_shows_what_the_table_would_not(db, dsn, admin, connect, make_role, who):
    role, role_dsn = make_role()
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text, tenant text);
                  ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                  CREATE POLICY theirs ON docs USING (tenant = 'mine');
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')""")
    guest = connect(dsn, role_dsn)
    if who == "former owner":
        admin.execute(f"ALTER TABLE docs OWNER TO {role}")
        db, guest = guest, db
    write(db)
    admin.execute("ANALYZE")
    if who == "reader":
        db.execute("DELETE FROM docs WHERE tenant <> 'mine'")
        db.execute("ALTER TABLE docs DISABLE ROW LEVEL SECURITY")
    if who in ("reader", "tenant"):
        db.execute(f"GRANT SELECT ON docs TO {role}")

    seen = everything(admin, guest)
    assert len(seen) > 100
    assert ("redacted" in seen["docs.terms"]) == (who in ("reader", "tenant"))
    assert {source: answer for source, answer in seen.items() if SECRETS.search(answer)} == {}
    if who != "reader":
        assert one(db, "SELECT count(*) FROM docs") == ROWS_IN_ALL
        count = re.compile(rf"(?<![\w.]){ROWS_IN_ALL}(?![\w.])")
        assert {source: answer for source, answer in seen.items() if count.search(answer)} == {}
