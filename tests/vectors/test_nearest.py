"""nearest, against brute force."""

import psycopg
import pytest
from psycopg import errors
from vectors.points import call, ids

FLOAT_METRICS = ["cosine", "l2", "inner_product", "l1"]
METRICS = {
    "vector": FLOAT_METRICS,
    "halfvec": FLOAT_METRICS,
    "sparsevec": FLOAT_METRICS,
    "bit": ["hamming", "jaccard"],
}
# A small table is searched exactly unless the caller sets one of these.
THROUGH_INDEX = {"hnsw": {"ef_search": 40}, "ivfflat": {"probes": 1}, "none": {}}
SETTINGS = "SELECT name, setting FROM pg_settings"


def recall(rows, expected):
    return len(set(ids(rows)) & set(expected)) / len(expected)


@pytest.mark.parametrize("type", METRICS)
def test_every_type_metric_and_method(db, make_points, pgvector, type):
    points = make_points(90, type, dimensions=32)
    for metric in METRICS[type]:
        if metric == "l1" and pgvector < (0, 7):
            with pytest.raises(errors.FeatureNotSupported, match="has no metric 'l1'"):
                points.attach(metric=metric)
            continue
        for method, effort in THROUGH_INDEX.items():
            if method == "ivfflat" and (type == "sparsevec" or metric in ("l1", "jaccard")):
                with pytest.raises(errors.FeatureNotSupported, match="has no ivfflat index"):
                    points.attach(metric=metric, method=method)
                continue
            index = points.attach(metric=metric, method=method)
            distances = [distance for distance, _ in points.ranking(metric)[:5]]
            assert ids(points.nearest(k=5, exact=True)) == points.best(5, metric=metric)
            with db.transaction():
                rows = points.nearest(k=5, **effort)
                assert index is None if method == "none" else points.index_scans(index) == 1
            assert [row[0] for row in rows] == [1, 2, 3, 4, 5]
            assert [row[2] for row in rows] == pytest.approx(distances, abs=1e-5)


@pytest.mark.parametrize("method", ["hnsw", "ivfflat"])
def test_k_rows_whenever_k_qualify(make_points, method):
    """Case 22."""
    points = make_points(1000)
    points.attach(method=method)
    expected = points.best(where=lambda id: id % 50 == 7)
    for effort in ({}, THROUGH_INDEX[method]):
        assert ids(points.nearest(filter={"tenant": 7}, **effort)) == expected
        assert ids(points.nearest(among=list(range(7, 1000, 50)), **effort)) == expected
        assert len(points.nearest(k=100, **effort)) == 100
        assert ids(points.nearest(k=2**62, **effort)) == points.best(1000)


def test_defaults_on_a_table_large_enough_for_the_index(db, make_points, make_role, pgvector):
    points = make_points(12000)
    index = points.attach(m=8, ef_construction=16)
    far = set(ids(points.ranking()[1500:]))
    db.execute("ALTER TABLE docs ADD far boolean NOT NULL DEFAULT true")
    db.execute("UPDATE docs SET far = false WHERE id = ANY (%s)", [points.best(1500)])
    db.execute("ANALYZE docs")

    def search(**options):
        with db.transaction():
            before = points.index_scans(index)
            return points.nearest(**options), points.index_scans(index) - before

    rows, scans = search()
    assert recall(rows, points.best()) >= 0.9 and scans == 1
    rows, scans = search(filter={"tenant": {"<": 40}})
    assert recall(rows, points.best(where=lambda id: id % 50 < 40)) >= 0.9 and scans == 1
    rows, scans = search(filter={"tenant": 7})
    assert ids(rows) == points.best(where=lambda id: id % 50 == 7) and scans == 0
    rows, scans = search(exact=True)
    assert ids(rows) == points.best() and scans == 0

    # Most rows pass, but none near the query: the estimate misleads.
    rows, scans = search(filter={"far": True})
    assert ids(rows) == points.best(where=far.__contains__) and scans >= 1

    # More than one scan can return: iterative from pgvector 0.8, exact before.
    rows, scans = search(k=1200, ef_search=1000)
    assert len(rows) == 1200 and recall(rows, points.best(1200)) >= 0.95
    assert scans == (pgvector >= (0, 8))

    index = points.attach(method="ivfflat", lists=400)
    rows, scans = search()
    assert recall(rows, points.best()) >= 0.9 and scans == 1
    rows, scans = search(filter={"far": True})
    assert ids(rows) == points.best(where=far.__contains__) and scans == 1

    points.attach(m=8, ef_construction=16)
    reader, dsn = make_role()
    db.execute(
        f"GRANT SELECT ON docs TO {reader}; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY far_only ON docs USING (far)"
    )
    with psycopg.connect(dsn) as connection:
        assert ids(points.nearest(connection)) == points.best(where=far.__contains__)


