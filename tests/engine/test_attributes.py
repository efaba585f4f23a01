"""Attributes change no result: of a filter, a count or a facet."""

import datetime
import itertools
import json
import random
from collections import Counter

import psycopg
import pytest
from corpora import (
    assert_healthy,
    found,
    in_store,
    matches,
    one,
    random_query,
    random_text,
    rewrite,
    search,
)
from oracle import Collection, assert_same_hits, ranking
from psycopg.errors import InsufficientPrivilege, ProgramLimitExceeded

DAY = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)
VALUES = {
    "tenant": lambda rng: rng.randint(-2, 4),
    "big": lambda rng: rng.choice([-1, 1]) * (10**6 + rng.randrange(400)),
    "brand": lambda rng: rng.choice(["acme", "Acme", "", "é\n'", "x" * 300, "c++"]),
    "ok": lambda rng: rng.random() < 0.5,
    "price": lambda rng: rng.randrange(-200, 200) / 800,
    "at": lambda rng: (DAY + datetime.timedelta(hours=rng.randrange(200))).isoformat(),
    "day": lambda rng: (DAY + datetime.timedelta(days=rng.randrange(9))).date().isoformat(),
    "tags": lambda rng: rng.choices("abc", k=rng.randrange(4)),
    "meta.k": lambda rng: rng.choice([1, 2, "1", "a", [1, "a"], [], True]),
    "plain": lambda rng: rng.randrange(3),
}
TABLE = """CREATE TABLE docs (id int PRIMARY KEY, body text, tenant int, big bigint, brand text,
           ok bool, price float8, at timestamptz, day date, tags text[], meta jsonb, plain int)"""
ATTRIBUTES = [name for name in VALUES if name != "plain"]


def same(one, other):
    """Whether they are equal, or the first is a list with an element equal to the other."""
    if isinstance(one, list) and not isinstance(other, list):
        return any(same(element, other) for element in one)
    return one == other and type(one) is type(other)


def random_filter(rng, depth=2):
    """A filter, and a function that tells whether it keeps a row."""
    if depth and rng.random() < 0.4:
        (a, is_a), (b, is_b) = random_filter(rng, depth - 1), random_filter(rng, depth - 1)
        return rng.choice(
            [
                ({"and": [a, b]}, lambda row: is_a(row) and is_b(row)),
                ({"or": [a, b]}, lambda row: is_a(row) or is_b(row)),
                ({"not": a}, lambda row: not is_a(row)),
            ]
        )
    name = rng.choice(list(VALUES))
    x, y = VALUES[name](rng), VALUES[name](rng)
    tests = [(None, lambda v: v is None), ({"!=": None}, lambda v: v is not None)]
    if name == "tags":
        tests += [({"contains": x}, lambda v: v is not None and set(x) <= set(v))] * 2
        tests += [({"overlaps": x}, lambda v: v is not None and bool(set(x) & set(v)))] * 2
    else:
        tests += [({"=": x}, lambda v: same(v, x)), ({"!=": x}, lambda v: not same(v, x))]
        tests += [({"in": [x, y, None]}, lambda v: v is None or same(v, x) or same(v, y))]
    if name == "meta.k":
        tests += [({"overlaps": ["a", 2]}, lambda v: v == [1, "a"])]
        tests += [({"contains": "a"}, lambda v: v in ("a", [1, "a"]))]
    elif name not in ("tags", "brand", "ok"):
        tests += [({">=": x, "<": y}, lambda v: v is not None and x <= v < y)] * 2
        tests += [({">": x}, lambda v: v is not None and v > x)]
        tests += [({"<=": x}, lambda v: v is not None and v <= x)]
    test, holds = rng.choice(tests)
    return {name: test}, lambda row: holds(row[name])


