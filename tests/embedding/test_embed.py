"""Index.embed: filling, resuming, and refusing."""

import subprocess
import sys

import psycopg
import pytest
from embedding.toy import ids, letters, stored
from psycopg.conninfo import conninfo_to_dict, make_conninfo

import pgir

VECTORS = {1: "[1,0,0]", 2: "[2,1,0]", 3: "[0,1,0]", 4: "[0,1,2]", 5: "[4,0,1]"}


def test_an_interrupted_run_keeps_its_batches_and_the_next_finishes(notes, db):
    seen = []

    def interrupted(texts):
        if "b" in texts:
            raise KeyboardInterrupt
        return letters(texts)

    def watched(texts):
        seen.extend(texts)
        return letters(texts)

    with pytest.raises(KeyboardInterrupt):
        notes.embed(interrupted, name="letters", batch_size=2)
    assert stored(db) == {1: "[1,0,0]", 2: "[2,1,0]"}
    assert notes.embed(watched, name="letters", batch_size=2) == 3
    assert (seen, stored(db)) == (["b", "b c c", "aaaa c"], VECTORS)
    assert (notes.vectors().method, notes.verify()) == ("hnsw", [])


def test_a_changed_row_is_out_of_dense_search_until_the_next_run(embedded, db):
    built = embedded.vectors().index
    db.execute("""UPDATE "Notes 1" SET text = 'c' WHERE id = 1""")
    assert 1 not in ids(embedded.nearest("a"))
    assert embedded.embed() == 1
    assert (ids(embedded.nearest("c", 1)), embedded.vectors().index) == ([1], built)


def test_prefixes_are_known_or_given_and_are_kept(notes, db):
    seen = []

    def watched(texts):
        seen.append(texts[0])
        return letters(texts)

    notes.embed(watched, name="intfloat/e5-small-v2", metric="l2", method="ivfflat")
    notes.nearest("x")
    assert seen[-2:] == ["passage: a", "query: x"]
    notes.embed(watched, name="intfloat/e5-small-v2", query_prefix="")
    notes.embed()
    notes.nearest("x")
    assert (seen[-1], notes.vectors().metric, notes.vectors().method) == ("x", "l2", "ivfflat")


def test_another_model_needs_replace(embedded, db):
    def lengths(texts):
        return [[len(text), 1] for text in texts]

    with pytest.raises(pgir.InputError, match="cannot be mixed"):
        embedded.embed(lengths)
    assert stored(db) == VECTORS
    assert embedded.embed(lengths, replace=True) == 5
    assert (stored(db)[2], embedded.verify()) == ("[5,1]", [])


@pytest.mark.parametrize("replace", [False, True])
def test_the_users_own_vectors_are_never_touched(notes, db, replace):
    db.execute('ALTER TABLE "Notes 1" ADD embedding "Ext s".vector(3)')
    db.execute("""UPDATE "Notes 1" SET embedding = '[7,7,7]' WHERE id = 1""")
    with pytest.raises(pgir.InputError, match="model is not recorded"):
        notes.embed(letters, replace=replace)
    assert (stored(db), notes.vectors()) == ({1: "[7,7,7]"}, None)
    assert notes.embed(letters, column="other") == 5
    assert (stored(db), stored(db, "other")) == ({1: "[7,7,7]"}, VECTORS)


def test_bad_input_changes_nothing(notes, db):
    db.execute('ALTER TABLE "Notes 1" ADD narrow "Ext s".vector(2)')
    for model, options, cause in [
        (lambda texts: [[float("nan"), 1]], {}, "NaN or infinity for the text 'a'"),
        (lambda texts: [1.0, 2.0], {}, "one vector for each"),
        (lambda texts: None, {}, "one vector for each"),
        (letters, {"column": "narrow"}, "makes 3 dimensions, but .* has 2"),
        (letters, {"column": "text"}, "not a vector type"),
        (letters, {"metric": "near"}, "no metric 'near'"),
        (letters, {"method": "tree"}, "unknown method"),
        (letters, {"batch_size": 0}, "1 or more"),
        ("./missing", {}, "is not a folder"),
    ]:
        with pytest.raises(pgir.Error, match=cause):
            notes.embed(model, **options)
    assert notes.vectors() is None
    assert len(db.execute('SELECT * FROM "Notes 1"').description) == 4


def test_a_handed_connection_is_not_committed(notes, dsn):
    with psycopg.connect(dsn) as connection:
        index = pgir.connect(connection).index(notes.name)
        assert index.embed(letters, batch_size=2) == 5
        connection.rollback()
    assert notes.vectors() is None


def test_a_writer_who_is_not_the_owner_can_catch_up(embedded, db, make_role):
    role, role_dsn = make_role()
    db.execute(f"""GRANT SELECT, UPDATE ON "Notes 1" TO {role}; UPDATE "Notes 1" SET text = 'cc'""")
    with pgir.connect(role_dsn) as theirs:
        assert theirs.index(embedded.name).embed(letters) == 6


def test_a_model_too_wide_for_an_index_on_vector(notes, pgvector):
    if pgvector < (0, 7):
        pytest.skip("this pgvector has no halfvec")
    notes.embed(lambda texts: [vector * 1024 for vector in letters(texts)])
    assert (notes.vectors().type, notes.vectors().method) == ("halfvec", "hnsw")
    assert ids(notes.nearest("b", 1)) == [3]


def test_pgvector_is_created_if_the_role_may(bare, admin, admin_dsn, dsn):
    with pytest.raises(pgir.DatabaseError, match="(?s)needs the pgvector.*CREATE EXTENSION"):
        bare.embed(letters)
    with pytest.raises(pgir.DatabaseError, match="needs the pgvector"):
        bare.nearest("a")
    if not admin.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount:
        pytest.skip("the server has no pgvector")
    with pgir.connect(make_conninfo(admin_dsn, dbname=conninfo_to_dict(dsn)["dbname"])) as client:
        assert client.index(bare.name).embed(letters) == 5


def test_a_missing_extra_is_named(notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastembed", None)
    with pytest.raises(pgir.InputError, match=r"pip install '\.\[embed\]'"):
        notes.embed("some/model")


def test_the_heavy_libraries_load_only_when_used():
    heavy = "{'sqlalchemy', 'alembic', 'numpy', 'pgvector', 'fastembed', 'matplotlib'}"
    script = f"import sys, pgir.cli; print({heavy} & set(sys.modules), pgir.sa.index('a').name)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set() a\n"


def test_two_functions_of_one_name_are_not_mixed(notes):
    notes.embed(lambda texts: letters(texts))
    notes.upsert([{"id": 7, "text": "c"}])
    with pytest.raises(pgir.InputError, match="embeddings by another"):
        notes.embed(lambda texts: [vector[::-1] for vector in letters(texts)])
    assert notes.embed(lambda texts: letters(texts)) == 1