def test_more_probes_find_more(dsn, make_points):
    points = make_points(2000, dimensions=32)
    points.attach(method="ivfflat", lists=50)
    assert recall(points.nearest(probes=1), points.best()) < 1
    with psycopg.connect(dsn) as fresh:  # has not loaded pgvector yet
        assert ids(points.nearest(fresh, probes=10**6)) == points.best()


def test_deleted_rows_do_not_use_up_the_scan(db, make_points):
    points = make_points(300)
    points.attach()
    gone = points.best(200)
    db.execute("DELETE FROM docs WHERE id = ANY (%s)", [gone])
    assert ids(points.nearest(ef_search=20)) == points.best(where=lambda id: id not in gone)


def test_among(points):
    assert points.nearest(among=[]) == points.nearest(among=None) == []
    assert ids(points.nearest(among=[3, 3, 4, None, 999], filter={"tenant": {">": 3}})) == [4]


@pytest.mark.parametrize("metric", ["cosine", "inner_product"])
def test_max_distance_leaves_out_the_rows_that_are_further(db, make_points, metric):
    points = make_points(200)
    points.attach(metric=metric)
    ranking = points.ranking(metric)
    limit, near = (ranking[29][0] + ranking[30][0]) / 2, ids(ranking[:30])
    first_of_tenant = [id for n, id in enumerate(near) if all((id - o) % 50 for o in near[:n])]
    for options in ({"max_distance": limit}, {"max_distance": limit, "ef_search": 200}):
        assert ids(points.nearest(**options)) == near[:10]
        assert ids(points.nearest(k=20, skip=20, **options)) == near[20:]
        assert ids(points.nearest(k=50, collapse="tenant", **options)) == first_of_tenant
    assert ids(call(db, "docs.nearest", points.query, k=99, max_distance=limit)) == near
    assert points.nearest(max_distance=ranking[0][0] - 0.01) == []
    assert points.nearest(max_distance=points.nearest()[2][2]) == points.nearest(k=3)


def test_the_query_may_be_text_an_array_or_any_vector_type(db, points, pgvector):
    points.query = [1, 0, -2, 3]
    forms = ["'[1,0,-2,3]'", "'{1,0,-2,3}'", "ARRAY[1,0,-2,3]::int2[]", "ARRAY[1.0,0,-2,3]"]
    forms += ["""'{"1","0.0","-2e0","3"}'"""]  # as node-postgres sends an array
    forms += ["'[1,0,-2,3]'::jsonb", "'[1,0,-2,3]'::\"Ext s\".vector"]
    if pgvector >= (0, 7):
        forms += ["'[1,0,-2,3]'::\"Ext s\".halfvec", "'{1:1,3:-2,4:3}/4'::\"Ext s\".sparsevec"]
    for form in forms:
        assert ids(db.execute(f"SELECT * FROM docs.nearest({form})")) == points.best(), form


@pytest.mark.parametrize("type, metric", [("sparsevec", "l2"), ("bit", "hamming")])
def test_an_array_serves_for_sparse_and_bit_columns(db, make_points, type, metric):
    points = make_points(20, type)
    points.attach(metric=metric)
    assert ids(call(db, "docs.nearest", points.query)) == points.best(metric=metric)
    quoted = "{" + ",".join(f'"{x}"' for x in points.query) + "}"
    assert ids(call(db, "docs.nearest", quoted)) == points.best(metric=metric)
    with pytest.raises(errors.DataException, match="expected 4 dimensions, not 5"):
        call(db, "docs.nearest", points.query + points.query[:1])


