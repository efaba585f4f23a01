"""Finding an index's documents by the ids that judgments and runs spell as text."""

import re
from collections.abc import Iterable

from psycopg.postgres import types

from pgir.client.connections import cursor_on, fetch_value, quote_name
from pgir.index import Index

_TEXT_LENGTH = 300


def find_documents(index: Index, ids: Iterable[str], *, texts: bool = False) -> dict[str, str]:
    """Those of the ids that exist, each with the start of its text if `texts`."""
    key = quote_name(index.key)
    fields = ", ".join(map(quote_name, index.fields))
    text = f"left(concat_ws(' ', {fields}), {_TEXT_LENGTH})" if texts else "''"
    with cursor_on(index.connection) as cursor:
        table = fetch_value(
            cursor, "SELECT source::text FROM pgir.indexes WHERE name = $1", index.name
        )
        column = (cursor.execute(f"SELECT {key} FROM {table} LIMIT 0").description or [])[0]
        # Comparing in the key's own type uses its index, but would fail on an id of another form.
        if column.type_code == types["uuid"].oid:
            kind, form = "uuid", r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
        elif column.type_code in (types[name].oid for name in ("int2", "int4", "int8")):
            kind, form = "bigint", r"0|-?[1-9][0-9]{0,18}"
        else:
            kind, form = "text", r"(?s).*"
        valid = [id for id in ids if re.fullmatch(form, id)]
        if kind == "bigint":
            valid = [id for id in valid if -(2**63) <= int(id) < 2**63]
        query = f"SELECT {key}::text, {text} FROM {table} WHERE {key} = ANY ($1::{kind}[])"
        return dict(cursor.execute(query, [valid]).fetchall())
