"""Suggestions, completion, snippets, top terms and custom analyzers."""

import psycopg
import pytest
from corpora import assert_healthy, found, in_store, make_docs, one


def rows(db, call):
    return db.execute(f"SELECT * FROM docs.{call}").fetchall()


def test_suggestions_are_real_words_and_follow_writes(db):
    make_docs(db, ["receiving letters", "receiving", "phonetic", "Café"], "english")
    assert rows(db, "suggest('recieving')") == [("receiving", 1, 2)]
    assert rows(db, "suggest('Teh Recieving leters')")[0] == ("the receiving letters", 3, 1)
    assert rows(db, "suggest('fonetic')") == [("phonetic", 2, 1)]
    assert rows(db, "suggest('caffe')") == rows(db, "suggest('cofé')") == [("café", 1, 1)]
    for fine in ["'receiving'", "'the'", "'zzzzzz'", "''", "NULL", "'上海 1999'"]:
        assert rows(db, f"suggest({fine})") == []
    db.execute("UPDATE docs SET body = 'received' WHERE id < 3")
    for _ in range(2):
        assert rows(db, "suggest('recieving')") in ([], [("received", 4, 2)])
        assert rows(db, "suggest('recieved')") == [("received", 1, 2)]
        db.execute("SELECT docs.maintain()")
    assert (
        one(db, in_store(db, "SELECT count(*) FROM docs._words WHERE words LIKE '%letters%'")) == 0
    )


def test_context_chooses_between_equally_near_words(db):
    make_docs(db, ["horse race"] * 3 + ["house prices"] * 9, "english")
    assert rows(db, "suggest('hoose')")[0][0] == "house"
    assert rows(db, "suggest('hoose race')")[0] == ("horse race", 1, 3)
    assert rows(db, "suggest('house race')")[0] == ("horse race", 1, 3)


def test_completion(db):
    make_docs(db, ["running water", "running", "runway lights", "rung", "北京大学"], "english")
    assert rows(db, "complete('Run')") == [("running", 2), ("rung", 1), ("runway", 1)]
    assert rows(db, "complete('runway l')") == [("runway lights", 1)]
    assert rows(db, "complete('北京大')") == [("北京大学", 1)]
    assert rows(db, "complete('')") == rows(db, "complete('%')") == []


def test_snippets_mark_the_words_as_written(db):
    filler = " ".join(f"x{n}" for n in range(40))
    texts = [
        f"Cats {filler} a dog met Cats here {filler}.",
        '<b>"Cafés"</b> & more!',
        "我家在上海东边。",
        None,
    ]
    make_docs(db, texts, "english")
    for call, expected in {
        "'cat dog', 1, words => 5": "…a <mark>dog</mark> met <mark>Cats</mark> here…",
        "'zebra', 1, words => 2": "Cats x0…",
        "'cafe', 2": "&lt;b&gt;&quot;<mark>Cafés</mark>&quot;&lt;/b&gt; &amp; more!",
        "'cafe', 2, html => false": '<b>"[Cafés]"</b> & more!',
        "'上海', 3, start_mark => '*', stop_mark => '/'": "我家在*上海/东边。",
        "'do* -cat', 1, mode => 'query', words => 3": "…a <mark>dog</mark> met…",
        "'cafe', 2, start_mark => '', stop_mark => ' ', html => false": '<b>"Cafés "</b> & more!',
        "'cat', 4": "",
        "'cat', 99": None,
    }.items():
        assert one(db, f"SELECT docs.snippet({call})") == expected, call


def test_top_terms_are_those_that_set_rows_apart(db):
    make_docs(db, ["report cats purring", "report cats", "report dogs", "report fish"], "english")
    best = rows(db, """top_terms(2, filter => '{"id": {"<": 3}}')""")
    assert [row[:4] for row in best] == [("cat", "cats", 2, 2), ("pur", "purring", 1, 1)]
    assert rows(db, "top_terms(among => '{3}')")[0][1] == "dogs"
    assert rows(db, "top_terms()")[-1][0] == "report"
    assert rows(db, "top_terms(among => NULL)") == []


def test_no_tool_shows_a_hidden_word(db, make_role):
    make_docs(db, ["secret runner", "secrets running", "public runs"], "english")
    db.execute("INSERT INTO docs VALUES (0, 'secretary')")
    role, dsn = make_role()
    db.execute(f"""ALTER TABLE docs ENABLE ROW LEVEL SECURITY; GRANT SELECT ON docs TO {role};
                   CREATE POLICY last ON docs USING (id = 3)""")
    with psycopg.connect(dsn) as guest:
        for call in ["suggest('secrit')", "complete('s')", "search('s* secrit~', mode => 'query')"]:
            assert rows(guest, call) == [] != rows(db, call)
        assert rows(guest, "complete('r')") == [("runs", 1)]
        assert rows(guest, "snippet('secret', 1)") == [(None,)]
        assert {row[1] for row in rows(guest, "top_terms()")} == {"public", "runs"}
        assert {row[0] for row in rows(guest, "positions")} == {"public", "run"}
        assert found(guest, '"public runs" OR secret', mode="query") == [3]


def test_a_custom_analyzer(db):
    db.execute("""SELECT pgir.create_analyzer('mine', stop_words => '{Very}', fold_accents => false,
                      synonyms => '{"car": ["automobile"], "auto": "car"}',
                      lemmas => '{"Mice": "mouse"}')""")
    tokens = "SELECT array_agg(term) FROM pgir.tokenize(%s, 'mine')"
    assert one(db, tokens, ["The very automobiles autos mice café"]) == [
        "the",
        "car",
        "car",
        "mous",
        "café",
    ]
    make_docs(db, ["blind mice", "an automobile"], "mine")
    db.execute("INSERT INTO docs VALUES (3, 'cars')")
    assert (found(db, "auto"), found(db, '"blind mouse"', mode="query")) == ([3, 2], [1])
    assert_healthy(db)
    for call, message in {
        "drop_analyzer('mine')": "in use by: docs",
        "create_analyzer('mine')": "already exists",
        "create_analyzer('english')": "already exists",
        "create_analyzer('x', language => 'klingon')": "unknown language",
        """create_analyzer('x', synonyms => '[["new york", "nyc"]]')""": "single words",
        """create_analyzer('x', synonyms => '[["it", "tech"]]')""": "stop word 'it'",
        """create_analyzer('x', synonyms => '["car"]')""": "list of words",
        "drop_analyzer('x')": "unknown analyzer",
    }.items():
        with pytest.raises(psycopg.Error, match=message):
            db.execute(f"SELECT pgir.{call}")
    db.execute("SELECT pgir.drop_index('docs'), pgir.drop_analyzer('mine')")


def test_only_its_owner_drops_an_analyzer(db, make_role):
    db.execute("SELECT pgir.create_analyzer('theirs', language => 'simple')")
    with psycopg.connect(make_role()[1], autocommit=True) as guest:
        guest.execute("SELECT pgir.create_analyzer('mine'), pgir.drop_analyzer('mine')")
        assert one(guest, "SELECT term FROM pgir.tokenize('Cafés', 'theirs')") == "cafes"
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            guest.execute("SELECT pgir.drop_analyzer('theirs')")
