"""search with boost and collapse, against every match's score multiplied and grouped in Python."""

import random

import psycopg
import pytest
from corpora import found, make_docs, one, random_query, random_text, scores, search
from oracle import Collection
from psycopg import errors

BOOSTS = {
    "heavy": ("float8", lambda rng: None if rng.random() < 0.1 else 1 / (1e-4 + rng.random())),
    "small": ("numeric", lambda rng: None if rng.random() < 0.01 else rng.randrange(99) / 1024),
    "views": ("bigint", lambda rng: int(20 / (1e-4 + rng.random()))),
    "share": (
        "float4",
        lambda rng: None if rng.random() < 0.01 else 2**-12 / rng.random() // 2**-20 * 2**-20,
    ),
    "stars": ("int", lambda rng: rng.randrange(4)),
}
MODELS = ["bm25", "bim", "in_expb2", "dirichlet", "jelinek_mercer", "tfidf"]


@pytest.fixture
def rows(db):
    rng = random.Random(5)
    rows = {
        id: {"id": id, "body": random_text(rng, 12), "shelf": id % 3}
        | {"parent": rng.choice([None, 0, 0, 0, 0, rng.randrange(60)])}
        | {name: draw(rng) for name, (_, draw) in BOOSTS.items()}
        for id in range(1500)
    }
    boosts = ", ".join(f"{name} {type}" for name, (type, _) in BOOSTS.items())
    db.execute(
        f"CREATE TABLE docs (id int PRIMARY KEY, body text, shelf int, parent int, {boosts})"
    )
    with db.cursor().copy("COPY docs FROM STDIN") as copy:
        for row in rows.values():
            copy.write_row(list(row.values()))
    db.execute(
        "SELECT pgir.create_index('docs', '{body}', analyzer => 'simple', attributes => '{shelf}')"
    )
    return rows


def keep_as_attributes(db):
    db.execute("CALL pgir.alter_index('docs', attributes => %s)", [["shelf", *BOOSTS]])


def add_btree(db):
    db.execute("CREATE INDEX ON docs (heavy); ANALYZE docs")


def reordered(plain, rows, boost=None, collapse=None):
    factors = {id: 1 if rows[id].get(boost) is None else rows[id][boost] for id in plain}
    best = {}
    for id, score in sorted(
        ((id, score * factors[id]) for id, score in plain.items()), key=lambda h: (-h[1], h[0])
    ):
        value = rows[id].get(collapse)
        best.setdefault(("alone", id) if value is None else value, (id, score))
    return list(best.values())


def test_any_request_is_reordered_exactly(db, rows, make_role):
    rng = random.Random(8)
    role, dsn = make_role()
    db.execute(f"""GRANT SELECT ON docs TO {role}; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY most ON docs USING (shelf <> 1)""")
    with psycopg.connect(dsn, autocommit=True) as reader:
        for turn in range(100):
            if turn == 45:
                keep_as_attributes(db)
            elif turn == 20:
                db.execute("; ".join(f"CREATE INDEX ON docs ({name})" for name in BOOSTS))
            query, mode = rng.choice(
                [(random_query(rng) + " w1", "any")] * 4
                + [("w1 w2", "all"), ('"w1 w2" OR w4', "query"), ("w2 OR NOT w1", "query")]
                + [("w1", "web"), ("w1 -w3", "web"), ("w2 w1", "instant"), ("w1", "instant")]
            )
            request = {"model": rng.choice(MODELS), "mode": mode} | rng.choice(
                [{}, {}, {"filter": {"shelf": 0}}, {"filter": {"id": {">": 99}}}]
                + [{"among": rng.sample(list(rows), 1000)}]
            )
            columns = rng.choice(
                [{"boost": rng.choice(list(BOOSTS))}] * 2
                + [{"collapse": "parent"}, {"boost": "heavy", "collapse": "parent"}]
            )
            connection, k, skip = rng.choice([db, db, reader]), *rng.choice([(1, 0), (5, 3)])
            expected = reordered(scores(connection, query, **request), rows, **columns)
            actual = search(connection, query, k=k, skip=skip, **request, **columns)
            assert actual == expected[skip : skip + k], (query, request, columns)


