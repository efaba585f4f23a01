"""Turning a stream of records into a table that is ready to index."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from pgir.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.formats import Documents, Record
from pgir.loading.table import LONGEST_NAME, Table

# The comment by which a later load knows that it may replace the table.
_MARK = "Loaded by pgir."
_BATCH_RECORDS = 5_000
_BATCH_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Loaded:
    sql_name: str
    fields: list[str]


@contextmanager
def load_table(
    cursor: Cursor,
    name: str,
    documents: Documents,
    *,
    key: str | None,
    fields: Sequence[str] | None,
    replace: bool,
    progress: bool,
) -> Iterator[Loaded]:
    """Fill a new table, in the cursor's transaction. The caller indexes it inside the block."""
    from tqdm import tqdm

    batches = _batches(documents.read())
    first = next(batches, None)
    if first is None:
        raise InputError(f"there are no documents in {documents.path or 'the collection'}")
    table = Table(cursor, _clear_the_way(cursor, name, replace), documents, first, key)
    with tqdm(
        desc="Loading",
        total=documents.size,
        unit="B",
        unit_scale=True,
        leave=False,
        disable=not (progress and sys.stderr.isatty()),
    ) as bar:
        for batch in chain([first], batches):
            table.append(batch)
            bar.update(sum(record.size for record in batch))
        bar.bar_format = "{desc}"
        bar.set_description_str(f"Indexing {table.count:,} documents ...")
        chosen = table.choose_fields(fields)
        table.add_primary_key()
        cursor.execute(f"COMMENT ON TABLE {table.sql_name} IS '{_MARK}'")
        cursor.execute(f"ANALYZE {table.sql_name}")
        yield Loaded(table.sql_name, chosen)


def _batches(records: Iterator[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record.size
        if len(batch) == _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _clear_the_way(cursor: Cursor, name: str, replace: bool) -> str:
    """Make sure that nothing has the name, and return the new table's name in SQL."""
    if not 0 < len(name.encode()) <= LONGEST_NAME:
        raise InputError(f'the name "{name}" must be 1 to {LONGEST_NAME} bytes long')
    schema = fetch_value(cursor, "SELECT current_schema()") or "public"
    table = f"{quote_name(schema)}.{quote_name(name)}"
    mark = fetch_value(
        cursor,
        "SELECT coalesce(obj_description(oid, 'pg_class'), '') FROM pg_class"
        " WHERE oid = to_regclass($1)",
        table,
    )
    if mark is None:
        return table
    if mark != _MARK:
        raise InputError(
            f'"{name}" already exists, and pgir did not load it, so will not replace it',
            "Choose another name, or index that table as it is with create_index.",
        )
    if not replace:
        raise InputError(
            f'table "{name}" already exists',
            "Choose another name, or pass --replace (in Python, replace=True).",
        )
    cursor.execute(
        "SELECT pgir.drop_index(name) FROM pgir.indexes WHERE name = $1 AND source = $2::regclass",
        [name, table],
    )
    # No CASCADE: the user's own views and foreign keys are not ours to drop.
    cursor.execute(f"DROP TABLE {table}")
    return table
