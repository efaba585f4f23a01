"""A table that Citus distributes answers as one plain table with the same rows does."""

import random

import psycopg
import pytest
from corpora import (
    assert_exact,
    assert_healthy,
    one,
    random_query,
    random_text,
    replace_the_template,
    search,
)
from oracle import Collection, assert_same_hits, ranking

import pgir

QUERIES = ["w1", "w2 w9 w40", "w5 w77 w150"]
CALLS = [
    *(
        f"* FROM {{}}.search({arguments})"
        for arguments in [
            "'w1 w5 w30', k => 20, skip => 2",
            "'w1 w5', mode => 'all'",
            "'w2 w9', model => pgir.model('tfidf')",
            "'w2 w9', model => pgir.model('dirichlet')",
            "'\"w1 w2\" OR w15* NOT w3', mode => 'query'",
            "'NOT w1', mode => 'query'",
            "'w150~1', mode => 'query'",
            "'\"w1 w2\" -w3', mode => 'web'",
            "'w2 w1', mode => 'instant'",
            "'w2 w1x0 nothing w', mode => 'instant'",
            "'w150 w151 w152 w9', mode => 'web', k => 30",
            "'w1 w3', boost => 'n', collapse => 'shelf'",
            "'w1 w3', boost => 'shelf'",
            "'w1 w3', sort => 'shelf desc, n'",
            "NULL, sort => 'n desc', skip => 3",
            "'w1 w3', filter => '{{\"shelf\": 2}}'",
            "'w1 w3', filter => '{{\"n\": {{\"<\": 99}}}}'",
            "'w1 w3', among => ARRAY(SELECT id FROM plain.keys('{{\"shelf\": 1}}'))",
        ]
    ),
    "* FROM {}.scores('w4 w8')",
    "* FROM {}.matches('w4 w8', filter => '{{\"n\": {{\"<\": 200}}}}')",
    "* FROM {}.count('w4 w8')",
    '* FROM {}.count(NULL, filter => \'{{"n": {{"<": 200}}}}\')',
    "* FROM {}.facets('w4', '{{shelf,n}}')",
    "* FROM {}.explain('w1 w2', plain.make_key(2, 7))",
    "* FROM {}.snippet('w1 w2', plain.make_key(2, 7))",
    "* FROM {}.more_like_this(plain.make_key(2, 7))",
    "* FROM {}.feedback('w5')",
    "* FROM {}.stats",
    "* FROM {}.top_terms(filter => '{{\"shelf\": 1}}')",
    *(
        f"page::text FROM {{}}.page({arguments}, facets => '{{{{shelf,tenant}}}}', facet_k => 2,"
        ' ranges => \'{{"shelf": [1], "n": [50, 200]}}\')'
        for arguments in [
            "'w4 w1', mode => 'instant', selected => '{{\"shelf\": [1]}}'",
            "'w4', collapse => 'tenant', sort => 'n', columns => '{{n}}'",
            "NULL",
        ]
    ),
]
VECTOR_CALLS = [
    "* FROM {}.nearest('[1,2,3]', exact => true, skip => 3, filter => '{{\"shelf\": 1}}')",
    "* FROM {}.nearest('[1,2,3]')",
    "* FROM {}.hybrid('w5', '[1,2,3]', exact => true)",
]


@pytest.fixture
def docs(citus):
    """Table and index `docs` in four shards, and a function that writes to it."""
    rng = random.Random(0)

    def write(count):
        ids = rng.sample(range(1000), count)
        citus.owner.execute(
            "INSERT INTO docs SELECT * FROM unnest(%s::int[], %s::text[])"
            " ON CONFLICT (id) DO UPDATE SET body = excluded.body",
            [ids, [random_text(rng) for _ in ids]],
        )

    citus.owner.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    citus.owner.execute(
        "SELECT create_distributed_table('docs', 'id', shard_count => 4, colocate_with => 'none')"
    )
    citus.owner.execute(f"GRANT SELECT ON docs TO {citus.reader.info.user}")
    write(300)
    citus.owner.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    yield write
    citus.owner.execute("SELECT pgir.drop_index('docs')")
    citus.owner.execute("DROP TABLE docs")