@pytest.mark.parametrize("prepare", [add_btree, keep_as_attributes])
def test_a_heavy_tail_spares_most_matches(db, rows, prepare):
    prepare(db)
    last = found(db, "w1 w2", k=2000)[-1]
    rows[last]["heavy"] = 1e300
    db.execute("UPDATE docs SET heavy = 1e300 WHERE id = %s", [last])
    plain = Collection({id: row["body"] for id, row in rows.items()}).scores("w1 w2")
    fetched = "SELECT pg_stat_get_xact_tuples_returned('docs_pkey'::regclass)"
    with db.transaction():
        (before,) = db.execute(fetched).fetchone()
        scans = one(db, "SELECT pg_stat_get_xact_numscans('docs'::regclass)")
        hits = search(db, "w1 w2", k=3, boost="heavy")
        assert 0 < db.execute(fetched).fetchone()[0] - before < len(plain) / 4
        assert one(db, "SELECT pg_stat_get_xact_numscans('docs'::regclass)") == scans
    assert dict(hits) == pytest.approx(dict(reordered(plain, rows, "heavy")[:3]))


@pytest.mark.parametrize("prepare", [lambda db: None, add_btree, keep_as_attributes])
def test_a_negative_boost_is_an_error_in_any_match(db, rows, prepare):
    last = found(db, "w1", k=2000)[-1]
    db.execute("UPDATE docs SET heavy = -0.5 WHERE id = %s", [last])
    prepare(db)
    with pytest.raises(errors.DataError, match=f"heavy is -0.5 in the row with key {last}"):
        search(db, "w1", k=1, boost="heavy")
    assert search(db, "w1", k=1, boost="heavy", filter={"id": {"!=": last}})


def test_columns_of_any_kind(db):
    make_docs(db, ["cat cat", "cat", "cat dog", "cat dog bird"])
    db.execute("""
        ALTER TABLE docs ADD "the price" numeric, ADD meta json, ADD odd float4;
        UPDATE docs SET "the price" = (ARRAY[1.0, 1.00, 2, 2])[id], odd = 'NaN',
            meta = (ARRAY['{"n": null}', '{"n": null}', '{"n": 9}', '{"n": 9.0}'])[id]::json""")
    assert found(db, "cat", collapse="the price") == [1, 3]
    assert found(db, "cat", collapse="meta.n") == [1, 2, 3]
    assert found(db, "cat", boost="meta.n") == [3, 4, 1, 2]
    assert found(db, "cat", k=2**62, boost="id", collapse="id") == [4, 3, 2, 1]
    assert found(db, "cat", k=0, boost="id") == found(db, "fish", collapse="id") == []
    for columns, message in [
        ({"boost": "body"}, "has type text, which is not a number"),
        ({"boost": "odd"}, "odd is NaN"),
        ({"boost": "id; --"}, "boost: table .*docs has no column"),
        ({"collapse": "nothing"}, "collapse: table .*docs has no column"),
    ]:
        with pytest.raises(psycopg.Error, match=message):
            search(db, "cat", **columns)


def test_the_columns_need_a_grant(db, rows, make_role):
    role, dsn = make_role()
    db.execute(f"GRANT SELECT (id, body, stars) ON docs TO {role}")
    with psycopg.connect(dsn, autocommit=True) as reader:
        assert search(reader, "w1", boost="stars") == search(db, "w1", boost="stars")
        for columns in [{"boost": "shelf"}, {"collapse": "shelf"}, {"boost": "heavy"}]:
            with pytest.raises(errors.InsufficientPrivilege):
                search(reader, "w1", **columns)


@pytest.mark.parametrize("mode", ["any", "instant"])
def test_explain_adds_up_to_the_boosted_score(client, rows, mode):
    docs = client.index("docs")
    for hit in docs.search("w3 w1", 3, mode=mode, boost="heavy"):
        *words, last = docs.explain("w3 w1", hit.id, mode=mode, boost="heavy")
        assert words == docs.explain("w3 w1", hit.id, mode=mode)
        assert (last.word, last.idf) == ("(boost)", rows[hit.id]["heavy"])
        assert sum(word.score for word in words) + last.score == pytest.approx(hit.score)
    assert docs.explain("w1", -1, boost="heavy") == []


def test_from_python(client, db, rows):
    docs, columns = client.index("docs"), {"boost": "heavy", "collapse": "parent"}
    expected = reordered(scores(db, "w3"), rows, **columns)[2:5]
    assert [(hit.id, hit.score) for hit in docs.search("w3", 3, skip=2, **columns)] == expected
    assert [(hit.id, hit.score) for hit in docs.page("w3", 3, skip=2, **columns).hits] == expected
