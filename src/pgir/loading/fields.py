"""Choosing the columns to search when the user names none."""

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading.formats import smart
from pgir.loading.formats.records import PAGE_TYPES, Documents
from pgir.loading.recipe import Recipe
from pgir.loading.table import Table

# Links; UUIDs, hashes and encoded bytes; timestamps; and long lists of numbers.
_NOT_WORDS = (
    r"^\s*(((\w+://|www\.|data:|mailto:)\S+\s*)+|(?=.*\d)([0-9a-f-]{32,}|[0-9a-z+/=]{64,})"
    r"|\d{4}-\d\d-\d\d[T ][\d:.+Z-]+|([\d.-]+[\s,;]+){8,}[\d.-]*)\s*$"
)
# Whether over a tenth of the first values have a string with words. An append may fill a blank one.
_HOLDS_WORDS = """
    SELECT coalesce(avg(EXISTS (
        SELECT FROM jsonb_path_query(value, 'strict $.** ? (@.type() == "string")') AS string
        WHERE left(string #>> '{{}}', 2000) !~* $1)::int) > 0.1, $2)
    FROM (SELECT to_jsonb({0}) AS value FROM {1}
          WHERE {0}::text NOT IN ('', '{{}}', '[]') LIMIT 200) first"""


def default_fields(cursor: Cursor, table: Table, recipe: Recipe, documents: Documents) -> list[str]:
    """BEIR's title and text, or else all the columns that hold words."""
    left_out = (recipe.key, recipe.document, *recipe.values)
    left_out += smart.NOT_SEARCHED if documents.file_type == "smart" else ()
    kinds = {name: kind for name, kind in table.types.items() if name not in left_out}
    texts = [name for name, kind in kinds.items() if kind == "text"]
    if (recipe.is_beir or documents.file_type in ("irds", *PAGE_TYPES)) and "text" in texts:
        return [name for name in ("title", "heading", "text") if name in texts]
    fields = [
        name
        for name, kind in kinds.items()
        if kind in ("text", "text[]", "jsonb")
        and fetch_value(
            cursor, _HOLDS_WORDS.format(quote_name(name), table.sql_name), _NOT_WORDS, name in texts
        )
    ]
    if not fields and not texts:
        raise InputError(
            "the documents have no column of plain text to index",
            f"Their columns are: {', '.join(table.types)}. Name any with --fields.",
        )
    return fields or texts
