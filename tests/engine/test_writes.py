"""Every way that a row can change, within one session."""

from contextlib import suppress

import psycopg
import pytest
from corpora import assert_exact, assert_healthy, found, make_docs, one, rewrite, store


def pending(db):
    return one(db, "SELECT pending FROM pgir.indexes")


def assert_right_before_and_after_folding(db, *queries):
    for _ in range(2):
        assert_exact(db, *queries)
        assert_healthy(db)
        db.execute("SELECT docs.maintain()")
    assert pending(db) == 0


def test_each_kind_of_write_shows_at_once_and_rolls_back(db):
    make_docs(db, ["a b", "b c", "c"])
    for write in [
        "INSERT INTO docs VALUES (4, 'a a')",
        "UPDATE docs SET body = 'b a' WHERE id = 2",
        "UPDATE docs SET id = 9 WHERE id = 1",
        "INSERT INTO docs VALUES (3, 'a') ON CONFLICT (id) DO UPDATE SET body = 'a c'",
        "MERGE INTO docs USING (VALUES (4), (5)) AS v (n) ON id = n"
        " WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (n, 'b')",
        "WITH gone AS (DELETE FROM docs RETURNING *)"
        " INSERT INTO docs SELECT id + 10, body FROM gone",
        "INSERT INTO docs SELECT n, 'a' FROM generate_series(100, 500) AS n",
        "TRUNCATE docs",
        "INSERT INTO docs VALUES (1, 'c')",
    ]:
        for undo in [True, False]:
            with db.transaction(force_rollback=undo):
                db.execute(write)
                assert_exact(db, "a b c")
            assert_exact(db, "a b c")
    assert_right_before_and_after_folding(db, "a b c")


def test_writers_keep_the_log_short_with_no_scheduler(db):
    make_docs(db, [])
    for key in range(-1200, 0):
        db.execute("INSERT INTO docs VALUES (%s, 'a b')", [key])
    assert 0 < pending(db) <= 512
    with db.cursor().copy("COPY docs FROM STDIN") as copy:
        for key in range(10_000):
            copy.write_row([key, f"a w{key % 50}"])
    assert pending(db) == 0
    db.execute("DELETE FROM docs WHERE id % 10 = 0")
    assert pending(db) == 0
    assert_right_before_and_after_folding(db, "a w7")


def tables_that_hold(db, text):
    tables = db.execute(
        "SELECT oid::regclass::text, relname FROM pg_class"
        " WHERE relnamespace = %s::regnamespace AND relkind = 'r'",
        [store(db)],
    )
    holds = "SELECT bool_or(strpos(each::text, %s) > 0) FROM {} AS each"
    return {name for table, name in tables.fetchall() if one(db, holds.format(table), [text])}


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("removal", ["DELETE FROM docs", "UPDATE docs SET body = 'nothing'"])
def test_the_stored_terms_go_with_their_row(db, removal, is_stored):
    make_docs(db, ["other"], "english")
    db.execute("INSERT INTO docs VALUES (2, 'the zebra is under-cover')")
    if is_stored:
        db.execute("SELECT docs.maintain()")
    assert tables_that_hold(db, "!the zebra !is") == {"_documents" if is_stored else "_log"}
    db.execute(f"{removal} WHERE id = 2")
    db.execute("INSERT INTO docs SELECT n, 'other' FROM generate_series(3, 1200) AS n")
    for word in ["zebra", "undercov"]:
        assert tables_that_hold(db, word) <= {"_words"}
    db.execute("SELECT docs.maintain()")
    assert tables_that_hold(db, "zebra") == tables_that_hold(db, "undercov") == set()


@pytest.mark.parametrize("may_read_a_row", [False, True])
def test_the_stored_terms_are_as_private_as_the_table(db, make_role, may_read_a_row):
    make_docs(db, ["open", "zebra"])
    db.execute("INSERT INTO docs VALUES (3, 'zebra'); ANALYZE")
    role, dsn = make_role()
    if may_read_a_row:
        db.execute(f"""GRANT SELECT ON docs TO {role}; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                       CREATE POLICY first ON docs USING (id = 1)""")
    relations = db.execute(
        "SELECT oid::regclass::text FROM pg_class WHERE relkind IN ('r', 'v', 'm')"
        " AND relnamespace IN (%s::regnamespace, 'docs'::regnamespace)",
        [store(db)],
    ).fetchall()
    seen = ""
    with psycopg.connect(dsn, autocommit=True) as reader:
        for (relation,) in [*relations, ("pg_stats",)]:
            with suppress(psycopg.errors.InsufficientPrivilege):
                seen += str(reader.execute(f"SELECT each::text FROM {relation} AS each").fetchall())
    assert "zebra" not in seen
    assert ("(open,1,body,1)" in seen) == may_read_a_row


