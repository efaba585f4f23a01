"""The table that a framework's documents go into, when the application has none of its own."""

from collections.abc import Sequence

from pgir.client.arguments import named_arguments
from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.vectors.attachment import find_attachment
from pgir.vectors.column import MOST_AS_HALFVEC, column_type, provide_pgvector

_COMMENT = "Documents and their metadata, made by pgir''s create_store."


def create_store(
    cursor: Cursor,
    name: str,
    dimensions: int | None,
    analyzer: str | None,
    metric: str | None,
    attributes: Sequence[str] | None,
) -> None:
    """Call it in a transaction. Several workers of an application may start at once."""
    cursor.execute("SELECT pg_advisory_xact_lock(hashtext('pgir store'), hashtext($1))", [name])
    find_table = "SELECT source::text FROM pgir.indexes WHERE name = $1"
    table = fetch_value(cursor, find_table, name)
    if table is None:
        table = quote_name(name)
        if fetch_value(cursor, "SELECT to_regclass($1)", table):
            raise InputError(
                f'table "{name}" exists, but there is no index of that name',
                "Index it first with create_index, or choose another name.",
            )
        cursor.execute(
            f"CREATE TABLE {table} (id text PRIMARY KEY DEFAULT gen_random_uuid(),"
            " text text NOT NULL, metadata jsonb NOT NULL DEFAULT '{}')"
        )
        cursor.execute(f"COMMENT ON TABLE {table} IS '{_COMMENT}'")
        arguments, values = named_arguments(
            source=table, fields=["text"], name=name, analyzer=analyzer, attributes=attributes
        )
        cursor.execute(f"SELECT pgir.create_index({arguments})", values)

    is_store = f"SELECT obj_description($1::regclass, 'pg_class') = '{_COMMENT}'"
    if dimensions and not find_attachment(cursor, name) and fetch_value(cursor, is_store, table):
        kind = f"{provide_pgvector(cursor)}.{column_type(dimensions)}({dimensions:d})"
        cursor.execute(f"ALTER TABLE {table} ADD IF NOT EXISTS embedding {kind}")
        method = "hnsw" if dimensions <= MOST_AS_HALFVEC else "none"
        arguments, values = named_arguments(
            name=name, embedding="embedding", metric=metric, method=method
        )
        cursor.execute(f"SELECT pgir.attach_vectors({arguments})", values)
