"""Telling the tables that pgir loaded from the user's own, and dropping only the former."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from psycopg import sql

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import types
from pgir.loading.formats.headers import LONGEST_NAME
from pgir.loading.recipe import Recipe

_MARK = "Loaded by pgir."
_SHORT_NAMES = {
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
    "time without time zone": "time",
}


def table_for(cursor: Cursor, name: str) -> str:
    """The name in SQL of the table that a load makes."""
    if not 0 < len(name.encode()) <= LONGEST_NAME:
        raise InputError(f'the name "{name}" must be 1 to {LONGEST_NAME} bytes long')
    schema = fetch_value(cursor, "SELECT current_schema()") or "public"
    return f"{quote_name(schema)}.{quote_name(name)}"


def is_loaded(cursor: Cursor, table: str) -> bool | None:
    """None if there is no such table."""
    query = "SELECT obj_description(oid, 'pg_class') FROM pg_class WHERE oid = to_regclass($1)"
    row = cursor.execute(query, [table]).fetchone()
    return row[0] == _MARK if row else None


def mark(cursor: Cursor, table: str, recipe: Recipe) -> None:
    text = sql.Literal(json.dumps(asdict(recipe))).as_string(cursor)
    cursor.execute(f"COMMENT ON TABLE {table} IS '{_MARK}'")
    cursor.execute(f"COMMENT ON COLUMN {table}.{quote_name(recipe.key)} IS {text}")


def recipe_of(cursor: Cursor, table: str, key: str | None = None) -> Recipe:
    """It stands in the comment on the key, unless the user has written one of their own."""
    cursor.execute(
        "SELECT attname, col_description(attrelid, attnum) FROM pg_attribute"
        " WHERE attrelid = $1::regclass AND attname = coalesce($2, attname)",
        [table, key],
    )
    for name, comment in cursor.fetchall():
        with suppress(ValueError, TypeError):
            return Recipe(**json.loads(comment) | {"key": name})
    return Recipe(key or "", key)


def column_types(cursor: Cursor, table: str) -> dict[str, str]:
    cursor.execute(
        "SELECT attname, format_type(atttypid, -1) FROM pg_attribute"
        " WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum",
        [table],
    )
    return {name: _SHORT_NAMES.get(kind) or kind for name, kind in cursor}


def embedding_of(cursor: Cursor, name: str) -> str | None:
    """The column that a recorded model fills from the text, and can fill again."""
    query = "SELECT embedding FROM pgir.vectors WHERE name = $1 AND model > '' AND clear_on_change"
    column: str | None = fetch_value(cursor, query, name)
    return column


def literal(value: Any, kind: str) -> str:
    encode = types.encoder(kind if kind == "jsonb" else types.type_of(value))
    return f"{sql.Literal(None if value is None else encode(value)).as_string()}::{kind}"


def having(values: dict[str, Any], kinds: dict[str, str]) -> str:
    """The condition for the rows that have these values."""
    conditions = [
        quote_name(name) + (" IS NULL" if value is None else f" = {literal(value, kinds[name])}")
        for name, value in values.items()
        if name in kinds
    ]
    return " AND ".join(conditions) or "true"


def drop_index(cursor: Cursor, name: str, table: str) -> None:
    cursor.execute(
        "SELECT pgir.drop_index(name) FROM pgir.indexes WHERE name = $1 AND source = $2::regclass",
        [name, table],
    )


def drop(cursor: Cursor, name: str) -> bool:
    """Drop an index, and its table if a load of that name made it. Says whether it did."""
    table = table_for(cursor, name)
    query = "SELECT source IS DISTINCT FROM to_regclass($2) FROM pgir.indexes WHERE name = $1"
    is_of_another_table = fetch_value(cursor, query, name, table)
    if is_of_another_table or not is_loaded(cursor, table):
        cursor.execute("SELECT pgir.drop_index($1)", [name])
        return False
    drop_index(cursor, name, table)
    # No CASCADE: the user's own views and foreign keys are not ours to drop.
    cursor.execute(f"DROP TABLE {table}")
    return True