class Shop:
    """A table under random writes, indexed with attributes (`docs`) and without (`bare`)."""

    def __init__(self, db, seed, policy=None):
        self.db, self.rng, self.rows = db, random.Random(seed), {}
        db.execute(TABLE)
        self.write(700)
        db.execute(
            "SELECT pgir.create_index('docs', '{body}', name => 'bare', analyzer => 'simple')"
        )
        if policy:
            db.execute(policy)
        db.execute(
            "SELECT pgir.create_index('docs', '{body}', analyzer => 'simple', attributes => %s)",
            [None if policy else ATTRIBUTES],
        )

    def write(self, count):
        rng, changed = self.rng, []
        for key in rng.sample(range(900), count):
            new = {n: value(rng) if rng.random() < 0.9 else None for n, value in VALUES.items()}
            new |= {"id": key, "body": random_text(rng, 12)}
            if key in self.rows and rng.random() < 0.6:
                name = rng.choice(ATTRIBUTES)
                new = self.rows[key] | {name: new[name]}
            self.rows[key] = new
            changed.append(new | {"meta": {"k": new["meta.k"]}})
        columns = "body, tenant, big, brand, ok, price, at, day, tags, meta, plain"
        self.db.execute(
            "INSERT INTO docs SELECT * FROM jsonb_populate_recordset(NULL::docs, %s)"
            f" ON CONFLICT (id) DO UPDATE SET ({columns})"
            f" = (SELECT {columns} FROM (SELECT excluded.*) AS new)",
            [json.dumps(changed)],
        )
        gone = rng.sample(list(self.rows), count // 10)
        self.db.execute("DELETE FROM docs WHERE id = ANY (%s::int[])", [gone])
        for key in gone:
            del self.rows[key]

    def check(self, reader, times, sees=lambda row: True):
        rng, rows = self.rng, {key: row for key, row in self.rows.items() if sees(row)}
        oracle = Collection({key: row["body"] for key, row in rows.items()})
        for _ in range(times):
            query, mode = random_query(rng), rng.choice(["any", "any", "all"])
            filter, keeps = random_filter(rng) if rng.random() < 0.85 else ({}, lambda row: True)
            expected = {k: s for k, s in oracle.scores(query, mode=mode).items() if keeps(rows[k])}
            for index in ["docs", "bare"]:
                options = {"index": index, "mode": mode, "filter": filter}
                assert_same_hits(search(reader, query, **options), ranking(expected)[:10])
                assert matches(reader, query, **options) == sorted(expected), filter

            if rng.random() < 0.3:
                query, expected = None, [key for key in rows if keeps(rows[key])]
            name, values = rng.choice(["tenant", "big", "brand", "day", "tags", "ok"]), Counter()
            for key in expected:
                value = rows[key][name]
                listed = value if isinstance(value, list) else [] if value is None else [value]
                values.update({json.dumps(v) if name == "ok" else str(v) for v in listed})
            commonest = sorted(values.items(), key=lambda item: (-item[1], item[0]))[:4]
            arguments = [query, mode, json.dumps(filter)]
            facets = "SELECT * FROM {}.facets(%s, ARRAY[%s, 'meta.k'], 4, %s, %s)"
            answers = []
            for index in ["docs", "bare"]:
                assert one(reader, f"SELECT {index}.count(%s, %s, %s)", arguments) == len(expected)
                answers += [reader.execute(facets.format(index), [query, name, *arguments[1:]])]
            fast, slow = (answer.fetchall() for answer in answers)
            assert fast == slow
            assert [row[1:] for row in fast if row[0] == name] == commonest


@pytest.mark.parametrize("seed", [1, 2])
def test_filters_counts_and_facets_equal_the_oracle(db, seed):
    shop = Shop(db, seed)
    if seed == 2:
        # As on a large table, where lists are narrowed and wide filters go to the table.
        rewrite(db, "docs._without_wide_parts", "20000", "100")
        rewrite(
            db,
            "docs._best_in_part",
            "_is_worth_narrowing(kept, scope.documents)",
            "kept IS NOT NULL",
        )
    for writes in [0, 60, 400, 30]:
        shop.write(writes)
        shop.check(db, 25)
    assert_healthy(db)


EXTREMES = {
    "bigint": [-(2**63), -(2**63) + 1, -32769, -1, 0, 32767, 32768, 32769, 2**63 - 2, 2**63 - 1],
    "numeric": [
        "-Infinity",
        "-1e400",
        "-0.001",
        0,
        "1e-400",
        "0.009",
        "1e131071",
        "Infinity",
        "NaN",
    ],
    "float4": ["-Infinity", "-0", 0, "0.1", "0.10000001", "3e38", "Infinity", "NaN"],
    "date": ["-infinity", "0044-03-15 BC", "1969-12-31", "2024-01-01", "9999-01-01", "infinity"],
    "timestamptz": ["-infinity", "1969-12-31 23:59:59.999999Z", "2024-01-01 00:00:00.000001Z"]
    + ["2024-01-01 00:00:00.000002Z", "9999-01-01 00:00:00.000001Z", "infinity"],
}


@pytest.mark.parametrize("type", EXTREMES)
def test_extreme_values_compare_and_sort_as_in_the_table(db, type):
    values = [str(value) for value in EXTREMES[type]]
    db.execute(f"CREATE TABLE docs (id serial PRIMARY KEY, body text, one {type}, many {type}[])")
    db.execute(
        f"INSERT INTO docs (body, one, many) SELECT 'a', v, ARRAY[v] FROM unnest(%s::{type}[]) v",
        [[*values, None]],
    )
    db.execute(
        "SELECT pgir.create_index('docs', '{body}', analyzer => 'simple',"
        " attributes => '{one,many}')"
    )

    def ids(rest, *arguments):
        return [id for (id,) in db.execute(f"SELECT id FROM docs {rest}", arguments)]

    for name in ["one", "many"]:
        for value, operator in itertools.product(values, ["=", "<", "<=", ">", ">="]):
            expected = ids(f"WHERE one {operator} %s::{type} ORDER BY id", value)
            assert matches(db, "a", filter={name: {operator: value}}) == expected, (value, operator)
        for way, k in itertools.product(["asc", "desc"], [1, 2, 99]):
            expected = ids(f"ORDER BY one {way} NULLS LAST, id LIMIT {k}")
            assert found(db, "a", sort=f"{name} {way}", k=k) == expected
    ends = (
        "SELECT jsonb_build_object('min', min(one), 'max', max(one), 'counts', ARRAY[count(one)])"
    )
    ranges = """SELECT (docs.page(NULL, 0, ranges => '{"one": []}') #> '{ranges, one}')"""
    assert one(db, f"{ranges} = ({ends} FROM docs)")


@pytest.fixture
def guest(make_role):
    with psycopg.connect(make_role()[1], autocommit=True) as connection:
        yield connection


def test_an_attribute_follows_its_columns_grants_and_name(db, guest):
    db.execute(f"""CREATE TABLE docs (id int PRIMARY KEY, body text, salary int, team int);
                   INSERT INTO docs VALUES (1, 'cat', 5, 1), (2, 'cat', 6, 2);
                   SELECT pgir.create_index('docs', '{{body}}', attributes => '{{salary,team}}');
                   GRANT SELECT (id, body, team) ON docs TO {guest.info.user}""")
    assert found(guest, "cat", filter={"team": 2}) == [2]
    for call in [
        """docs.search('cat', filter => '{"salary": 5}')""",
        "docs.facets('cat', '{salary}')",
        r"docs.search_terms(ARRAY[E'\001AB5'])",
    ]:
        with pytest.raises(InsufficientPrivilege):
            guest.execute(f"SELECT * FROM {call}")
    # Both rows hold "cat", and a salary's key begins with AB.
    stray = """ROW('{"bins": ["AB", "cat"], "numbers": "{(,)}"}', NULL)"""
    assert one(guest, in_store(db, f"SELECT docs._count(docs._permit(), {stray})")) == 0
    hint = r"""ROW('{"hints": {"\u0001AB5": true}}', NULL)"""
    assert one(guest, in_store(db, f"SELECT docs._count(docs._permit(), {hint})")) == 0

    db.execute("ALTER TABLE docs RENAME team TO unit; ALTER TABLE docs ADD team int DEFAULT 7")
    assert found(db, "cat", filter={"unit": 2}) == [2]
    assert found(db, "cat", filter={"team": 7}) == [1, 2]
    assert one(db, "SELECT attributes FROM pgir.indexes") == ["salary", "unit"]


def test_an_array_is_counted_in_any_place_among_the_attributes(db):
    names = [f"tags{n}" for n in range(32)]
    columns = ", ".join(f"{name} text[] DEFAULT '{{a,b{name}}}'" for name in names)
    db.execute(f"""CREATE TABLE docs (id int PRIMARY KEY, body text, {columns});
                   INSERT INTO docs VALUES (1, 'cat')""")
    db.execute("SELECT pgir.create_index('docs', '{body}', attributes => %s)", [names])
    counted = db.execute("SELECT * FROM docs.facets('cat', %s)", [names]).fetchall()
    assert counted == [(name, value, 1) for name in names for value in ["a", f"b{name}"]]


def test_count_never_silently_replaces_the_aggregate(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text);
                  INSERT INTO docs VALUES (1, 'cat');
                  SELECT pgir.create_index('docs', '{body}');
                  SET search_path = docs, public""")
    assert one(db, "SELECT docs.count('cat'::text)") == one(db, "SELECT count(id) FROM docs") == 1
    with pytest.raises(psycopg.errors.AmbiguousFunction):
        db.execute("SELECT count(body) FROM docs")


def test_a_million_values_make_few_lists(db):
    keys = """SELECT count(DISTINCT pgir._key_for(n::text, '{"kind": "int8", "is_binned": true}'))
              FROM generate_series(5000000, 6000000, 97) AS n"""
    assert one(db, keys) < 5000


def test_filters_past_the_limits_and_of_the_wrong_kind_are_refused(db):
    db.execute("""CREATE TABLE docs (id int PRIMARY KEY, body text, n int,
                                     small smallint[], ints int[]);
                  INSERT INTO docs VALUES (1, 'cat', 1, '{1,2}', '{1,NULL}');
                  SELECT pgir.create_index('docs', '{body}', attributes => '{n}')""")
    nested = """SELECT * FROM docs.search('cat', filter => (repeat('{"not":', 1000)
                || '{"body": "' || repeat('x', 1000000) || '"}' || repeat('}', 1000))::jsonb)"""
    with pytest.raises(ProgramLimitExceeded, match="nested too deeply"):
        db.execute(nested)
    for filter, message in [
        ({"body": "x" * 5_000_000}, "limit is 4 MB"),
        ({"or": [{"n": 1}] * 10_001}, "too many parts"),
        ({"body": {"<": 5}}, "is text"),
        ({"or": [{}, {"n": {"~": 1}}]}, "unknown operator"),
        ({"n": "one"}, "invalid input syntax"),
    ]:
        with pytest.raises(psycopg.Error, match=message):
            search(db, "cat", filter=filter)

    db.execute("SET search_path = pgir_modules, public")
    assert found(db, "cat", filter={"small": {"contains": [1]}, "ints": {"contains": [1]}}) == [1]
