"""The Python spellings of the SQL functions."""

import datetime
import math
import uuid

import psycopg
import pytest
import sqlalchemy

import pgir

# "cat" in "cat cat dog" beside "dog", worked by hand.
CAT_SCORE = 0.8355746834147286


def ids(hits):
    return [hit.id for hit in hits]


def test_a_hit_has_rank_id_score_and_row(pets):
    row = {"id": 1, "text": "cat cat dog", "year": 2019}
    assert pets.search("cats") == [pgir.Hit(1, 1, pytest.approx(CAT_SCORE), row)]
    assert pets.search("cats", columns=["year"])[0].row == {"year": 2019}
    assert pets.search("cats", columns=[])[0].row == {}


def test_every_option_reaches_the_sql(pets):
    assert ids(pets.search("dog")) == [2, 1]
    assert ids(pets.search("dog", k=1)) == [2]
    assert [(hit.rank, hit.id) for hit in pets.search("dog", skip=1)] == [(2, 1)]
    assert ids(pets.search("dog cat", mode="all")) == [1]
    assert ids(pets.search("dog", filter={"year": {"<": 2020}})) == [1]
    assert ids(pets.search("dog", filter={"year": {"in": {2021, 2022}}})) == [2]
    assert ids(pets.search("dog", among=iter([1]))) == [1]
    assert pets.search("dog", among=[]) == []
    # At b = 0 and tf = 1, the score is the idf.
    idf = pytest.approx(math.log(1.2))
    assert pets.scores("dog", model=pgir.bm25(b=0)) == {1: idf, 2: idf}
    assert pets.scores("cat", model=pgir.bm25()) == {1: pytest.approx(CAT_SCORE)}
    lucene = pgir.bm25(k1=1.2, variant="lucene")
    assert pets.scores("cat", model=lucene) == {1: pytest.approx(CAT_SCORE / 2.2)}
    assert sorted(pets.matches("cat dog")) == [1, 2]
    assert pets.matches("cat dog", mode="all") == [1]


def test_explain(pets):
    assert pets.explain("cats", 1) == [
        pgir.TermScore("cats", "cat", 2, 1, 3, pytest.approx(math.log(2)), pytest.approx(CAT_SCORE))
    ]


def test_looking_after_an_index(client, pets, db):
    db.execute("INSERT INTO pets VALUES (3, 'bird bird')")
    assert client.indexes()[0].pending > 0
    pets.maintain()
    (info,) = client.indexes()
    assert (info.name, info.source, info.fields, info.pending) == ("pets", "pets", ["text"], 0)
    assert pets.stats() == pgir.Stats(3, 6, 2)
    assert pets.verify() == []

    db.execute("ALTER TABLE pets DISABLE TRIGGER USER")
    db.execute("DELETE FROM pets WHERE id = 3")
    assert pets.verify() != []
    pets.rebuild()
    assert pets.search("bird") == []

    client.drop_index("pets")
    client.drop_index("pets", if_exists=True)
    assert client.indexes() == []


def test_tokenize(client):
    assert [token.term for token in client.tokenize("realized features")] == ["realiz", "featur"]
    assert [token.term for token in client.tokenize("The Cats", "simple")] == ["the", "cats"]


def test_awkward_names_and_a_uuid_key(client, db):
    key, day = uuid.uuid4(), datetime.date(2020, 1, 2)
    db.execute('CREATE SCHEMA "My S"')
    db.execute('CREATE TABLE "My S"."50%s" ("a""b" uuid PRIMARY KEY, "$1" text, rank date)')
    db.execute(f"""INSERT INTO "My S"."50%s" VALUES ('{key}', 'cat', '{day}')""")
    index = client.create_index('"My S"."50%s"', ["$1"], weights=[2])

    (hit,) = client.index(index.name).search("cat", among=[key], filter={"rank": day})
    assert hit.row == {'a"b': key, "$1": "cat", "rank": day}
    assert index.explain("cat", key)[0].tf == 2


def test_a_reader_gets_the_columns_it_may_read(pets, db, make_role):
    reader, reader_dsn = make_role()
    db.execute(f"GRANT SELECT (id, text) ON pets TO {reader}")
    with pgir.connect(reader_dsn) as client:
        assert client.index("pets").search("cat")[0].row == {"id": 1, "text": "cat cat dog"}


def test_an_open_index_follows_changes_to_its_table(pets, db):
    for _ in range(8):  # until the statement is prepared
        pets.search("cat")
    db.execute("ALTER TABLE pets ALTER year TYPE text")
    assert pets.search("cat")[0].row["year"] == "2019"
    db.execute("ALTER TABLE pets RENAME text TO body")
    db.execute("ALTER TABLE pets RENAME TO animals")
    assert pets.search("cat")[0].row["body"] == "cat cat dog"


def test_bad_calls_raise_one_clear_error(client, pets):
    for call, cause in [
        (lambda: pets.search("cat", k=-1), "-1"),
        (lambda: pets.search("cat", k=10**20), "out of range"),
        (lambda: pets.search("cat", model="bm25(b=2)"), "2"),
        (lambda: pets.search("cat", filter={"colour": 1}), "colour"),
        (lambda: pets.search("cat", columns=["colour"]), "colour"),
        (lambda: pets.search("cat", among="12"), "takes a list"),
        (lambda: pets.search(["cat", "dog"]), "one string, not a list"),
        (lambda: pets.search("cat\0"), "NUL"),
        (lambda: client.index("pest"), 'no index "pest"\nHint: This database has: pets'),
        (lambda: client.create_index("pets", ["colour"], name="other"), "colour"),
    ]:
        with pytest.raises(pgir.Error, match=cause) as raised:
            call()
        assert "PL/pgSQL" not in str(raised.value)
    assert ids(pets.search("cat")) == [1]


def test_the_tools_of_a_search_page(client):
    client.create_analyzer("mine", stop_words=["big"], synonyms={"cat": ["feline"]})
    index = client.load("docs", ["big <felines> purr", "kittens purr", "dogs"], analyzer="mine")
    assert ids(index.search("+purr -kit*", mode="query")) == [1]
    assert index.snippet("cat", 1) == "big &lt;<mark>felines</mark>&gt; purr"
    assert index.snippet("cat", 1, html=False, words=1) == "…[felines]…"
    assert index.suggest("kitens") == [pgir.Suggestion("kittens", 1, 1)]
    assert index.complete("pu") == {"purr": 2}
    assert [row.word for row in index.top_terms(1, among=[2])] == ["kittens"]
    assert index.expand("dogs") == {"dog": 1}
    client.drop("docs")
    client.drop_analyzer("mine")
    with pytest.raises(pgir.DatabaseError, match="unknown analyzer"):
        client.tokenize("a", "mine")


def test_a_snippet_in_a_sqlalchemy_statement(pets, dsn):
    index = pgir.sa.index("pets")
    hits = index.search("cat")
    engine = sqlalchemy.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(dsn))
    with engine.connect() as connection:
        passage = connection.scalar(sqlalchemy.select(index.snippet("dog", hits.c.id, html=False)))
    engine.dispose()
    assert passage == "cat cat [dog]"
