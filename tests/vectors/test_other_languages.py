"""An index's public functions, called as asyncpg and PostgREST call them."""

import asyncio
import json

import asyncpg
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict
from vectors.points import ids

# A value for each required argument, and for the optional ones of a type of their own.
VALUES = {
    "query": "word1",
    "prefix": "wor",
    "embedding": [0.5, 0, -1, 0.25],
    "id": 1,
    "k": 3,
    "terms": ["word1"],
    "columns": ["tenant"],
    "filter": {"tenant": {"<": 40}},
    "among": list(range(1, 45)),
    "model": "toy",
    "ids": [1],
    "fingerprints": [1],
    "embeddings": ["[1,0,0,0]"],
}
FUNCTIONS = """
    SELECT proname::text, proargnames, proargtypes::regtype[]::text[], pronargs - pronargdefaults
    FROM pg_proc WHERE pronamespace = 'docs'::regnamespace AND NOT proname ^@ '_'"""


@pytest.fixture
def functions(db, points):
    """(name, {argument: type}, required arguments), as PostgREST reads them from the catalog."""
    db.execute("SELECT pgir.set_embedding_model('docs', 'toy')")
    return [
        (name, dict(zip(names or [], types, strict=False)), set((names or [])[:required]))
        for name, names, types, required in db.execute(FUNCTIONS)
    ]


def calls(functions):
    """For each name, a value for every argument that has one of the right kind."""
    for name, types, required in functions:
        if required <= VALUES.keys():
            given = required | {"k", "filter", "among"} & types.keys()
            yield name, {argument: VALUES[argument] for argument in given}


def rpc(connection, functions, name, body):
    """What PostgREST runs for POST /rpc/name."""
    (types,) = (
        types
        for each, types, required in functions
        if each == name and required <= body.keys() <= types.keys()
    )
    columns = ", ".join(f'"{argument}" {types[argument]}' for argument in body)
    passed = ", ".join(f'"{argument}" := body."{argument}"' for argument in body)
    record = f"json_to_record(%(body)s) AS body ({columns})," if body else ""
    with connection.transaction():
        connection.execute("SET LOCAL search_path = docs")
        statement = f'SELECT called.* FROM {record} docs."{name}"({passed}) AS called'
        return connection.execute(statement, {"body": json.dumps(body)}).fetchall()


def test_every_function_gives_the_same_through_both(db, dsn, points, functions):
    bodies = dict(calls(functions))
    assert bodies.keys() == {name for name, _, _ in functions}

    async def through_asyncpg():
        address = conninfo_to_dict(dsn)
        address["database"] = address.pop("dbname")
        connection = await asyncpg.connect(**address)
        await connection.set_type_codec(
            "jsonb", schema="pg_catalog", encoder=str, decoder=json.loads
        )
        try:
            for name, body in bodies.items():
                passed = ", ".join(f"{each} => ${n}" for n, each in enumerate(body, 1))
                values = [
                    json.dumps(value) if each in ("filter", "embedding") else value
                    for each, value in body.items()
                ]
                rows = await connection.fetch(f"SELECT * FROM docs.{name}({passed})", *values)
                if name not in ("maintain", "rebuild"):
                    assert list(map(tuple, rows)) == rpc(db, functions, name, body), name
            by_list = "SELECT * FROM docs.nearest($1::real[], skip => $2, k => 2)"
            assert ids(await connection.fetch(by_list, points.query, 1)) == points.best(3)[1:]
            by_model = "SELECT * FROM docs.search($1, model => pgir.model($2))"
            assert await connection.fetch(by_model, "word1", "bm25(k1=0.9)")
        finally:
            await connection.close()

    asyncio.run(through_asyncpg())


def test_a_json_body_serves_for_a_vector_and_a_model(db, points, functions):
    (model,) = db.execute("SELECT to_json(pgir.bm25(k3 => 'Infinity'))").fetchone()
    body = {"query": None, "embedding": points.query, "model": model}
    assert ids(rpc(db, functions, "hybrid", body)) == points.best()


def test_no_public_function_of_pgir_has_an_open_type(db):
    open_types = """SELECT proname FROM pg_proc JOIN pg_type ON pg_type.oid = ANY (proargtypes)
                    WHERE pronamespace = 'pgir'::regnamespace AND NOT proname ^@ '_'
                      AND typtype = 'p'"""
    assert db.execute(open_types).fetchall() == []


def test_a_view_may_pass_any_kind_of_embedding_and_outlives_a_rebuild(db, points):
    db.execute("""
        CREATE VIEW ways AS
        SELECT hit.id FROM docs, docs.nearest(embedding => embedding, k => 1) hit WHERE docs.id = 7
        UNION ALL
        SELECT hit.id FROM docs, docs.hybrid('', embedding::real[], 1) hit WHERE docs.id = 8
        UNION ALL
        SELECT hit.id FROM docs, docs.hybrid('', embedding::varchar, 1) hit WHERE docs.id = 9""")
    db.execute("CALL pgir.alter_index('docs')")
    assert db.execute("TABLE ways").fetchall() == [(7,), (8,), (9,)]
    with pytest.raises(psycopg.DataError):
        db.execute("SELECT docs.nearest(7)")