def test_bad_arguments(db, points):
    for vector, message in [
        ("[1,2,3]", "expected 4 dimensions, not 3"),
        ("[0,0,0,0]", "query vector is zero"),
        ([1.0, 2.0, 3.0, float("nan")], "NaN not allowed"),
        ([1.0, 2.0, 3.0, float("inf")], "infinite value not allowed"),
        ([1.0, 2.0, 3.0, None], "vector"),
        ("'); DROP TABLE docs; --", "vector"),
    ]:
        for effort in ({}, {"ef_search": 10}, {"k": 0}):
            with pytest.raises(errors.DataError, match=message):
                call(db, "docs.nearest", vector, **effort)
    for name, value in [
        ("k", -1),
        ("k", None),
        ("exact", None),
        ("ef_search", 1001),
        ("probes", 0),
        ("max_distance", float("nan")),
    ]:
        with pytest.raises(errors.InvalidParameterValue, match=f"^{name} must be"):
            points.nearest(**{name: value})
    with pytest.raises(errors.UndefinedColumn, match="no column 'colour'"):
        points.nearest(filter={"colour": 1}, k=0)
    assert call(db, "docs.nearest", None) == points.nearest(k=0) == []


def test_rows_without_a_distance_are_left_out(db, points):
    db.execute(
        "UPDATE docs SET embedding = CASE id WHEN 1 THEN '[0,0,0,0]' END::\"Ext s\".vector"
        " WHERE id <= 2"
    )
    for effort in ({"exact": True}, {"ef_search": 100}):
        assert ids(points.nearest(k=50, **effort)) == points.best(50, where=lambda id: id > 2)
    points.attach(metric="l2")
    assert call(db, "docs.nearest", "[0,0,0,0]", k=1) == [(1, 1, 0)]


@pytest.mark.parametrize("method", ["hnsw", "ivfflat"])
def test_no_setting_leaks(db, dsn, points, method):
    with db.transaction():
        points.nearest()
        before = db.execute(SETTINGS).fetchall()
        points.attach(method=method)
        assert db.execute(SETTINGS).fetchall() == before

    with psycopg.connect(dsn) as fresh:  # has not loaded pgvector yet
        fresh.read_only = True
        fresh.execute("SET LOCAL hnsw.ef_search = 7")
        assert len(points.nearest(fresh, ef_search=99, probes=3)) == 10
        assert dict(fresh.execute(SETTINGS).fetchall()) == dict(before) | {
            "hnsw.ef_search": "7",
            "transaction_read_only": "on",
        }


@pytest.mark.parametrize(
    "type, keys",
    [
        ('text COLLATE "und-x-icu"', ["B", "Z", "a"]),
        ("varchar(5)", ["B", "Z", "a"]),
        ("smallint", ["1", "2", "10"]),
        ("uuid", [f"{n}0000000-0000-0000-0000-000000000000" for n in "12a"]),
    ],
)
def test_ties_order_by_key_whatever_the_names(db, pgvector, type, keys):
    db.execute(
        f'CREATE TABLE "Order" (distance {type} PRIMARY KEY, id text, "V %s" "Ext s".vector(2));'
        """SELECT pgir.create_index('"Order"', '{id}', name => 'My ''S');"""
        "SELECT pgir.attach_vectors('My ''S', 'V %s')"
    )
    for key in reversed(keys):
        db.execute("""INSERT INTO "Order" VALUES (%s, 'a', '[1,1]')""", [key])
    for rows in (
        call(db, '"My \'S".nearest', "[1,2]", k=2),
        call(db, '"My \'S".nearest', "[1,2]", k=3, ef_search=10, filter={"id": "a"})[:2],
        call(db, '"My \'S".hybrid', "a", "[1,2]", k=2, fusion="weighted"),
    ):
        assert [str(id) for id in ids(rows)] == keys[:2]