def test_an_update_of_other_columns_logs_nothing(db):
    make_docs(db, ["a"])
    db.execute("ALTER TABLE docs ADD views int; UPDATE docs SET views = 1, body = body")
    assert pending(db) == 0


def test_changes_that_the_statement_or_the_collation_hides_are_followed(db):
    db.execute("""
        CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
        CREATE TABLE docs (id int PRIMARY KEY, body text COLLATE loose, note text);
        INSERT INTO docs VALUES (1, 'e'), (2, 'x');
        SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
        UPDATE docs SET body = 'é' WHERE id = 1;
        CREATE FUNCTION copy_note() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN NEW.body := NEW.note; RETURN NEW; END $$;
        CREATE TRIGGER copy_note BEFORE UPDATE ON docs FOR EACH ROW EXECUTE FUNCTION copy_note();
        UPDATE docs SET note = 'y' WHERE id = 2""")
    assert [found(db, word) for word in "eéxy"] == [[], [1], [], [2]]


@pytest.mark.parametrize("rows", [3, 300])
def test_a_trigger_that_rewrites_the_row_before_ours_fires(db, rows):
    make_docs(db, ["old"] * rows)
    db.execute("""
        CREATE FUNCTION redraft() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            UPDATE docs SET body = 'final' WHERE id = NEW.id;
            IF NEW.id % 50 = 1 THEN PERFORM docs.maintain(); END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER a_first AFTER INSERT OR UPDATE ON docs FOR EACH ROW
            WHEN (NEW.body = 'draft') EXECUTE FUNCTION redraft();
        UPDATE docs SET body = 'draft';
        INSERT INTO docs SELECT -id, 'draft' FROM docs""")
    assert found(db, "old draft") == []
    assert_right_before_and_after_folding(db, "final")


def test_a_search_in_the_middle_of_a_bulk_write_sees_the_rows_so_far(db):
    make_docs(db, [])
    db.execute("""
        CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN ASSERT (SELECT count(*) FROM docs.search('a', 1000)) = 100; RETURN NULL; END $$;
        CREATE TRIGGER z_last AFTER INSERT ON docs FOR EACH ROW
            WHEN (NEW.id = 100) EXECUTE FUNCTION look();
        INSERT INTO docs SELECT n, 'a' FROM generate_series(1, 100) AS n""")
    assert_healthy(db)


