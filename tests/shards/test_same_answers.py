"""Answers depend on the visible rows alone: not on partitions, attributes, folds or policies."""

import datetime as dt
import itertools
import random

import psycopg
import pytest
from corpora import assert_healthy, one, random_text

import pgir

WORDS = [
    *["red", "gate", "gates", "gated", "garden", "gas", "run", "running", "runner", "ran", "boot"],
    *["boots", "waterproof", "water", "proof", "rain", "coat", "raincoat", "the", "of", "who"],
    *["café", "cafe", "naïve", "Wi-Fi", "KX77120", "don't", "λόγος", "книга", "книги", "東京都"],
]
# So many that a short start cannot stand for them all.
RARE_WORDS = [f"ga{a}{b}q" for a, b in itertools.product("abcdefghijklmnop", repeat=2)]


def draw_text(rng):
    common = rng.choices(WORDS, [1 / (3 + n) for n in range(len(WORDS))], k=rng.randint(0, 7))
    return " ".join(common + rng.choices(RARE_WORDS, k=rng.choice([0, 1, 1, 2])))


def draw_row(rng, key, tenant):
    return key, tenant, rng.randrange(4), draw_text(rng)[:25], draw_text(rng)


def draw_call(rng):
    """A call on index {}, and its values."""

    def word():
        whole = rng.choice(rng.choice([WORDS, WORDS, WORDS, RARE_WORDS]))
        at = rng.randrange(len(whole))
        slipped = whole[:at] + whole[at + 1 :]
        return rng.choice([whole, whole, whole, whole[: at + 1], slipped]).strip("-'")

    a, b, c = word(), word(), word()
    plain = [a, f"{a} {b}", f"{a} {b} {c}", f"{a} ga"]
    box = [*plain, f'"{a} {b}"', f"{a} -{b}", f'"{a}" {b}']
    language = [f'"{a} {b}" OR {c}', f"{a} NOT {b}", f"{a}* {b}", f"{a}~ OR title:{b}", "ga*"]
    mode, texts = rng.choice(
        [
            *[("any", plain), ("all", plain), ("query", language), ("web", box), ("instant", box)],
            *[("complete", [*plain, "g", "red ", "red g"]), ("suggest", plain)],
        ]
    )
    narrowed = rng.choice([None, None, '{"shelf": 1}', '{"shelf": {">": 0}, "id": {"<": 200}}'])
    call = "search(%s, %s, filter => %s, mode => %s)"
    values = [rng.choice(texts), rng.choice([3, 10, 400]), narrowed, mode]
    if mode in ("complete", "suggest"):
        call, values = f"{mode}(%s, %s, filter => %s)", values[:3]
    return "SELECT * FROM {}." + call, values


def make_layout(db, rng, name, rows, *, partitions=0, attributes="", history=None, policy=None):
    """A table and its index, in which a reader sees just these rows."""

    def write(some):
        db.execute(
            f"INSERT INTO {name} SELECT * FROM unnest("
            "%s::int[], %s::int[], %s::int[], %s::text[], %s::text[]) ON CONFLICT (id) DO UPDATE"
            " SET (tenant, shelf, title, body) ="
            " (excluded.tenant, excluded.shelf, excluded.title, excluded.body)",
            list(map(list, zip(*some, strict=True))),
        )

    columns = "id int PRIMARY KEY, tenant int, shelf int, title text, body text"
    db.execute(f"CREATE TABLE {name} ({columns}) {'PARTITION BY HASH (id)' if partitions else ''}")
    for rest in range(partitions):
        bounds = f"FOR VALUES WITH (MODULUS {partitions}, REMAINDER {rest})"
        db.execute(f"CREATE TABLE {name}_{rest} PARTITION OF {name} {bounds}")
    db.execute(f"GRANT SELECT ON {name} TO PUBLIC")
    if policy:
        db.execute(f"ALTER TABLE {name} ENABLE ROW LEVEL SECURITY")
        db.execute(f"CREATE POLICY some_rows ON {name} USING ({policy})")
        write([draw_row(rng, key, tenant=2) for key in range(1000, 1300)])
    late = rng.sample(rows, 120) if history else []
    write([row for row in rows if row not in late])
    if history:
        gone = [*range(2000, 2080), *(key for key, *_ in late[:60])]
        write([draw_row(rng, key, tenant=1) for key in gone])
    create = "SELECT pgir.create_index(%s, '{title,body}', weights => '{3,1}', attributes => %s)"
    db.execute(create, [name, f"{{{attributes}}}"])
    if history:
        write(late)
        db.execute(f"DELETE FROM {name} WHERE id >= 2000")
        if history == "folded":
            db.execute(f"SELECT {name}.maintain()")
        pending = one(db, "SELECT pending FROM pgir.indexes WHERE name = %s", [name])
        assert (pending > 0) == (history == "pending")