def move_a_shard(citus):
    citus.admin.execute("""
        SELECT citus_move_shard_placement(shardid, shard.nodename, shard.nodeport,
                                          other.nodename, other.nodeport, 'block_writes')
        FROM (SELECT * FROM citus_shards WHERE table_name = 'docs'::regclass LIMIT 1) AS shard,
             pg_dist_node AS other
        WHERE groupid > 0 AND (other.nodename, other.nodeport) <> (shard.nodename, shard.nodeport)
        """)


def split_a_shard(citus):
    citus.admin.execute("""
        SELECT isolate_tenant_to_new_shard('docs', (SELECT min(id) FROM docs), 'CASCADE',
                                           'block_writes')""")


def test_writes_moves_and_splits_give_the_oracles_scores(citus, docs):
    rng = random.Random(1)
    for change in [None, move_a_shard, None, split_a_shard]:
        docs(rng.choice([3, 700]))
        citus.owner.execute("DELETE FROM docs WHERE id %% 11 = %s", [rng.randrange(11)])
        if change:
            change(citus)
            with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as error:
                search(citus.reader, "w1")
            assert "docs.maintain()" in error.value.diag.message_hint
            assert one(citus.owner, "SELECT problem FROM docs.verify()") == "shard"
            citus.owner.execute("SELECT docs.maintain()")
        oracle = Collection(dict(citus.owner.execute("SELECT id, body FROM docs")))
        for _ in range(10):
            query, k = random_query(rng), rng.choice([1, 10, 500])
            hits = search(citus.reader, query, k=k)
            assert_same_hits(hits, ranking(oracle.scores(query))[:k])
    for node in citus.nodes:
        with psycopg.connect(node.dsn, autocommit=True) as admin:
            admin.execute("SET citus.enable_ddl_propagation = off")
            replace_the_template(admin)
    assert_exact(citus.reader, *QUERIES)
    assert_healthy(citus.owner)


def test_a_transaction_sees_its_own_rows_and_the_rest_is_refused(citus, docs):
    with citus.owner.transaction(force_rollback=True):
        citus.owner.execute("INSERT INTO docs VALUES (5000, 'w1 cat')")
        assert_exact(citus.owner, "cat", *QUERIES)
    assert search(citus.reader, "cat") == []
    assert len(pgir.connect(citus.reader).index("docs").page("w1").hits[0].row) == 2
    citus.owner.execute("SELECT docs.rebuild()")
    citus.owner.execute("ALTER TABLE docs ADD more int DEFAULT 1")
    citus.owner.execute("TRUNCATE docs")
    docs(20)
    assert_exact(citus.reader, *QUERIES)

    for statement in [
        "SELECT * FROM docs.terms",
        "SELECT * FROM docs.postings WHERE id = 1",
        "SELECT * FROM docs.suggest('w1')",
        "CALL pgir.alter_index('docs')",
        "CALL pgir.create_index_concurrently('docs', '{body}', name => 'other')",
    ]:
        with pytest.raises(psycopg.errors.FeatureNotSupported, match="Citus"):
            citus.owner.execute(statement)
    citus.owner.execute(f"REVOKE SELECT ON docs FROM {citus.reader.info.user}")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        search(citus.reader, "w1")


def test_every_function_with_a_composite_key_and_a_policy(citus):
    rng, calls, db = random.Random(2), CALLS, citus.owner
    has_vectors = one(db, "SELECT count(*) FROM pg_available_extensions WHERE name = 'vector'")
    db.execute("""
        CREATE TABLE plain (tenant int, n int, shelf int, body text, PRIMARY KEY (tenant, n));
        CREATE TABLE spread (LIKE plain INCLUDING ALL)""")
    db.execute("SELECT create_distributed_table('spread', 'tenant', shard_count => 3)")
    if has_vectors:
        citus.admin.execute("CREATE EXTENSION vector")
        calls = CALLS + VECTOR_CALLS
    texts = [random_text(rng) + " w1" * (n == 6) for n in range(400)]
    for table in ["plain", "spread"]:
        db.execute(
            f"INSERT INTO {table} SELECT n %% 5, n, n %% 3, body"
            " FROM unnest(%s::text[]) WITH ORDINALITY AS given (body, n)",
            [texts],
        )
        db.execute(f"GRANT SELECT ON {table} TO {citus.reader.info.user}")
        db.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        db.execute(f"CREATE POLICY some_tenants ON {table} USING (tenant < 4)")
        db.execute(f"SELECT pgir.create_index('{table}', '{{body}}', attributes => '{{shelf}}')")
        if has_vectors:
            db.execute(f"ALTER TABLE {table} ADD embedding vector(3)")
            db.execute(f"UPDATE {table} SET embedding = ARRAY[sin(n), cos(n), n / 99.0]::vector")
            db.execute(f"SELECT pgir.attach_vectors('{table}', 'embedding')")
    for connection in [citus.owner, citus.reader]:
        for call in calls:
            expected, found = (
                sorted(connection.execute("SELECT " + call.format(index)), key=str)
                for index in ["plain", "spread"]
            )
            assert found == expected != [], call


