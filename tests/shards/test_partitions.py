"""A partitioned table answers as one plain table with the same rows does."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from corpora import (
    assert_exact,
    assert_healthy,
    in_store,
    one,
    random_query,
    random_text,
    replace_the_template,
    search,
)
from oracle import Collection, assert_same_hits, ranking

QUERIES = ["w1", "w2 w9 w40", "w5 w77 w150"]
WIDTH = 1000


def write(db, rng, ids, table="docs"):
    db.execute(
        f"INSERT INTO {table} (id, body) SELECT * FROM unnest(%s::int[], %s::text[])"
        " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
        [list(ids), [random_text(rng) for _ in ids]],
    )


def bounds(number):
    return f"FOR VALUES FROM ({number * WIDTH}) TO ({(number + 1) * WIDTH})"


def make_partitioned(db, rng, count=3):
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text) PARTITION BY RANGE (id)")
    for number in range(count):
        db.execute(f"CREATE TABLE p{number} PARTITION OF docs {bounds(number)}")
    write(db, rng, rng.sample(range(count * WIDTH), 300))
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")


def untracked(db):
    doubted = "SELECT leaf::text FROM docs._leaf_states WHERE doubt <> '' OR NOT sees_truncate"
    leaves = db.execute(in_store(db, doubted))
    return sorted(leaf for (leaf,) in leaves)


def assert_asks_for_maintain(db, partition):
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match=partition) as error:
        search(db, "w1")
    assert "docs.maintain()" in error.value.diag.message_hint
    assert [problem for problem, *_ in db.execute("SELECT * FROM docs.verify()")] == ["partition"]
    assert one(db, "SELECT count(documents) FROM pgir.indexes") == 1
    db.execute("SELECT docs.maintain()")
    assert_exact(db, *QUERIES)


class Partitions:
    """Random changes to the partitions of `docs` and to their rows."""

    def __init__(self, db, rng):
        self.db, self.rng = db, rng
        self.attached, self.detached = {0, 1, 2}, set()

    def ids(self, number, count):
        return self.rng.sample(range(number * WIDTH, (number + 1) * WIDTH), count)

    def any(self):
        return self.rng.choice(sorted(self.attached))

    def unused(self):
        return min(set(range(100)) - self.attached - self.detached)

    def create(self):
        number = self.unused()
        nested = self.rng.choice(["", "PARTITION BY HASH (id)"])
        self.db.execute(f"CREATE TABLE p{number} PARTITION OF docs {bounds(number)} {nested}")
        for rest in range(2 if nested else 0):
            self.db.execute(
                f"CREATE TABLE p{number}_{rest} PARTITION OF p{number}"
                f" FOR VALUES WITH (MODULUS 2, REMAINDER {rest})"
            )
        self.attached.add(number)
        write(self.db, self.rng, self.ids(number, self.rng.choice([0, 1, 40])))

    def attach(self):
        number = self.detached.pop() if self.detached else self.unused()
        self.db.execute(
            f"CREATE TABLE IF NOT EXISTS p{number} (body text, gone int, id int PRIMARY KEY);"
            f"ALTER TABLE p{number} DROP COLUMN IF EXISTS gone"
        )
        write(self.db, self.rng, self.ids(number, self.rng.choice([0, 30])), f"p{number}")
        self.db.execute(f"ALTER TABLE docs ATTACH PARTITION p{number} {bounds(number)}")
        self.attached.add(number)

    def detach(self):
        if len(self.attached) > 1:
            self.db.execute(f"ALTER TABLE docs DETACH PARTITION p{(number := self.any())}")
            self.attached.remove(number)
            self.detached.add(number)

    def drop(self):
        if len(self.attached) > 1:
            self.db.execute(f"DROP TABLE p{(number := self.any())}")
            self.attached.remove(number)

    def truncate(self):
        self.db.execute(f"TRUNCATE {'docs' if self.rng.random() < 0.15 else f'p{self.any()}'}")

    def rewrite(self):
        self.db.execute(f"VACUUM FULL p{self.any()}")

    def move(self):
        self.db.execute(
            "UPDATE docs SET id = id %% 1000 + %(to)s WHERE id / 1000 = %(from)s AND id %% 3 = 0"
            " AND id %% 1000 + %(to)s NOT IN (SELECT id FROM docs)",
            {"from": self.any(), "to": self.any() * WIDTH},
        )

    def upsert(self):
        write(self.db, self.rng, self.ids(self.any(), self.rng.choice([1, 20, 300])))

    def delete(self):
        self.db.execute("DELETE FROM docs WHERE id %% 7 = %s", [self.rng.randrange(7)])


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_to_partitions_give_the_oracles_scores(db, seed):
    rng = random.Random(seed)
    make_partitioned(db, rng)
    table = Partitions(db, rng)
    changes = ["create", "attach", "detach", "drop", "truncate", "rewrite", "move", "delete"]
    for change in rng.sample(changes * 3 + ["upsert"] * 10, 34):
        getattr(table, change)()
        try:
            search(db, "w1")
        except psycopg.errors.ObjectNotInPrerequisiteState:
            assert change == "attach"
            db.execute("SELECT docs.maintain()")
        oracle = Collection(dict(db.execute("SELECT id, body FROM docs")))
        for _ in range(3):
            query, k, low = random_query(rng), rng.choice([1, 10, 500]), table.any() * WIDTH
            hits = ranking(oracle.scores(query))
            assert_same_hits(search(db, query, k=k), hits[:k])
            assert one(db, "SELECT docs.count(%s)", [query]) == len(hits)
            one_partition = {"id": {">=": low, "<": low + WIDTH}}
            kept = [hit for hit in hits if low <= hit[0] < low + WIDTH]
            assert_same_hits(search(db, query, k=k, filter=one_partition), kept[:k])
    assert_healthy(db)
    db.execute("SELECT docs.maintain()")
    assert untracked(db) == []
    assert one(db, in_store(db, "SELECT count(*) FROM docs._documents")) == oracle.size
    assert_healthy(db)


def test_a_new_partition_needs_no_call(db):
    rng = random.Random(1)
    make_partitioned(db, rng)
    with db.transaction():
        db.execute("CREATE TABLE p3 (LIKE docs INCLUDING ALL)")
        db.execute(f"ALTER TABLE docs ATTACH PARTITION p3 {bounds(3)}")
        assert_exact(db, *QUERIES)
        write(db, rng, range(3000, 3020))
        assert untracked(db) == ["p3"]
        assert_exact(db, *QUERIES)
    assert untracked(db) == []
    db.execute(f"""CREATE TABLE p4 PARTITION OF docs {bounds(4)}; SET CONSTRAINTS ALL IMMEDIATE;
                   INSERT INTO docs SELECT n, 'w1' FROM generate_series(4000, 4004) AS n""")
    db.execute("TRUNCATE p3")
    write(db, rng, range(3010, 3030))
    assert_exact(db, *QUERIES)


def test_rows_that_came_unseen_are_never_left_out(db):
    make_partitioned(db, random.Random(2))
    reattach = f"ALTER TABLE docs ATTACH PARTITION p1 {bounds(1)}"
    db.execute(f"ALTER TABLE docs DETACH PARTITION p1; {reattach}")
    assert_exact(db, *QUERIES)

    db.execute(f"ALTER TABLE docs DETACH PARTITION p1; UPDATE p1 SET body = 'w1 w5'; {reattach}")
    assert_asks_for_maintain(db, "p1")
    db.execute("""ALTER TABLE p2 DISABLE TRIGGER USER; UPDATE p2 SET body = 'w9';
                  ALTER TABLE p2 ENABLE TRIGGER USER""")
    assert_asks_for_maintain(db, "p2")
    db.execute("ALTER TABLE docs DETACH PARTITION p0 CONCURRENTLY")
    assert_exact(db, *QUERIES)
    db.execute("SELECT docs.maintain()")
    assert one(db, "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'p0'::regclass") == 0


def test_an_old_snapshot_cannot_write_to_a_part_that_is_gone(db, dsn):
    rng = random.Random(3)
    make_partitioned(db, rng)
    with psycopg.connect(dsn) as writer:
        writer.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        writer.execute("SELECT 1")
        db.execute("TRUNCATE p1")
        with pytest.raises(psycopg.errors.SerializationFailure):
            write(writer, rng, [1001])
        writer.rollback()
        db.execute(f"CREATE TABLE p3 PARTITION OF docs {bounds(3)}")
        write(writer, rng, [1001, 3001])
    assert untracked(db) == []
    assert_exact(db, *QUERIES)


def test_busy_writers_share_a_new_partition(db, dsn):
    make_partitioned(db, random.Random(6))
    db.execute(f"CREATE TABLE p3 PARTITION OF docs {bounds(3)}")

    def keep_writing(writer):
        rng = random.Random(writer)
        with psycopg.connect(dsn) as connection:
            for id in range(3000 + writer, 3090, 3):
                write(connection, rng, [id])
                search(connection, "w1")
                connection.commit()

    with ThreadPoolExecutor() as pool:
        list(pool.map(keep_writing, range(3)))
    replace_the_template(db)
    assert_exact(db, *QUERIES)
    assert_healthy(db)


def test_a_partition_of_another_role_is_followed_too(db, admin):
    rng = random.Random(4)
    make_partitioned(db, rng)
    admin.execute(f"CREATE TABLE p3 PARTITION OF docs {bounds(3)}")
    write(db, rng, range(3000, 3050))
    assert_exact(db, *QUERIES)
    admin.execute("SELECT docs.maintain()")
    assert untracked(db) == []
    db.execute("SELECT docs.rebuild()")
    assert_exact(db, *QUERIES)


def test_parts_survive_a_dump_and_a_rebuild(db, dsn, make_database, admin, admin_dsn, pg_bin):
    rng = random.Random(5)
    make_partitioned(db, rng)
    db.execute("CALL pgir.alter_index('docs', weights => '{1}'); ")
    db.execute("SELECT docs.rebuild(); TRUNCATE p0; ALTER TABLE p1 RENAME TO renamed")
    write(db, rng, range(20))
    db.execute(f"""ALTER TABLE docs DETACH PARTITION p2; UPDATE p2 SET body = 'w1 w2';
                   ALTER TABLE docs ATTACH PARTITION p2 {bounds(2)}""")
    copy = make_database(install=False)
    dump = subprocess.run([pg_bin / "pg_dump", dsn], capture_output=True, check=True).stdout
    restore = [pg_bin / "psql", "-qv", "ON_ERROR_STOP=1", copy]
    subprocess.run(restore, input=dump, capture_output=True, check=True)
    with psycopg.connect(copy, autocommit=True) as restored:
        assert untracked(restored) == []
        assert_exact(restored, *QUERIES)
        write(restored, rng, range(990, 1010))
        assert_healthy(restored)
        restored.execute("SELECT pgir.drop_index('docs')")
        assert one(restored, "SELECT count(*) FROM pg_trigger") == 0