@pytest.mark.parametrize("seed", range(2))
def test_random_calls_answer_alike_on_every_layout(db, make_role, seed):
    rng = random.Random(seed)
    rows = [draw_row(rng, key, tenant=1) for key in range(350)]
    choices = {
        "partitions": [0, 0, 2, 5],
        "attributes": ["", "", "shelf", "id,shelf"],
        "history": [None, "pending", "pending", "folded"],
        "policy": [None, "tenant = 1", "tenant = 1", "tenant + id / 5000 = 1"],
    }
    shuffled = [rng.sample(values, len(values)) for values in choices.values()]
    layouts = [dict(zip(choices, each, strict=True)) for each in zip(*shuffled, strict=True)]
    make_layout(db, rng, "plain", rows)
    for number, layout in enumerate(layouts):
        make_layout(db, rng, f"other{number}", rows, **layout)

    answered = 0
    with psycopg.connect(make_role()[1], dbname=db.info.dbname, autocommit=True) as reader:
        for _ in range(60):
            call, values = draw_call(rng)
            expected = reader.execute(call.format("plain"), values).fetchall()
            answered += bool(expected)
            for number, layout in enumerate(layouts):
                found = reader.execute(call.format(f"other{number}"), values).fetchall()
                assert found == expected, (call, values, layout)
    assert answered > 30


# With a composite key on partitions, every function and view answers as for a plain table.
# {id} shows a column of keys as the plain table has them. {key} is row 7, and {keys} are a few.
CALLS = [
    *(
        f"rank, {{id}}, score FROM {{index}}.search({arguments})"
        for arguments in [
            "'w1 w5 w30', k => 20",
            "'w1 w5', mode => 'all', skip => 3",
            "'w2 w9', model => pgir.model('tfidf')",
            "'w2 w9', model => pgir.model('dirichlet')",
            "'\"w1 w2\" OR w15* NOT w3', mode => 'query'",
            "'w1 w3', filter => '{{\"day\": \"2030-01-02\"}}'",
            '\'w1 w3\', filter => \'{{"tenant": 1, "day": {{">": "2030-01-01"}}}}\'',
            "'w1 w3', among => {keys}",
            "'\"w1 w2\" -w3', mode => 'web', filter => '{{\"day\": \"2030-01-02\"}}'",
            "'w2 w1', mode => 'instant'",
            "'w1 w3', k => 2, boost => 'n', collapse => 'tenant'",
        ]
    ),
    "{id}, score FROM {index}.scores('w4 w8')",
    "{id} FROM {index}.matches('w4 w8', mode => 'all', filter => '{{\"n\": {{\"<\": 200}}}}')",
    "{id} FROM {index}.keys('{{\"tenant\": 1}}')",
    "* FROM {index}.count('w4 w8', filter => '{{\"day\": \"2030-01-02\"}}')",
    "* FROM {index}.facets('w4', '{{tenant,day}}')",
    "* FROM {index}.explain('w1 w2', {key})",
    "* FROM {index}.snippet('w1 w2', {key})",
    "* FROM {index}.suggest('w1 ww12')",
    "* FROM {index}.complete('w1 w1')",
    "* FROM {index}.top_terms(among => {keys})",
    "* FROM {index}.expand('w5', relevant => {keys})",
    "rank, {id}, score FROM {index}.more_like_this({key})",
    "* FROM {index}.stats",
    "* FROM {index}.terms",
    "{id}, length FROM {index}.documents",
    "term, {id}, weight FROM {index}.bm25 WHERE term = 'w9'",
    "term, tf FROM {index}.postings WHERE id = {key}",
    "{id}, position FROM {index}.positions WHERE term = 'w9'",
    "{id}, tf FROM {index}.field_postings WHERE term = 'w9'",
]
FEW = "FROM plain WHERE n % 6 = 1"
PLAIN = {"index": "plain", "id": "id", "key": "7", "keys": f"ARRAY(SELECT n {FEW})"}
PARTED = {
    "index": "parted",
    "id": "(id ->> 0)::int",
    "key": "parted.make_key(7, '2030-01-02')",
    "keys": f"ARRAY(SELECT parted.make_key(n, day) {FEW})",
}


