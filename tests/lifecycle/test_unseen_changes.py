"""Rows that change while no trigger sees it: searches fail with the cause, and maintain() mends."""

import random

import pytest
from corpora import (
    assert_exact,
    assert_healthy,
    found,
    in_store,
    make_docs,
    one,
    random_text,
    store,
)
from lifecycle.traffic import traffic
from psycopg.errors import ObjectNotInPrerequisiteState


def assert_missed(db, cause):
    with pytest.raises(ObjectNotInPrerequisiteState, match=cause) as error:
        found(db, "cat")
    assert error.value.diag.message_hint == "Run: SELECT docs.maintain()"
    assert one(db, "SELECT problem FROM pgir.indexes") in str(error.value)


def mend(db):
    """Returns how many versions of rows maintain() has logged."""
    position = in_store(db, "SELECT nextval('docs._log_position')")
    before = one(db, position)
    db.execute("SELECT docs.maintain()")
    assert one(db, "SELECT problem FROM pgir.indexes") is None
    assert_healthy(db)
    return one(db, position) - before - 1


def unseen(db, statements):
    """The statements, with the index's triggers off and then put back exactly as they were."""
    names = [f"{store(db)}_{event}" for event in ["write", "update", "truncate"]]
    back = ", ".join(f"ENABLE ALWAYS TRIGGER {name}" for name in names)
    return f"ALTER TABLE docs DISABLE TRIGGER USER; {statements}; ALTER TABLE docs {back}"


def test_triggers_that_are_put_back_as_they_were(db, dsn, connect):
    reader = connect(dsn)
    reader.prepare_threshold = 0
    with db.transaction():  # the same one that made the triggers
        make_docs(db, ["secret cat", *["cat"] * 50])
        db.execute(unseen(db, "DELETE FROM docs WHERE id = 1; INSERT INTO docs VALUES (0, 'dog')"))
    assert_missed(reader, "triggers")
    with reader.transaction(force_rollback=True):
        reader.execute("SELECT docs.maintain()")
        assert [found(reader, "dog") for _ in range(7)] == [[0]] * 7
    assert_missed(reader, "triggers")
    assert mend(db) == 2
    assert (found(reader, "secret"), found(reader, "dog")) == ([], [0])


def test_dropped_triggers_are_made_again(db):
    make_docs(db, ["cat"])
    db.execute(f"DROP TRIGGER {store(db)}_update ON docs; UPDATE docs SET body = 'dog'")
    assert_missed(db, "triggers")
    assert mend(db) == 2
    db.execute("UPDATE docs SET body = 'bird'")
    assert_exact(db, "bird dog cat")


def test_a_false_alarm_stops_no_search_and_writers_end_it(db):
    make_docs(db, ["cat", "cat dog"])
    doubt = in_store(db, "SELECT doubt FROM docs._leaf_states")
    db.execute("ALTER TABLE docs ADD n int DEFAULT random(); GRANT SELECT (body) ON docs TO PUBLIC")
    db.execute("VACUUM FULL docs")
    assert one(db, doubt) is None
    db.execute("ALTER TABLE docs DISABLE TRIGGER USER; UPDATE docs SET n = 1")
    db.execute("ALTER TABLE docs ENABLE TRIGGER USER")
    assert one(db, doubt) and one(db, "SELECT problem FROM pgir.indexes") is None
    for key in [3, 4]:
        assert_exact(db, "cat dog")
        db.execute("INSERT INTO docs VALUES (%s, 'dog')", [key])
    assert one(db, doubt) is None


@pytest.mark.parametrize("rewritten", ["docs", "first"])
def test_a_column_that_is_generated_anew(db, rewritten):
    if db.info.server_version < 170000:
        pytest.skip("SET EXPRESSION came with PostgreSQL 17")
    text = "FUNCTION text_of(a text) RETURNS text IMMUTABLE LANGUAGE sql AS"
    partitions = "PARTITION BY RANGE (id); CREATE TABLE first PARTITION OF docs DEFAULT"
    db.execute(f"""CREATE {text} 'SELECT a';
        CREATE TABLE docs (id int PRIMARY KEY, a text,
                           body text GENERATED ALWAYS AS (text_of(a)) STORED)
            {partitions if rewritten == "first" else ""};
        INSERT INTO docs VALUES (1, 'secret cat'), (2, 'cat');
        SELECT pgir.create_index('docs', '{{body}}', analyzer => 'simple');
        CREATE OR REPLACE {text} $$ SELECT replace(a, 'secret', 'dog') $$""")
    db.execute(f"ALTER TABLE {rewritten} ALTER body SET EXPRESSION AS (text_of(a))")
    assert_missed(db, f"table public.{rewritten}, since a generated column")
    assert mend(db) == 2
    assert_exact(db, "secret dog")


def test_an_enum_value_in_the_key_that_is_renamed(db):
    db.execute("""CREATE TYPE state AS ENUM ('open');
                  CREATE TABLE docs (id int, state state, body text, PRIMARY KEY (id, state));
                  INSERT INTO docs VALUES (1, 'open', 'dog');
                  SELECT pgir.create_index('docs', '{body}');
                  ALTER TYPE state ADD VALUE 'done'""")
    db.execute("INSERT INTO docs VALUES (2, 'done', 'cat')")
    db.prepare_threshold = 0
    assert [found(db, "cat") for _ in range(7)] == [[[2, "done"]]] * 7
    db.execute("ALTER TYPE state RENAME VALUE 'done' TO 'closed'")
    assert_missed(db, "enum value")
    assert mend(db) == 2
    assert found(db, "cat") == [[2, "closed"]]
    db.execute("ALTER TYPE state RENAME VALUE 'closed' TO 'gone'")
    db.execute("DELETE FROM docs WHERE id = 2")
    assert found(db, "cat") == []


def test_mending_beside_writers_of_the_same_rows(db, dsn):
    rng = random.Random(1)
    make_docs(db, [random_text(rng) for _ in range(300)])
    with traffic(dsn, readers=0):
        for word in ["w2", "w3", "w5"]:
            db.execute(unseen(db, f"UPDATE docs SET body = body || ' {word}' WHERE id % 2 = 0"))
            db.execute("SELECT docs.maintain()")
    assert_exact(db, "w2 w3 w5")
    assert_healthy(db)
