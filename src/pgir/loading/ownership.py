"""Telling the tables that pgir loaded from the user's own, and dropping only the former."""

import json
from dataclasses import asdict

from psycopg import sql

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading.formats.headers import LONGEST_NAME
from pgir.loading.recipe import Recipe

_MARK = "Loaded by pgir."


def table_for(cursor: Cursor, name: str) -> str:
    """The name in SQL of the table that a load makes."""
    if not 0 < len(name.encode()) <= LONGEST_NAME:
        raise InputError(f'the name "{name}" must be 1 to {LONGEST_NAME} bytes long')
    schema = fetch_value(cursor, "SELECT current_schema()") or "public"
    return f"{quote_name(schema)}.{quote_name(name)}"


def is_loaded(cursor: Cursor, table: str) -> bool | None:
    """None if there is no such table."""
    loaded: bool | None = fetch_value(
        cursor,
        "SELECT obj_description(oid, 'pg_class') IS NOT DISTINCT FROM $2 FROM pg_class"
        " WHERE oid = to_regclass($1)",
        table,
        _MARK,
    )
    return loaded


def mark(cursor: Cursor, table: str, recipe: Recipe) -> None:
    text = sql.Literal(json.dumps(asdict(recipe))).as_string(cursor)
    cursor.execute(f"COMMENT ON TABLE {table} IS '{_MARK}'")
    cursor.execute(f"COMMENT ON COLUMN {table}.{quote_name(recipe.key)} IS {text}")


def recipe_of(cursor: Cursor, table: str, key: str) -> Recipe:
    comment = fetch_value(
        cursor,
        "SELECT col_description(attrelid, attnum) FROM pg_attribute"
        " WHERE attrelid = $1::regclass AND attname = $2",
        table,
        key,
    )
    try:
        return Recipe(**json.loads(comment) | {"key": key})
    except (ValueError, TypeError):  # the user has written a comment of their own
        return Recipe(key, key)


def drop_loaded(cursor: Cursor, name: str, table: str) -> None:
    cursor.execute(
        "SELECT pgir.drop_index(name) FROM pgir.indexes WHERE name = $1 AND source = $2::regclass",
        [name, table],
    )
    # No CASCADE: the user's own views and foreign keys are not ours to drop.
    cursor.execute(f"DROP TABLE {table}")


def drop(cursor: Cursor, name: str) -> bool:
    """Drop an index, and its table if a load of that name made it. Says whether it did."""
    table = table_for(cursor, name)
    is_of_another_table = fetch_value(
        cursor,
        "SELECT source IS DISTINCT FROM to_regclass($2) FROM pgir.indexes WHERE name = $1",
        name,
        table,
    )
    if is_of_another_table or not is_loaded(cursor, table):
        cursor.execute("SELECT pgir.drop_index($1)", [name])
        return False
    drop_loaded(cursor, name, table)
    return True