@pytest.fixture
def twins(db):
    rng = random.Random(1)
    db.execute("""
        CREATE TABLE plain (n int PRIMARY KEY, day date, tenant int, body text);
        CREATE TABLE parted (LIKE plain, PRIMARY KEY (n, day)) PARTITION BY RANGE (day);
        CREATE TABLE first PARTITION OF parted FOR VALUES FROM ('2030-01-01') TO ('2030-01-02');
        CREATE TABLE second PARTITION OF parted FOR VALUES FROM ('2030-01-02') TO ('2030-01-03');
        CREATE TABLE old PARTITION OF parted FOR VALUES FROM ('2029-01-01') TO ('2030-01-01');
        CREATE TABLE rest PARTITION OF parted DEFAULT;
        INSERT INTO parted VALUES (0, '2029-01-01', 1, 'w1 w1 w9 w1000 ww12')""")
    texts = [random_text(rng) + " w1" * (n == 6) for n in range(400)]
    for table in ["plain", "parted"]:
        db.execute(
            f"INSERT INTO {table} SELECT n, '2030-01-01'::date + n::int %% 3, n %% 2, body"
            " FROM unnest(%s::text[]) WITH ORDINALITY AS given (body, n)",
            [texts],
        )
        db.execute(f"""
            SELECT pgir.create_index('{table}', '{{body}}', analyzer => 'simple',
                                     attributes => '{{tenant}}');
            UPDATE {table} SET body = body || ' w3 w155' WHERE n % 20 = 3;
            UPDATE {table} SET day = day + 1 WHERE n % 50 = 0 AND n > 0;
            DELETE FROM {table} WHERE n % 60 = 59""")
    db.execute("DROP TABLE old")


def assert_same_answers(db, calls):
    for call in calls:
        expected = sorted(db.execute("SELECT " + call.format(**PLAIN)), key=str)
        assert expected, call
        assert sorted(db.execute("SELECT " + call.format(**PARTED)), key=str) == expected, call


@pytest.mark.parametrize("policy", [None, "tenant = 1", "n % 4 <> 0"])
def test_every_function_and_view(db, twins, make_role, policy):
    reader, dsn = make_role()
    for table in ["plain", "parted"]:
        db.execute(f"GRANT SELECT ON {table} TO {reader}")
        if policy:
            db.execute(f"""ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
                           CREATE POLICY some_rows ON {table} USING ({policy})""")
    with psycopg.connect(dsn, autocommit=True) as connection:
        assert_same_answers(connection, CALLS)
    assert_healthy(db, "parted")


def test_vectors(db, admin, twins):
    if not one(db, "SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'"):
        pytest.skip("the server has no pgvector")
    admin.execute("CREATE EXTENSION vector")
    for table in ["plain", "parted"]:
        db.execute(f"""
            ALTER TABLE {table} ADD embedding vector(2);
            SELECT pgir.attach_vectors('{table}', 'embedding', metric => 'l2')""")
        db.execute(f"SELECT pgir.set_embedding_model('{table}', 'toy')")
        after = None
        while batch := db.execute(
            "SELECT id::text, fingerprint, format('[%%s,%%s]', length(passage), fingerprint %% 999)"
            f" FROM {table}.unembedded(150, %s)",
            [after],
        ).fetchall():
            store = f"SELECT {table}.store_embeddings('toy', %s, %s, %s)"
            assert one(db, store, list(map(list, zip(*batch, strict=True)))) == len(batch)
            after = batch[-1][0]
        db.execute(f"UPDATE {table} SET body = 'w1', day = day + 1 WHERE n = 8")
    calls = [
        "{id} FROM {index}.unembedded(10)",
        "rank, {id} FROM {index}.nearest('[40,3]', exact => true, among => {keys})",
        "distance FROM {index}.nearest('[40,3]', ef_search => 400)",
        "rank, {id}, score FROM {index}.hybrid('w5', '[40,3]', filter => '{{\"tenant\": 1}}')",
    ]
    assert_same_answers(db, calls)


