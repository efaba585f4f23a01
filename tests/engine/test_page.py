"""Everything in a page, and a sorted search, equals plain SQL over the table."""

import datetime
import json
import random

import psycopg
import pytest
from corpora import assert_healthy, call, found, in_store, one, random_text, rewrite, search
from psycopg import errors

START = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)
VALUES = {
    "tenant": lambda rng: rng.randrange(3),
    "brand": lambda rng: rng.choice(["acme", "Acme", "", "é'", "c++", f"b{rng.randrange(40)}"]),
    "style": lambda rng: 10**6 + rng.randrange(90),
    "price": lambda rng: rng.randrange(-200, 9000) / 200,
    "sold": lambda rng: 1 / (1e-4 + rng.random()),
    "day": lambda rng: (START + datetime.timedelta(days=rng.randrange(90))).date().isoformat(),
    "at": lambda rng: (START + datetime.timedelta(seconds=rng.random() * 10**6)).isoformat(),
    "sizes": lambda rng: rng.choices([38, 39, 40, 41, None], k=rng.randrange(4)),
    "meta": lambda rng: {
        "k": rng.choice([1, "1", "a", True, [1, "1", "a"], [], None]),
        "n": rng.randrange(200) / 4,
        "variants": [{"c": rng.choice("rgb"), "p": rng.randrange(30)} for _ in "ab"][
            : rng.randrange(3)
        ],
    },
}
COLUMNS = """id int PRIMARY KEY, body text, tenant int, brand text, style bigint,
             price numeric(8, 3), sold float8, day date, at timestamptz, sizes int[], meta jsonb"""

# A query for each name's values in the row `docs`.
VARIANTS = "FROM jsonb_array_elements(meta -> 'variants') AS variant"
ELEMENTS = {name: f"SELECT {name}" for name in VALUES if name not in ("sizes", "meta")} | {
    "sizes": "SELECT unnest(sizes)",
    "meta.n": "SELECT (meta -> 'n')::numeric",
    "meta.k": """SELECT jsonb_array_elements_text(CASE jsonb_typeof(meta -> 'k')
                 WHEN 'array' THEN meta -> 'k' ELSE jsonb_build_array(meta -> 'k') END)""",
    "meta.variants.c": f"SELECT variant ->> 'c' {VARIANTS}",
    "meta.variants.p": f"SELECT (variant -> 'p')::int {VARIANTS}",
}
FACETS = ["tenant", "brand", "style", "price", "day", "sizes", "meta.k", "meta.variants.c"]
EDGES = {
    "price": [0, 10.005, 20],
    "sold": [2, 10],
    "style": [10**6 + 7, 10**6 + 50],
    "day": ["2024-01-20", "2024-03-01"],
    "at": ["2024-01-03T12:00:00Z", "2024-01-09T00:00:00Z"],
    "sizes": [39, 41],
    "meta.n": [10.25, 30],
    "meta.variants.p": [10, 20],
}
SORTS = [*EDGES, "tenant", "brand"]


def has(name, condition):
    return f"EXISTS (SELECT FROM ({ELEMENTS[name]}) AS each (value) WHERE {condition})"


def quoted(value):
    return psycopg.sql.Literal(str(value)).as_string()


def page(db, query, **arguments):
    for name in {"ranges", "selected"} & set(arguments):
        arguments[name] = json.dumps(arguments[name])
    sql, values = call("docs.page", query, **arguments)
    return one(db, f"SELECT {sql}", values)


