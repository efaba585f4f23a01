"""`filter` and `among` act before the cut at k, and change no score."""

import datetime
import json
import random

import psycopg
import pytest
from corpora import assert_healthy, found, make_docs, one, random_query, random_text, scores, search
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
        ({"tags": {"=": ["x"]}}, [1]),
        ({"tags": ['y"', "z"]}, [2]),
        ({"tags": "x"}, [1, 2]),
        ({"tags": {"!=": "x"}}, [3]),
        ({"tags": {"like": "y_"}}, [2]),
        ({"codes": [2, None]}, [2, 3]),
        ({"meta.a.b": ["1"]}, [1, 2]),
        ({"meta.a.b": "1"}, [2]),
        ({"meta.l": {"=": [1, 2]}}, [1]),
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
        ({"year": {"=": [1]}}, "cannot compare"),
        ({"and": [1]}, "must be a JSON object"),
        ([], "must be a JSON object"),
    ]:
        for function in [search, scores]:
            with pytest.raises(psycopg.Error, match=message):
                function(shelf, "zebra", filter=condition)


@pytest.fixture(params=["without attributes", "pending", "built"])
def shop(db, request):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text DEFAULT 'a', variants jsonb,
                  sizes int[], widths numeric[], price numeric, meta json)""")
    attributes = ["variants.colour", "variants.price", "sizes", "widths", "price", "meta.k"]
    create = "SELECT pgir.create_index('docs', '{body}', analyzer => 'simple', attributes => %s)"
    if request.param != "built":
        db.execute(create, [attributes if request.param == "pending" else None])
    db.execute(r"""INSERT INTO docs (id, variants, sizes, widths, price, meta) VALUES
        (1, '[{"colour": "red", "price": 5}, {"colour": "blue", "price": 25}]',
         '{38,44}', '{1.5,9}', 1.0, '{"k": 5, "note": "\u0000 \ud800"}'),
        (2, '[{"colour": ["red", "green"], "price": 15}, {"colour": "red"}]',
         '{40,40,NULL}', '{2.50}', 1.00, '{"k": [5.0, "5", true]}'),
        (3, '{"colour": "blue", "price": "15"}', '{}', '{2.5}', 2, '{"k": "true"}'),
        (4, '[{"colour": null}, 7]', NULL, NULL, NULL, '{"k": [{"a": 1}, [2], false, null]}')""")
    if request.param == "built":
        db.execute(create, [attributes])
    assert_healthy(db)
    return db


def test_any_element_counts(shop):
    for condition, expected in [
        ({"variants.colour": "red"}, [1, 2]),
        ({"variants.colour": ["green", "blue"]}, [1, 2, 3]),
        ({"variants.colour": {"in": ["green"]}}, [2]),
        ({"variants.colour": {"!=": "red"}}, [3, 4]),
        ({"variants.colour": {"contains": ["red", "blue"]}}, [1]),
        ({"variants.colour": {"like": "gr%"}}, [2]),
        ({"variants.colour": None}, [4]),
        ({"variants.1.colour": "red"}, [2]),
        ({"variants.price": {">": 20}}, [1]),
        ({"variants.price": {">=": 10, "<": 20}}, [2]),
        ({"sizes": {">": 42}}, [1]),
        ({"sizes": {">=": 39, "<": 43}}, [2]),
        ({"not": {"sizes": {"<": 39}}}, [2, 3, 4]),
        ({"widths": {">": 2, "<=": 2.5}}, [2, 3]),
        ({"meta.k": 5}, [1, 2]),
        ({"meta.k": "5"}, [2]),
    ]:
        assert found(shop, "a", filter=condition) == expected, condition


def test_a_facets_value_selects_as_many_rows_as_it_counted(shop):
    expected = {
        "variants.colour": {"red": 2, "blue": 2, "green": 1},
        "variants.price": {"15": 2, "25": 1, "5": 1},
        "sizes": {"38": 1, "40": 1, "44": 1},
        "widths": {"2.5": 2, "1.5": 1, "9": 1},
        "price": {"1.0": 2, "2": 1},
        "meta.k": {"5": 2, "true": 2, "false": 1, "[2]": 1, '{"a": 1}': 1},
    }
    for name, counts in expected.items():
        facets = shop.execute("SELECT value, count FROM docs.facets('a', %s)", [[name]])
        assert dict(facets) == counts
        for value, count in counts.items():
            assert len(found(shop, "a", filter={name: [value]})) == count, (name, value)