def test_no_shard_is_asked_with_the_owners_rights(citus, docs):
    """Only these run as the owner on the coordinator, and none of them asks a shard."""
    definers = """SELECT array_agg(proname::text ORDER BY proname) FROM pg_proc, pgir.indexes
                  WHERE name = 'docs' AND pronamespace = store::regnamespace AND prosecdef
                    AND proargtypes[0] = (store || '._permit')::regtype"""
    assert one(citus.owner, definers) == [
        *["_completions_of", "_filter_on_lists", "_pins_for_reader"],
        *["_suggestions", "_visible_slots"],
    ]


def test_a_shard_moves_after_a_policy_is_added(citus, docs):
    db = citus.owner
    db.execute("SELECT pgir.drop_index('docs')")
    db.execute("ALTER TABLE docs ADD tenant int, ADD other int")
    db.execute("UPDATE docs SET tenant = 100000 + id % 3")
    create = "create_index('docs', '{body}', analyzer => 'simple', attributes => '{tenant}')"
    db.execute(f"SELECT pgir.{create}")
    db.execute("ALTER TABLE docs ENABLE ROW LEVEL SECURITY")
    db.execute("CREATE POLICY some_rows ON docs USING (tenant > 100000 AND other IS NULL)")
    move_a_shard(citus)
    for mend in ["maintain", "rebuild"]:
        db.execute(f"SELECT docs.{mend}()")
        assert_exact(citus.reader, *QUERIES)
        listed = one(citus.reader, """SELECT docs.count(NULL, filter => '{"tenant": 100001}')""")
        assert listed == one(db, "SELECT count(*) FROM docs WHERE tenant = 100001") > 0


def test_the_last_releases_index_is_upgraded_node_by_node(released_citus):
    rng, db = random.Random(3), released_citus.owner
    db.execute("CREATE TABLE docs (id int PRIMARY KEY, body text)")
    db.execute("SELECT create_distributed_table('docs', 'id', shard_count => 2)")
    write = "INSERT INTO docs VALUES (%s, %s)"
    db.cursor().executemany(write, [(key, random_text(rng)) for key in range(100)])
    db.execute("SELECT pgir.create_index('docs', '{body}', analyzer => 'simple')")
    for number, node in enumerate(reversed(released_citus.nodes)):
        with psycopg.connect(node.dsn, autocommit=True) as admin:
            assert pgir.install(admin) == []
            assert one(admin, "SELECT array_agg(format) FROM pgir.indexes") == ["0003"]
        db.execute(write, [100 + number, "w1 w5"])
    assert_exact(db, *QUERIES)
    assert_healthy(db)
    db.execute("SELECT pgir.drop_index('docs')")


def test_a_search_fails_while_a_worker_is_down(citus, docs):
    worker = citus.nodes[1].server or pytest.skip("only an embedded worker can be stopped")
    # Citus would keep a dead connection for the owner's next DDL.
    citus.owner.execute("SET citus.max_cached_conns_per_worker = 0")
    worker.stop()
    try:
        for connection in [citus.reader, citus.reader, citus.owner]:
            with pytest.raises(psycopg.OperationalError, match="connection"):
                search(connection, "w1")
    finally:
        worker.start()
    assert_exact(citus.reader, *QUERIES)
