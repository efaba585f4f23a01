"""skip and collapse on nearest and hybrid, and filters on attributes."""

import psycopg
import pytest
from psycopg import errors
from vectors.points import call, ids


def hybrid(points, **options):
    return call(points.db, "docs.hybrid", "word1 word2", points.text(points.query), **options)


def pages(fetch, k, **options):
    rows = []
    while page := fetch(k=k, skip=len(rows), **options):
        rows += page
    assert [row[0] for row in rows] == list(range(1, len(rows) + 1))
    return rows


def first_of_each_tenant(ranking):
    best = {}
    for id in ranking:
        best.setdefault(id % 50, id)
    return list(best.values())


def test_pages_and_groups(make_points, client):
    points = make_points(200)
    points.attach()
    nearest = points.best(200)
    assert ids(pages(points.nearest, 30)) == nearest
    assert ids(pages(points.nearest, 7, collapse="tenant")) == first_of_each_tenant(nearest)

    for options in [
        {},
        {"fusion": "weighted", "lexical_weight": 0.3},
        {"dense_weight": 4, "rrf_k": 0},
        {"lexical_weight": 0},
    ]:
        rows = pages(lambda **more: hybrid(points, depth=20, **more), 17, **options)
        assert sorted(ids(rows)) == sorted(nearest)
        assert rows == sorted(rows, key=lambda row: (-row[2], row[1]))
        assert rows[:20] == hybrid(points, k=20, depth=20, **options)
        grouped = pages(
            lambda **more: hybrid(points, depth=20, **more), 20, collapse="tenant", **options
        )
        assert ids(grouped) == first_of_each_tenant(ids(rows))

    docs, page = client.index("docs"), {"k": 5, "skip": 5, "collapse": "tenant"}
    assert [hit.id for hit in docs.nearest(points.query, **page)] == ids(points.nearest(**page))
    fused = docs.hybrid("word1 word2", points.query, **page)
    assert [hit.id for hit in fused] == ids(hybrid(points, **page))

    assert points.nearest(skip=2**62) == hybrid(points, skip=2**62) == []
    for fetch in (points.nearest, lambda **more: hybrid(points, **more)):
        with pytest.raises(errors.DataError, match="skip must be"):
            fetch(skip=-1)
        with pytest.raises(errors.UndefinedColumn, match="collapse"):
            fetch(collapse="nothing")


@pytest.mark.parametrize(
    "index", [{"m": 2, "ef_construction": 4}, {"method": "ivfflat", "lists": 12}]
)
def test_pages_of_an_index_that_misses_rows_do_not_overlap(make_points, index):
    points = make_points(300, dimensions=24)
    points.attach(**index)
    effort = {"ef_search": 1, "probes": 1}
    rows = pages(points.nearest, 15, **effort)
    assert ids(rows) != points.best(300)
    assert sorted(ids(rows)) == sorted(points.vectors)
    rows = pages(lambda **more: hybrid(points, **more), 15, depth=15, **effort)
    assert sorted(ids(rows)) == sorted(points.vectors)


def test_a_broken_index_says_so(db, points):
    assert points.nearest()
    db.execute("ALTER TABLE docs DISABLE TRIGGER USER; UPDATE docs SET body = 'new'")
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="trigger"):
        points.nearest()


def test_a_filter_on_an_attribute_under_grants_and_a_policy(db, make_points, make_role):
    points = make_points(2000)
    points.attach()
    db.execute("CALL pgir.alter_index('docs', attributes => '{tenant}')")
    expected = points.best(where=lambda id: id % 50 == 7 and id > 500)
    only = {"filter": {"tenant": 7, "not": {"id": {"<=": 500}}}}
    assert ids(points.nearest(**only)) == expected
    assert ids(points.nearest(**only, among=[8, *expected[3:5]])) == expected[3:5]
    assert points.nearest(filter={"tenant": 99}) == []
    assert ids(points.nearest(filter={"tenant": {"!=": 7}})) == points.best(
        where=lambda id: id % 50 != 7
    )

    role, dsn = make_role()
    db.execute(f"GRANT SELECT (id, tenant, embedding) ON docs TO {role}")
    with psycopg.connect(dsn, autocommit=True) as reader:
        assert ids(points.nearest(reader, **only)) == expected
        db.execute(f"""GRANT SELECT ON docs TO {role}; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                       CREATE POLICY mine ON docs USING (tenant = 7)""")
        assert ids(points.nearest(reader, **only)) == expected
        assert points.nearest(reader, filter={"tenant": 8}) == []