def write(db, rng, count):
    rows = [
        {name: draw(rng) if rng.random() < 0.9 else None for name, draw in VALUES.items()}
        | {"id": key, "body": random_text(rng, 6)}
        for key in rng.sample(range(900), count)
    ]
    # An update keeps the text, and so the slot, of every other row.
    changes = ", ".join(f"{name} = excluded.{name}" for name in VALUES)
    db.execute(
        "INSERT INTO docs SELECT * FROM jsonb_populate_recordset(NULL::docs, %s)"
        f" ON CONFLICT (id) DO UPDATE SET {changes},"
        " body = CASE docs.id %% 2 WHEN 0 THEN docs.body ELSE excluded.body END",
        [json.dumps(rows)],
    )
    db.execute("DELETE FROM docs WHERE id = ANY (%s::int[])", [rng.sample(range(900), count // 9)])


class Expected:
    """A random request, and its page by plain SQL over every match's score."""

    def __init__(self, db, rng):
        self.db = db
        self.query, mode = rng.choice(
            [(None, "any"), (None, "any"), ("w1 w2 w3", "any"), ("w9", "any"), ("w1 w2", "all")]
            + [('"w1 w1" OR w4', "query"), ("NOT w2", "query"), ("w1 -w3", "web")]
            + [("w2 w", "instant")]
        )
        self.request = {"mode": mode} | rng.choice(
            [{}, {}, {}, {"filter": {"tenant": 1}}, {"filter": {"id": {">": 300}}}]
        )
        sql, values = call("docs.scores", self.query, **self.request)
        if self.query is None:
            sql, values = "docs.keys(%s)", [json.dumps(self.request.get("filter", {}))]
        score = "1::float8" if self.query is None else "score"
        db.execute("DROP TABLE IF EXISTS matched")
        db.execute(f"CREATE TEMP TABLE matched AS SELECT id, {score} AS plain FROM {sql}", values)

        self.conditions, selected = {}, {}
        self.group = "id"
        if rng.random() < 0.3:
            collapse = self.request["collapse"] = rng.choice(["style", "brand", "meta.n"])
            self.group = f"coalesce('=' || ({ELEMENTS[collapse]})::text, id::text)"
        facets, ranges = rng.sample(FACETS, 3), rng.sample(list(EDGES), 2)
        for name in rng.sample(facets, rng.choice([0, 0, 1, 2])):
            ticked = selected[name] = [count["value"] for count in self.facet(name)[:2]]
            self.conditions[name] = has(
                name, f"value::text IN ({', '.join(map(quoted, ticked)) or 'NULL'})"
            )
        if rng.random() < 0.3:
            low, high = EDGES[ranges[0]][-2:]
            selected[ranges[0]] = {">=": low, "<": high}
            self.conditions[ranges[0]] = has(
                ranges[0], f"value >= {quoted(low)} AND value < {quoted(high)}"
            )

        self.score, self.order = "plain", ""
        if rng.random() < 0.3:
            self.request["boost"] = "sold"
            self.score = "plain * coalesce(sold, 1)"
        sort = [(name, rng.choice(["", "desc"])) for name in rng.sample(SORTS, rng.randrange(3))]
        for name, way in sort:
            first = "max" if way else "min"
            self.order += f"(SELECT {first}(v) FROM ({ELEMENTS[name]}) e (v)) {way} NULLS LAST, "
        if sort:
            self.request["sort"] = ", ".join(map(" ".join, sort))
        self.request |= {"k": rng.choice([0, 3, 3, 40]), "skip": rng.choice([0, 0, 5])}
        self.more = {"facets": facets, "facet_k": 4, "selected": selected}
        self.more |= {"ranges": {name: EDGES[name] for name in ranges}}

    def rows(self, without=None):
        kept = [condition for name, condition in self.conditions.items() if name != without]
        where = " AND ".join(kept) or "true"
        return f"(SELECT * FROM docs JOIN matched USING (id) WHERE {where}) AS docs"

    def facet(self, name):
        counts = self.db.execute(
            f"""SELECT value::text COLLATE "C", count(DISTINCT {self.group})
                FROM {self.rows(name)}, LATERAL ({ELEMENTS[name]}) AS each (value)
                WHERE value IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4"""
        )
        return [{"value": value, "count": count} for value, count in counts]

    def range(self, name):
        edges = list(map(quoted, EDGES[name]))
        lower = ["value IS NOT NULL", *(f"value >= {edge}" for edge in edges)]
        upper = [*(f"value < {edge}" for edge in edges), "true"]
        counts = ", ".join(
            f"count(DISTINCT {self.group}) FILTER (WHERE {low} AND {high})"
            for low, high in zip(lower, upper, strict=True)
        )
        return one(
            self.db,
            f"""SELECT jsonb_build_object('min', min(value), 'max', max(value),
                                          'counts', ARRAY[{counts}])
                FROM {self.rows(name)}, LATERAL ({ELEMENTS[name]}) AS each (value)""",
        )

    def hits(self):
        ranked = self.db.execute(
            f"""SELECT {self.group}, id, {self.score} AS score, to_jsonb(docs) - 'plain'
                FROM {self.rows()} ORDER BY {self.order} score DESC, id"""
        )
        groups = {}
        for group, id, score, row in ranked:
            groups.setdefault(
                group, {"rank": len(groups) + 1, "id": id, "score": score, "row": row}
            )
        return list(groups.values())

    def check(self):
        request = self.request | self.more
        actual, hits = page(self.db, self.query, highlight=[], **request), self.hits()
        asked = (self.query, request)
        wanted = hits[request["skip"] :][: request["k"]]
        assert actual["total"] == len(hits), asked
        assert [hit["id"] for hit in actual["hits"]] == [hit["id"] for hit in wanted], asked
        for got, hit in zip(actual["hits"], wanted, strict=True):
            assert got == hit | {"score": pytest.approx(hit["score"]), "snippets": {}}, asked
        assert actual["facets"] == {name: self.facet(name) for name in request["facets"]}, asked
        assert actual["ranges"] == {name: self.range(name) for name in request["ranges"]}, asked
        if not self.conditions and self.query is not None:
            assert found(self.db, self.query, **self.request) == [h["id"] for h in wanted], asked


@pytest.mark.parametrize(
    ("has_attributes", "is_partitioned"), [(True, False), (True, True), (False, False)]
)
def test_a_page_equals_plain_sql(db, make_role, has_attributes, is_partitioned):
    rng = random.Random(has_attributes + 2 * is_partitioned)
    role, dsn = make_role()
    db.execute(f"CREATE TABLE docs ({COLUMNS}) {'PARTITION BY HASH (id)' * is_partitioned}")
    for part in range(2 * is_partitioned):
        db.execute(
            f"CREATE TABLE docs{part} PARTITION OF docs"
            f" FOR VALUES WITH (MODULUS 2, REMAINDER {part})"
        )
    db.execute(f"""GRANT SELECT ON docs TO {role}; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY most ON docs USING (tenant <> 0); CREATE INDEX ON docs (price);
                   GRANT TEMP ON DATABASE {db.info.dbname} TO {role}""")
    write(db, rng, 700)
    db.execute(
        "SELECT pgir.create_index('docs', '{body}', analyzer => 'simple', attributes => %s)",
        [list(ELEMENTS) if has_attributes else None],
    )
    if has_attributes:
        # As on a large table: several blocks, and lists that are cheap beside a column.
        rewrite(db, "docs._write_columns", "32000", "150")
        rewrite(db, "docs._entries_at", "> 100", "> 10")
        rewrite(db, "docs._contenders", "size / 3", "size")
        rewrite(db, "docs._entry_counts", "(3000 + 9 * size)", "(3000 + size)")
        db.execute("SELECT docs.rebuild()")
    with psycopg.connect(dsn, autocommit=True) as reader:
        # Freshly built; pending; folded, with changed slots; and with blocks written again.
        for writes, folds in [(0, False), (40, False), (30, True), (400, True)]:
            write(db, rng, writes)
            if folds:
                db.execute(in_store(db, "SELECT docs._lock_folding(), docs._fold()"))
            for _ in range(9 if has_attributes else 5):
                Expected(rng.choice([db, db, reader]), rng).check()
    assert_healthy(db)


@pytest.fixture
def shop(db):
    db.execute("""
        CREATE TABLE docs (id int PRIMARY KEY, name text, body text, brand text, price numeric,
                           big bigint, day date, spot point, meta jsonb);
        INSERT INTO docs VALUES
            (1, 'Rain jacket', 'Keeps <rain> out', 'acme', 0.1000000000000000000001,
             9007199254740993, 'infinity', '(1,2)', '{"n": 5, "day": "2024-03-01"}'),
            (2, 'Wool jacket', NULL, 'zeta', 0.1, 9007199254740992, '2024-01-01', NULL,
             '{"n": "5"}'),
            (3, 'Stove', 'Boils water', 'acme', 7, 1, '1066-10-14', NULL, '{"n": 6}');
        SELECT pgir.create_index('docs', '{name,body}',
                                 attributes => '{brand,price,big,day,meta.n,meta.day}')""")
    return db


def test_the_shape_of_a_page(shop):
    ((_, score),) = search(shop, "rain jaket cheap", mode="web", k=1)
    assert page(shop, "rain jaket cheap", mode="web", k=1, columns=["name", "meta.n"]) == {
        "total": 2,
        "hits": [
            {
                "rank": 1,
                "id": 1,
                "score": score,
                "row": {"name": "Rain jacket", "meta.n": 5},
                "snippets": {
                    "name": "<mark>Rain</mark> <mark>jacket</mark>",
                    "body": "Keeps &lt;<mark>rain</mark>&gt; out",
                },
            }
        ],
        "facets": {},
        "ranges": {},
        "corrected": {"jaket": "jacket"},
        "dropped": ["cheap"],
    }
    nothing = page(shop, "zebra", facets=["brand"], ranges={"price": [1]})
    assert (nothing["total"], nothing["hits"], nothing["facets"]) == (0, [], {"brand": []})
    assert nothing["ranges"] == {"price": {"min": None, "max": None, "counts": [0, 0]}}


def test_ticks_never_change_how_the_query_is_read(shop):
    ticked = page(shop, "rain jacket", mode="web", facets=["brand"], selected={"brand": "zeta"})
    assert (ticked["total"], ticked["dropped"]) == (0, [])
    assert ticked["facets"] == {"brand": [{"value": "acme", "count": 1}]}
    assert page(shop, "rain jacket", mode="web", filter={"brand": "zeta"})["dropped"] == ["rain"]
    for ticks in [{"meta.n": "5"}, {"meta.n": {"in": ["5"]}}, {"and": [{"meta.n": ["5"]}]}]:
        ticked = page(shop, None, facets=["meta.n"], selected=ticks)
        assert ticked["total"] == 2
        assert [each["count"] for each in ticked["facets"]["meta.n"]] == [2, 1]


def test_values_that_a_float_cannot_hold(shop):
    ranges = {"big": [2**53 + 1], "day": ["2024-01-01"], "meta.day": ["2024-02-01"], "meta.n": []}
    assert page(shop, None, ranges=ranges)["ranges"] == {
        "big": {"min": 1, "max": 2**53 + 1, "counts": [2, 1]},
        "day": {"min": "1066-10-14", "max": "infinity", "counts": [1, 2]},
        "meta.day": {"min": "2024-03-01", "max": "2024-03-01", "counts": [0, 1]},
        "meta.n": {"min": 5, "max": 6, "counts": [2]},
    }
    for sort, first in [("price", 2), ("big DESC", 1), ("day desc", 1), (" day  asc ", 3)]:
        assert found(shop, None, sort=sort, k=1) == [first]


def test_a_bad_argument_is_named(shop):
    for arguments, message in [
        ({"facets": ["colour"]}, "facets: table .*docs has no column 'colour'"),
        ({"facets": ["spot"]}, "facets: column 'spot' has type point"),
        ({"facets": [None]}, "facets must name"),
        ({"facet_k": -1}, "facet_k must be"),
        ({"columns": ["colour"]}, "columns: table .*docs has no column 'colour'"),
        ({"highlight": ["brand"]}, "highlight: 'brand' is not one of the fields"),
        ({"words": 0}, "words must be"),
        ({"sort": "price, colour desc"}, "sort: table .*docs has no column 'colour'"),
        ({"sort": "price down"}, "no column 'price down'"),
        ({"sort": "spot"}, "sort: column 'spot' has type point"),
        ({"collapse": "colour"}, "collapse: table .*docs has no column 'colour'"),
        ({"selected": {"colour": ["red"]}}, "no column 'colour'"),
        ({"selected": ["red"]}, "selected must be"),
        ({"ranges": [1]}, "ranges must be"),
        ({"ranges": {"colour": [1]}}, "ranges: table .*docs has no column 'colour'"),
        ({"ranges": {"brand": [1]}}, "'brand' has type text"),
        ({"ranges": {"price": 5}}, "'price' needs a list"),
        ({"ranges": {"price": [5, 5]}}, "edges of 'price' must rise"),
        ({"ranges": {"price": ["cheap"]}}, "edge \"cheap\" of 'price' is not a number"),
        ({"ranges": {"price": [None]}}, "edge null of 'price'"),
        ({"ranges": {"day": [5]}}, "edge 5 of 'day' is not a date"),
    ]:
        for query in ["jacket", "zebra"]:
            with pytest.raises(psycopg.Error, match=message):
                page(shop, query, **arguments)


def test_only_columns_that_the_reader_may_select(shop, make_role):
    role, dsn = make_role()
    shop.execute(f"GRANT SELECT (id, name, body, day) ON docs TO {role}")
    with psycopg.connect(dsn, autocommit=True) as reader:
        (hit,) = page(reader, "stove")["hits"]
        assert hit["row"] == {"id": 3, "name": "Stove", "body": "Boils water", "day": "1066-10-14"}
        for arguments in [
            {"columns": ["price"]},
            {"facets": ["brand"]},
            {"ranges": {"price": []}},
            {"selected": {"brand": ["acme"]}},
            {"sort": "price"},
            {"sort": "day, price"},
            {"collapse": "brand"},
        ]:
            with pytest.raises(errors.InsufficientPrivilege):
                page(reader, "stove", **arguments)
