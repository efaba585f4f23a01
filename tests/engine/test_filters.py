"""`filter` and `among` act before the cut at k, and change no score."""

import datetime
import json
import random

import psycopg
import pytest
from corpora import found, make_docs, one, random_query, random_text, scores, search
from oracle import Collection, assert_same_hits, ranking


def test_weak_matches_behind_many_strong_ones_are_found(db):
    make_docs(db, ["cat cat"] * 100 + ["cat and many more words"] * 2)
    db.execute(
        "ALTER TABLE docs ADD grp text DEFAULT 'X'; UPDATE docs SET grp = 'Y' WHERE id > 100"
    )
    everything = scores(db, "cat")
    expected = [(101, everything[101]), (102, everything[102])]
    assert search(db, "cat", k=5, filter={"grp": "Y"}) == expected
    assert search(db, "cat", k=5, among=[102, 101, 101, 999]) == expected
    assert sorted(scores(db, "cat", filter={"grp": "Y"}).items()) == expected
    joined = "SELECT id, score FROM docs.scores('cat') JOIN docs USING (id) WHERE grp = 'Y'"
    assert sorted(db.execute(joined)) == expected
    matches = """SELECT array_agg(id) FROM docs.matches('cat', filter => '{"grp": "Y"}',
                                                        among => '{1, 101}')"""
    assert one(db, matches) == [101]


@pytest.mark.parametrize("nothing", ["'{}'", "NULL", "(SELECT array_agg(1) WHERE false)"])
def test_among_nothing_keeps_nothing(db, nothing):
    make_docs(db, ["a"])
    db.execute("INSERT INTO docs VALUES (2, 'a')")
    for call in ["search('a'", "scores('a'", "matches('a'", "search('a', filter => '{}'"]:
        assert one(db, f"SELECT count(*) FROM docs.{call}, among => {nothing})") == 0


@pytest.mark.parametrize("statistics", ["none", "fresh", "stale"])
def test_every_plan_is_exact(db, statistics):
    rng = random.Random(3)
    texts = [random_text(rng) for _ in range(3000)]
    make_docs(db, texts)
    db.execute("ALTER TABLE docs ADD n int, SET (autovacuum_enabled = off)")
    db.execute("UPDATE docs SET n = id" if statistics != "stale" else "UPDATE docs SET n = 2000")
    if statistics != "none":
        db.execute("ANALYZE docs")
    db.execute("UPDATE docs SET n = id; UPDATE docs SET body = 'w1 w2 w9' WHERE id % 400 = 1")
    oracle = Collection(dict(db.execute("SELECT id, body FROM docs")))
    for _ in range(60):
        query, limit = random_query(rng), rng.choice([0, 3, 30, 300, 1500, 2999])
        skip, mode = rng.choice([0, 4]), rng.choice(["any", "any", "all"])
        expected = {k: s for k, s in oracle.scores(query, mode=mode).items() if k <= limit}
        hits = search(db, query, filter={"n": {"<=": limit}}, skip=skip, mode=mode)
        assert_same_hits(hits, ranking(expected)[skip : skip + 10])


@pytest.fixture
def shelf(db):
    db.execute("CREATE SCHEMA elsewhere; CREATE EXTENSION citext SCHEMA elsewhere")
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text DEFAULT 'a', year int, day date,
                  tags text[], codes int[], meta jsonb, mail elsewhere.citext,
                  "o'dd" text, ok bool)""")
    rows = [
        (
            1,
            2019,
            datetime.date(2019, 5, 1),
            ["x"],
            [1],
            {"a": {"b": 1}, "l": [1, 2]},
            "A@b",
            "';--",
        ),
        (2, 2021, datetime.date(2021, 5, 1), ["x", 'y"'], [2], {"a": {"b": "1"}}, "c@d", "\\"),
        (
            3,
            None,
            None,
            [],
            None,
            {"a": {"b": 10}, "l": [3], "n": None, "x.y": 2},
            None,
            "%s $1 %1$s",
        ),
    ]
    for key, *rest, meta, mail, odd in rows:
        db.execute(
            "INSERT INTO docs VALUES (%s, DEFAULT, %s, %s, %s, %s, %s, %s, %s, %s)",
            [key, *rest, json.dumps(meta), mail, odd, key == 1],
        )
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    return db


def test_the_filter_language(shelf):
    for condition, expected in [
        ({}, [1, 2, 3]),
        ({"year": 2019}, [1]),
        ({"year": "2019", "ok": True}, [1]),
        ({"year": {">=": 2020, "<": 2024}}, [2]),
        ({"year": {">": 2019.5, "<": 10**10}}, [2]),
        ({"year": None}, [3]),
        ({"year": {"!=": None}}, [1, 2]),
        ({"year": {"!=": 2019}}, [2, 3]),
        ({"year": {"in": [2019, None]}}, [1, 3]),
        ({"year": {"in": []}}, []),
        ({"year": [2021.0, 10**10]}, [2]),
        ({"year": {"not in": [2021]}}, [1, 3]),
        ({"day": {"<": "2020-01-01"}}, [1]),
        ({"or": [{"year": 2019}, {"and": [{"id": 3}, {"ok": False}]}]}, [1, 3]),
        ({"or": []}, []),
        ({"not": {"year": 2019}}, [2, 3]),
        ({"tags": {"contains": ["x", 'y"']}}, [2]),
        ({"tags": {"contains": "x"}}, [1, 2]),
        ({"tags": ["x"]}, [1]),
        ({"codes": {"overlaps": [2, 5]}}, [2]),
        ({"meta.a.b": 1}, [1]),
        ({"meta.a.b": {">": 2}}, [3]),
        ({"meta.a.b": {"<": 2}}, [1]),
        ({"meta.a.b": {"in": ["1", 10]}}, [2, 3]),
        ({"meta.n": None}, [1, 2, 3]),
        ({"meta.l.0": 3}, [3]),
        ({"meta.l": {"overlaps": [2, 3]}}, [1, 3]),
        ({"meta": {"contains": {"a": {"b": "1"}}}}, [2]),
        ({"meta.x.y": {">": 1}}, [3]),
        ({"meta.a.b": {"like": "1_"}}, [3]),
        ({"or": [{"mail": {"like": "a@%"}}, {"mail": {"ilike": "C%"}}]}, [2]),
        ({"mail": "a@B"}, [1]),
        ({"o'dd": "';--"}, [1]),
        ({"o'dd": {"in": ["\\", "%s $1 %1$s", "' OR true"]}}, [2, 3]),
        ({"meta.') OR (true": "x"}, []),
    ]:
        assert found(shelf, "a", filter=condition) == expected, condition


def test_bad_filters_raise_even_when_nothing_matches(shelf):
    for condition, message in [
        ({"yaer": 1}, "no column 'yaer'"),
        ({"id = id OR true --": 1}, "no column"),
        ({"year.x": 1}, "no column"),
        ({"year": {"~": 1}}, "unknown operator '~'"),
        ({"year": {"= 1 OR 1 =": 1}}, "unknown operator"),
        ({"year": "1 OR true"}, "invalid input syntax for type integer"),
        ({"year": {"<": None}}, "cannot compare"),
        ({"year": {"contains": 1}}, "needs an array"),
        ({"tags": "x"}, "cannot compare"),
        ({"and": [1]}, "must be a JSON object"),
        ([], "must be a JSON object"),
    ]:
        for function in [search, scores]:
            with pytest.raises(psycopg.Error, match=message):
                function(shelf, "zebra", filter=condition)
