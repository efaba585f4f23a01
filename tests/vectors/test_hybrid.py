"""hybrid, against sums done by hand."""

import math

import pytest
from psycopg import errors
from vectors.points import call, ids


@pytest.fixture
def letters(db, pgvector):
    """For "x" the lexical ranking is [A, B]; for [0] the dense one is [B, C]."""
    db.execute("""
        CREATE TABLE docs (id text PRIMARY KEY, body text, embedding "Ext s".vector(1));
        INSERT INTO docs VALUES ('A', 'x x x', NULL), ('B', 'x y y', '[1]'), ('C', 'y y y', '[2]');
        SELECT pgir.create_index('docs', '{body}', analyzer => 'simple');
        SELECT pgir.attach_vectors('docs', 'embedding', metric => 'l2')
    """)
    return lambda query="x", vector="[0]", **named: call(db, "docs.hybrid", query, vector, **named)


def test_reciprocal_rank_fusion(letters):
    assert letters() == [
        (1, "B", 1 / 62 + 1 / 61, 2, 1),
        (2, "A", 1 / 61, 1, None),
        (3, "C", 1 / 62, None, 2),
    ]
    assert [row[1:3] for row in letters(rrf_k=0, lexical_weight=1, dense_weight=4)] == [
        ("B", 4.5),
        ("C", 2),
        ("A", 1),
    ]


def test_weighted_fusion(db, letters):
    db.execute("INSERT INTO docs VALUES ('D', 'x x y', '[5]')")
    a, b, d = (tf / (tf + 1.2) for tf in (3, 1, 2))  # equal lengths, and idf cancels
    rows = letters(fusion="weighted", lexical_weight=0.3, dense_weight=0.7)
    assert ids(rows) == ["B", "C", "A", "D"]
    expected = [0.7, 0.7 * 3 / 4, 0.3, 0.3 * (d - b) / (a - b)]
    assert [row[2] for row in rows] == pytest.approx(expected)
    assert letters(fusion="weighted", among=["B"]) == [(1, "B", 2, 1, 1)]


def test_depth_limits_each_list_but_never_below_k(letters):
    assert letters(k=1, depth=1) == [(1, "A", 1 / 61, 1, None)]
    assert ids(letters(k=1, depth=2)) == ["B"]
    assert letters(k=3, depth=1) == letters(k=2**62) == letters()
    assert letters(k=0) == []


def test_one_half_alone(letters):
    assert ids(letters(vector=None)) == ["A", "B"]
    assert ids(letters(query=None)) == ids(letters(query="absent")) == ["B", "C"]
    assert [row[1] for row in letters(query="x y", mode="all") if row[3]] == ["B"]


def test_max_distance_cuts_only_the_dense_ranking(letters):
    assert letters(max_distance=1) == letters(vector=[0.0], max_distance=1) == letters()[:2]
    assert letters(max_distance=0.5) == letters(vector=None)
    assert letters(query="absent", max_distance=0.5) == []


@pytest.mark.parametrize(("query", "mode"), [("x -y", "web"), ("x NOT y", "query")])
def test_the_vectors_do_not_bring_back_what_the_query_excludes(db, letters, query, mode):
    db.execute("INSERT INTO docs VALUES ('D', 'z', '[3]')")
    assert ids(letters(query, mode=mode)) == ["A", "D"]


def test_bad_arguments(letters):
    for options, message in [
        ({"fusion": "sum"}, "unknown fusion 'sum'"),
        ({"depth": 0}, "depth must be"),
        ({"k": None}, "k must be"),
        ({"rrf_k": -1}, "rrf_k must be"),
        ({"dense_weight": math.nan}, "weights must be"),
        ({"dense_weight": 0, "lexical_weight": 0}, "not both 0"),
        ({"vector": "[1,2]"}, "expected 1 dimensions, not 2"),
    ]:
        with pytest.raises(errors.DataError, match=message):
            letters(**options)


@pytest.mark.parametrize("method", ["hnsw", "ivfflat", "none"])
def test_a_filter_acts_before_the_cut(db, pgvector, method):
    """Case 8."""
    db.execute(f"""
        CREATE TABLE docs (id int PRIMARY KEY, body text, team text, embedding "Ext s".vector(2));
        INSERT INTO docs SELECT n, 'cat cat', 'X', ARRAY[1000, n] FROM generate_series(1, 100) n;
        INSERT INTO docs VALUES (101, 'cat dog', 'Y', '[0,1]'), (102, 'cat dog dog', 'Y', '[-1,1]');
        SELECT pgir.create_index('docs', '{{body}}');
        SELECT pgir.attach_vectors('docs', 'embedding', method => '{method}')
    """)
    for only in ({"k": 5, "filter": {"team": "Y"}}, {"k": 5, "among": [101, 102]}):
        assert ids(call(db, "docs.search", "cat", **only)) == [101, 102]
        for effort in ({}, {"ef_search": 10, "probes": 1}):
            assert ids(call(db, "docs.nearest", "[1,0]", **only, **effort)) == [101, 102]
            assert call(db, "docs.hybrid", "cat", "[1,0]", **only, **effort) == [
                (1, 101, 2 / 61, 1, 1),
                (2, 102, 2 / 62, 2, 2),
            ]


@pytest.mark.parametrize(
    "mode, query",
    [
        ("web", "boots -wax"),
        ("web", 'bots -"wax polish"'),
        ("web", "-wax"),
        ("query", "boots -wax"),
        ("query", "boots AND NOT (wa* OR polish)"),
        ("query", '(boots OR socks) -body:"wax polish"'),
    ],
)
def test_the_neighbours_do_not_bring_back_what_the_query_excludes(db, pgvector, mode, query):
    db.execute("""
        CREATE TABLE docs (id int PRIMARY KEY, body text, embedding "Ext s".vector(1));
        INSERT INTO docs SELECT n, CASE WHEN n <= 30 OR n % 2 = 1 THEN 'boot wax polish'
                                        WHEN n = 40 THEN 'boots' ELSE 'laces' END, ARRAY[n]
        FROM generate_series(1, 40) AS n;
        SELECT pgir.create_index('docs', '{body}');
        SELECT pgir.attach_vectors('docs', 'embedding', metric => 'l2')
    """)
    for effort in ({}, {"ef_search": 10}):
        options = {"mode": mode, "depth": 2, **effort}
        pages = [call(db, "docs.hybrid", query, "[0]", k=2, skip=n, **options) for n in (0, 2, 4)]
        assert sorted(id for page in pages for id in ids(page)) == [32, 34, 36, 38, 40]
        near = call(db, "docs.hybrid", query, "[0]", max_distance=35, **options)
        assert {id: rank for _, id, _, _, rank in near if rank} == {32: 1, 34: 2}
