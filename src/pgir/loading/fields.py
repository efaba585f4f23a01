"""Choosing the columns to search when the user names none."""

import re
from collections.abc import Iterator
from typing import Any

from pgir.client.connections import Cursor, quote_name
from pgir.errors import InputError
from pgir.loading.formats.records import Documents
from pgir.loading.recipe import PARENT, Recipe
from pgir.loading.table import Table

_SAMPLED_ROWS = 200
_LONGEST_SAMPLED = 100_000
# Links, UUIDs and hashes, timestamps, and long lists of numbers.
_NOT_WORDS = re.compile(
    r"(?i)\s*(((\w+://|www\.|data:|mailto:)\S+\s*)+|(?=.*\d)[0-9a-f-]{32,}"
    r"|\d{4}-\d\d-\d\d[T ][\d:.+Z-]+|([\d.-]+[\s,;]+){8,}[\d.-]*)\s*"
)


def default_fields(cursor: Cursor, table: Table, recipe: Recipe, documents: Documents) -> list[str]:
    """BEIR's title and text, or else all the columns that hold words."""
    keys = (recipe.key, PARENT) if recipe.passages else (recipe.key,)
    kinds = {name: kind for name, kind in table.types.items() if name not in keys}
    texts = [name for name, kind in kinds.items() if kind == "text"]
    if (recipe.is_beir or documents.title_and_text) and "text" in texts:
        return [name for name in ("title", "text") if name in texts]
    fields = [
        name
        for name, kind in kinds.items()
        if kind in ("text", "text[]", "jsonb")
        and name not in documents.not_searched
        and _holds_words(cursor, table.sql_name, name, kind)
    ]
    if not fields and not texts:
        raise InputError(
            "the documents have no column of plain text to index",
            f"Their columns are: {', '.join(table.types)}. Name any with --fields.",
        )
    return fields or texts


def _holds_words(cursor: Cursor, table: str, name: str, kind: str) -> bool:
    column = quote_name(name)
    cursor.execute(
        f"SELECT to_jsonb(CASE WHEN length(value::text) > {_LONGEST_SAMPLED}"
        f"                     THEN to_jsonb(left(value::text, {_LONGEST_SAMPLED}))"
        "                      ELSE to_jsonb(value) END)"
        f" FROM (SELECT {column} AS value FROM {table}"
        f"       WHERE {column}::text NOT IN ('', '{{}}', '[]') LIMIT {_SAMPLED_ROWS}) sample"
    )
    rows = [list(_strings(value)) for (value,) in cursor]
    if not rows:  # an append may fill it
        return kind == "text"
    if kind == "jsonb" and any(re.search(r"\\x[0-9a-f]{4}", s) for row in rows for s in row):
        return False  # bytes, such as a picture's
    worded = sum(any(not _NOT_WORDS.fullmatch(text[:2000]) for text in row) for row in rows)
    return worded > len(rows) / 10


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
