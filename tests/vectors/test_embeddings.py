"""The recorded model, and embeddings that follow their text (case 24)."""

import psycopg
import pytest
from psycopg import errors
from vectors.points import call, ids


def set_model(db, *arguments, **named):
    call(db, "pgir.set_embedding_model", "docs", *arguments, **named)


def cleared(db):
    rows = db.execute("SELECT id FROM docs WHERE embedding IS NULL ORDER BY id")
    return [id for (id,) in rows]


def test_a_row_is_not_ranked_by_the_embedding_of_its_old_text(db, points, make_role):
    set_model(db, "m")
    writer, dsn = make_role()
    db.execute(f"GRANT SELECT, UPDATE ON docs TO {writer}")
    first, *rest = points.best(11)
    with psycopg.connect(dsn) as connection:
        update = "UPDATE docs SET body = 'zebra' WHERE id = %s RETURNING *"
        assert connection.execute(update, [first]).fetchone() == (first, "zebra", first % 50, None)
    assert ids(points.nearest()) == ids(points.nearest(ef_search=50)) == rest
    assert (first, 1, None) in [
        (row[1], *row[3:]) for row in call(db, "docs.hybrid", "zebra", points.query)
    ]


def test_only_a_change_of_text_without_a_new_embedding_clears(db, points):
    set_model(db, "m")
    db.execute("""
        UPDATE docs SET body = body, tenant = 0 WHERE id = 1;
        UPDATE docs SET body = 'new', embedding = '[1,2,3,4]' WHERE id = 2;
        UPDATE docs SET id = 100 WHERE id = 3;
        UPDATE docs SET body = 'new', embedding = embedding WHERE id = 4;
        UPDATE docs SET body = NULL WHERE id = 5;
        INSERT INTO docs VALUES (6) ON CONFLICT (id) DO UPDATE SET body = 'new';
        CREATE FUNCTION rewrite() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN NEW.body := 'rewritten'; RETURN NEW; END $$;
        CREATE TRIGGER update_body BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION rewrite();
        UPDATE docs SET tenant = 0 WHERE id = 7
    """)
    assert cleared(db) == [4, 5, 6, 7]


def test_generated_and_json_fields(db, pgvector):
    db.execute("""
        CREATE TABLE docs (id int PRIMARY KEY, raw text, meta json, other int,
                           body text GENERATED ALWAYS AS (lower(raw)) STORED,
                           embedding "Ext s".vector(1) DEFAULT '[1]');
        INSERT INTO docs SELECT generate_series(1, 3), 'a', '["b"]';
        SELECT pgir.create_index('docs', '{body, meta}'), pgir.attach_vectors('docs', 'embedding'),
               pgir.set_embedding_model('docs', 'm');
        UPDATE docs SET raw = 'c' WHERE id = 1;
        UPDATE docs SET meta = '["d"]' WHERE id = 2;
        UPDATE docs SET other = 1
    """)
    assert [row[::2] for row in call(db, "docs.unembedded", 9)] == [(1, "c b"), (2, "a d")]


def test_the_users_own_vectors_are_never_cleared(db, points):
    db.execute("UPDATE docs SET body = 'one'")
    set_model(db, "m", clear_on_change=False)
    db.execute("UPDATE docs SET body = 'two'")
    set_model(db, "m")
    set_model(db, None)
    db.execute("UPDATE docs SET body = 'three'")
    set_model(db, "m")
    db.execute("ALTER TABLE docs ADD theirs \"Ext s\".vector(1) NOT NULL DEFAULT '[1]'")
    call(db, "pgir.attach_vectors", "docs", "theirs")
    db.execute("UPDATE docs SET body = 'four'")
    assert cleared(db) == []
    with pytest.raises(errors.InvalidParameterValue, match="it is NOT NULL"):
        set_model(db, "m")


def test_two_models_never_share_a_column(db, points):
    set_model(db, "m", passage_prefix="it's: ")
    points.attach(method="none")
    for other in (["n", "", "it's: "], ["m"]):
        with pytest.raises(errors.ObjectNotInPrerequisiteState, match="made by model 'm'"):
            set_model(db, *other)
    db.execute("UPDATE docs SET embedding = NULL")
    set_model(db, "n")
    with pytest.raises(errors.InvalidParameterValue, match="is 'n', not 'm'"):
        call(db, "docs.store_embeddings", "m", [], [], [])


def test_filling_in_batches_passes_over_text_that_changed_meanwhile(db, points):
    set_model(db, "m")
    db.execute("UPDATE docs SET body = CASE id WHEN 2 THEN ' ' ELSE 'new' END WHERE id <= 5")
    keys, fingerprints, passages = map(list, zip(*call(db, "docs.unembedded", 3), strict=True))
    assert (keys, passages) == ([1, 3, 4], ["new"] * 3)
    assert [row[0] for row in call(db, "docs.unembedded", 3, after=4)] == [5]

    db.execute("UPDATE docs SET body = 'newer' WHERE id = 3")
    for vectors, message in [(["[1,2]"] * 3, "expected 4 dimensions"), (["[1]"], "1 embeddings")]:
        with pytest.raises(errors.DataError, match=message):
            call(db, "docs.store_embeddings", "m", keys, fingerprints, vectors)
    stored = call(db, "docs.store_embeddings", "m", keys, fingerprints, ["[1,2,3,4]"] * 3)
    assert (stored, cleared(db)) == ([(2,)], [2, 3, 5])