def test_deferred_keys_may_be_swapped_and_briefly_shared(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY DEFERRABLE INITIALLY DEFERRED, body text);
                  INSERT INTO docs VALUES (1, 'a'), (2, 'b b'), (3, 'a');
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
                  UPDATE docs SET id = id % 3 + 1""")
    assert_right_before_and_after_folding(db, "a b")
    with db.transaction():
        db.execute("INSERT INTO docs VALUES (3, 'a b c'); SELECT docs.maintain()")
        assert found(db, "b") == [3]
        db.execute("DELETE FROM docs WHERE body = 'b b'")
    assert_right_before_and_after_folding(db, "a b c")


def test_a_leaf_partition_follows_writes_through_its_parent(db):
    db.execute("""CREATE TABLE whole (id int PRIMARY KEY, body text) PARTITION BY RANGE (id);
                  CREATE TABLE docs PARTITION OF whole FOR VALUES FROM (0) TO (1000);
                  CREATE TABLE rest PARTITION OF whole DEFAULT;
                  SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
                  INSERT INTO whole SELECT n, 'a w' || n % 9 FROM generate_series(1, 1200) AS n;
                  UPDATE whole SET id = id + 2000 WHERE id < 300""")
    assert pending(db) <= 512
    assert_right_before_and_after_folding(db, "a w3")


def test_writes_by_replication_are_followed(db, admin):
    make_docs(db, [])
    admin.execute("SET session_replication_role = replica")
    admin.execute("INSERT INTO docs SELECT n, 'a' FROM generate_series(1, 1200) AS n")
    assert pending(db) <= 512
    assert_right_before_and_after_folding(db, "a")


def test_verify_reports_drift_and_rebuild_mends_it(db):
    make_docs(db, ["a b", "c"])
    db.execute("""ALTER TABLE docs DISABLE TRIGGER USER;
                  UPDATE docs SET body = 'a a' WHERE id = 1;
                  INSERT INTO docs VALUES (3, 'd')""")
    problems = db.execute("SELECT problem, id, term FROM docs.verify()").fetchall()
    assert set(problems) == {
        *[("posting", 1, "a"), ("posting", 1, "b"), ("posting", 3, "d"), ("document", 3, None)],
        *[("term", None, "a"), ("term", None, "b"), ("term", None, "d")],
        *[("totals", None, None), ("table", None, None)],
        ("document", 1, None),
    }
    db.execute("ALTER TABLE docs ENABLE TRIGGER USER; SELECT docs.rebuild()")
    assert_right_before_and_after_folding(db, "a b c d")


def test_words_keep_their_terms_when_the_stemmer_changes(db, dsn):
    make_docs(db, ["cats", "cats purr", "dog"], "english")
    # As after an upgrade from a server that stemmed "cats" as "cats".
    db.execute(f"""SET search_path = {store(db)};
                   UPDATE _segments SET term = 'cats', spellings = ' ~=2' WHERE term = 'cat';
                   UPDATE _documents SET terms = replace(terms, ' cat ', ' cats '), spellings = '';
                   UPDATE _words SET terms = '' WHERE words = 'cats';
                   UPDATE _state SET stemmer_version = 1""")
    with psycopg.connect(dsn, autocommit=True) as later:
        assert found(later, "cats") == found(later, '"cats"', mode="query") == [1, 2]
        later.execute("DELETE FROM docs WHERE id = 1; INSERT INTO docs VALUES (4, 'cats')")
        for _ in range(2):
            assert found(later, "cats") == [4, 2]
            assert_healthy(later)
            later.execute("SELECT docs.maintain()")
        later.execute("DELETE FROM docs WHERE id <> 3; SELECT docs.maintain()")
        assert one(later, "SELECT array_agg(term) FROM docs.terms") == ["dog"]


def test_building_needs_read_committed(db):
    make_docs(db, ["a"])
    db.execute("SET default_transaction_isolation = 'repeatable read'")
    for call in ["pgir.create_index('docs', '{body}', name => 'b')", "docs.rebuild()"]:
        with pytest.raises(psycopg.errors.InvalidTransactionState, match="READ COMMITTED"):
            db.execute(f"SELECT {call}")


def test_a_long_transaction_folds_once_as_it_commits(db):
    make_docs(db, [])
    with db.transaction():
        for key in range(1100):
            db.execute("INSERT INTO docs VALUES (%s, 'a b')", [key])
        assert pending(db) == 1100
        assert_exact(db, "a")
    assert pending(db) == 0


def test_no_statement_timeout_reaches_a_fold(db):
    make_docs(db, [])
    rewrite(db, "docs._fold", "BEGIN\n", "BEGIN\nPERFORM pg_sleep(2.5);\n")
    db.execute("SET statement_timeout = '2s'")
    db.execute("INSERT INTO docs SELECT n, 'a' FROM generate_series(1, 1200) AS n")
    assert pending(db) == 0


def test_a_document_past_the_limit_is_refused(db):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    huge = "INSERT INTO docs VALUES (7, repeat('word ', 7000000))"
    create = "SELECT pgir.create_index('docs', '{body}')"
    for first, second in [(huge, create), (create, huge)]:
        with db.transaction(force_rollback=True):
            db.execute(first)
            with pytest.raises(
                psycopg.errors.ProgramLimitExceeded, match="key 7 .* limit is 32 MB"
            ):
                db.execute(second)


def test_a_document_past_the_limit_that_came_unseen_can_be_deleted(db):
    make_docs(db, ["a"])
    db.execute("""ALTER TABLE docs DISABLE TRIGGER USER;
                  INSERT INTO docs VALUES (7, repeat('word ', 7000000));
                  ALTER TABLE docs ENABLE TRIGGER USER;
                  DELETE FROM docs WHERE id = 7; SELECT docs.maintain()""")
    assert_right_before_and_after_folding(db, "a word")


def test_a_stem_is_a_word_once_someone_writes_it(db):
    def completions():
        return sorted(word for word, _ in db.execute("SELECT * FROM docs.complete('ca')"))

    make_docs(db, ["cats"], analyzer="english")
    assert completions() == ["cats"]
    db.execute("INSERT INTO docs VALUES (2, 'cat'); SELECT docs.maintain()")
    assert completions() == ["cat", "cats"]
    db.execute("DELETE FROM docs WHERE id = 1; SELECT docs.maintain()")
    assert completions() == ["cat"]