def test_results_join_to_the_table(db, twins):
    joined = db.execute("""
        SELECT n, body FROM parted.search('w5') AS hit, parted.split_key(hit.id)
        JOIN parted USING (n, day) ORDER BY rank""").fetchall()
    plain = "SELECT n, body FROM plain.search('w5') JOIN plain ON n = id ORDER BY rank"
    assert joined == db.execute(plain).fetchall()


def test_a_key_follows_renames_and_ignores_the_time_zone(db):
    db.execute("""
        CREATE TABLE docs (at timestamptz NOT NULL, "a, b" text NOT NULL, body text,
                           UNIQUE (at, "a, b"));
        SELECT pgir.create_index('docs', '{body}', key => '"a, b", at');
        SET TimeZone = 'Asia/Tokyo'; INSERT INTO docs VALUES ('2030-01-01 09:00:00.5', 'x', 'cat');
        SET TimeZone = 'America/Lima'; UPDATE docs SET body = 'dog';
        SELECT docs.count('dog', filter => '{"body": "dog"}');
        ALTER TABLE docs RENAME at TO moment""")
    assert one(db, """SELECT docs.count('dog', filter => '{"body": "dog"}')""") == 1
    db.execute("CALL pgir.alter_index('docs')")
    assert one(db, "SELECT key FROM pgir.indexes") == '"a, b", moment'
    assert one(db, "SELECT id FROM docs.search('dog')") == ["x", "2030-01-01T00:00:00.5+00:00"]
    assert_healthy(db)
    moment = dt.datetime(2030, 1, 1, 1, 0, 0, 500000, dt.timezone(dt.timedelta(hours=1)))
    assert pgir.connect(db).index("docs").snippet("dog", ("x", moment)) == "<mark>dog</mark>"


def test_tied_keys_of_text_order_by_code_point(make_database):
    dsn = make_database("ENCODING 'UTF8' LOCALE_PROVIDER icu ICU_LOCALE 'en'")
    keys = [[shop, f"{letter}{n}"] for shop in [10, 9] for letter in "aBé_Z" for n in range(70)]
    with psycopg.connect(dsn, autocommit=True) as db:
        db.execute(
            "CREATE TABLE t (shop int, code text, n int, body text, PRIMARY KEY (shop, code))"
        )
        db.cursor().executemany("INSERT INTO t VALUES (%s, %s, 1, 'cat')", keys)
        db.execute("SELECT pgir.create_index('t', '{body}')")
        for k in [3, 500]:
            for more in ["", ", mode => 'instant'", ", boost => 'n'", ", sort => 'n'"]:
                hits = db.execute(f"SELECT id FROM t.search('cat', {k}{more})")
                assert [key for (key,) in hits] == sorted(keys)[:k], more


def test_part_of_a_key_is_refused(db, twins):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="not unique") as error:
        db.execute("SELECT pgir.create_index('parted', '{body}', key => 'n', name => 'other')")
    assert "n, day" in error.value.diag.message_hint


def test_python_takes_and_gives_tuples(client, twins):
    parted, plain = client.index("parted"), client.index("plain")
    hits = parted.search("w5")
    assert [hit.row for hit in hits] == [hit.row for hit in plain.search("w5")]
    assert hits[0].id == (hits[0].row["n"], str(hits[0].row["day"]))
    assert parted.page("w5").hits[0].id == hits[0].id
    assert parted.scores("w5", among=[hits[0].id]) == {hits[0].id: hits[0].score}

    day, key = dt.date(2030, 1, 2), (999, "2030-01-02")
    assert parted.upsert([{"n": 999, "day": day, "body": "cat"}]) == [key]
    assert parted.upsert([{"n": 999, "day": day, "body": "dog"}]) == [key]
    assert parted.matches("dog") == [key]
    assert parted.get([(999, day)], columns=["body"]) == {key: {"body": "dog"}}
    assert parted.delete([key]) == 1
