"""Small tables and seeded random texts for the engine's tests."""

import json

from oracle import Collection, assert_same_hits, ranking

VOCABULARY = [f"w{rank}" for rank in range(1, 201)]
ZIPF = [1 / rank for rank in range(1, 201)]


def random_text(rng, longest=30):
    """Words by Zipf's law, some in bursts, as in real text."""
    words = rng.choices(VOCABULARY, ZIPF, k=rng.randint(0, longest))
    if words and rng.random() < 0.2:
        words += [rng.choice(words)] * rng.randint(1, 6)
    return " ".join(words)


def random_query(rng):
    return " ".join(rng.choices(VOCABULARY, rng.choice([ZIPF, None]), k=rng.randint(1, 9)))


def make_docs(db, texts, analyzer="simple", name="docs"):
    """Table and index `name`, with ids from 1."""
    db.execute(f"CREATE TABLE {name} (id int PRIMARY KEY, body text)")
    db.execute(
        f"INSERT INTO {name} SELECT id, body"
        " FROM unnest(%s::text[]) WITH ORDINALITY AS given (body, id)",
        [list(texts)],
    )
    db.execute("SELECT pgir.create_index(%s, '{body}', analyzer => %s)", [name, analyzer])


def make_titled(db, rows, options=""):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, title text, body text)")
    with db.cursor() as cursor:
        numbered = [(key, *row) for key, row in enumerate(rows, 1)]
        cursor.executemany("INSERT INTO docs VALUES (%s, %s, %s)", numbered)
    db.execute(f"SELECT pgir.create_index('docs', '{{title,body}}'{options})")


def make_written_docs(db, rng):
    """An index with main lists, recent segments and a log. Returns its texts."""
    make_docs(db, [random_text(rng) for _ in range(1500)])
    db.execute("UPDATE docs SET body = body || ' w3 w40' WHERE id % 25 = 0")
    db.execute("DELETE FROM docs WHERE id % 300 = 1; INSERT INTO docs VALUES (0, 'w1 w1 w7 new')")
    return dict(db.execute("SELECT id, body FROM docs"))


def call(function, query, model=None, **arguments):
    """The SQL and the values for one of an index's functions, with named arguments."""
    if "filter" in arguments:
        arguments["filter"] = json.dumps(arguments["filter"])
    if arguments.get("among"):
        arguments["among"] = [str(key) for key in arguments["among"]]
    named = "".join(f", {name} => %({name})s" for name in arguments)
    if model:
        named += ", model => pgir.model(%(model)s)"
    return f"{function}(%(query)s{named})", {"query": query, "model": model, **arguments}


def search(db, query, index="docs", **arguments):
    sql, values = call(f"{index}.search", query, **arguments)
    rows = db.execute(f"SELECT rank, id, score FROM {sql}", values).fetchall()
    first = arguments.get("skip", 0) + 1
    assert [rank for rank, _, _ in rows] == list(range(first, first + len(rows)))
    return [(key, score) for _, key, score in rows]


def found(db, query, **arguments):
    return [key for key, _ in search(db, query, **arguments)]


def scores(db, query, index="docs", **arguments):
    sql, values = call(f"{index}.scores", query, **arguments)
    return dict(db.execute(f"SELECT id, score FROM {sql}", values))


def matches(db, query, index="docs", **arguments):
    sql, values = call(f"{index}.matches", query, **arguments)
    return sorted(key for (key,) in db.execute(f"SELECT id FROM {sql}", values))


def one(db, sql, values=None):
    return db.execute(sql, values).fetchone()[0]


def explained(db, query, key, **arguments):
    sql, values = call("docs.explain", query, id=key, **arguments)
    return one(db, f"SELECT coalesce(sum(score), 0) FROM {sql}", values)


def assert_exact(db, *queries, table="docs", index="docs", k=10):
    """Searches agree with the oracle on the rows that `db` sees."""
    oracle = Collection(dict(db.execute(f"SELECT id, body FROM {table}")))
    for query in queries:
        assert_same_hits(search(db, query, index, k=k), ranking(oracle.scores(query))[:k])


def assert_healthy(db, index="docs"):
    assert db.execute(f"SELECT * FROM {index}.verify()").fetchall() == []


def store(db, index="docs"):
    """The schema that holds an index's tables and private functions."""
    return one(db, "SELECT store FROM pgir.indexes WHERE name = %s", [index])


def in_store(db, sql):
    """The SQL, with the private names of index `docs` pointed at its store."""
    return sql.replace("docs._", f"{store(db)}._")


def replace_the_template(db):
    """Do to every index what a release with new functions, but the same tables, does."""
    db.execute("""CREATE OR REPLACE FUNCTION pgir._template_checksum() RETURNS text
                  LANGUAGE sql STABLE AS $$ SELECT 'another' $$""")
    for (schema,) in db.execute("SELECT schema FROM pgir._outdated").fetchall():
        db.execute("CALL pgir._upgrade_index(%s::oid)", [schema])


def rewrite(db, function, old, new):
    function = in_store(db, function)
    source = one(db, "SELECT pg_get_functiondef(%s::regproc)", [function])
    assert old in source
    db.execute(source.replace(old, new))


def crowd_the_slots(db):
    """Make lengths run out of slots, as they otherwise do only with millions of rows."""
    for function in ["docs._claim_slots", "docs._free_slots"]:
        rewrite(db, function, "_slots_for_length(", "least(40, 40 + ")
    db.execute("SELECT docs.rebuild()")
