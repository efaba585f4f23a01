"""Turning a stream of records into a table that is ready to index."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from pgir.client.connections import Cursor
from pgir.errors import InputError
from pgir.loading import ownership
from pgir.loading.appending import STAGING, Target
from pgir.loading.fields import default_fields
from pgir.loading.formats.records import Documents, Record
from pgir.loading.recipe import PARENT, as_columns, choose_recipe, into_passages, require_column
from pgir.loading.spellings import allowed_spellings
from pgir.loading.table import Table

_BATCH_RECORDS = 5_000
_BATCH_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Settings:
    """The arguments of `Database.load` that shape the table."""

    key: str | None
    fields: list[str] | None
    analyzer: str | None
    weights: list[int] | None
    attributes: list[str] | None
    passages: int | None
    overlap: int | None
    decimal: str | None
    dates: str | None
    replace: bool
    append: bool
    progress: bool


@dataclass(frozen=True)
class NewTable:
    sql_name: str
    fields: list[str]
    attributes: list[str] | None


@contextmanager
def load_table(
    cursor: Cursor, name: str, documents: Documents, settings: Settings
) -> Iterator[NewTable | None]:
    """Fill a table, in the cursor's transaction. The caller indexes a new one inside the block."""
    from tqdm import tqdm

    spellings = allowed_spellings(decimal=settings.decimal, dates=settings.dates)
    sql_name = ownership.table_for(cursor, name)
    target = _clear_the_way(cursor, name, sql_name, settings)
    records = documents.read()
    first = next(_batches(records), None)
    if first is None:
        raise InputError(f"there are no documents in {documents.name}")
    if target:
        recipe = target.recipe_for(first, settings.key)
    else:
        recipe = choose_recipe(
            first, settings.key, settings.fields, settings.passages, settings.overlap
        )
    numbered = target.highest_number() if target and recipe.source_key is None else 0
    records = chain(first, records)
    del first
    if recipe.passages:
        records = into_passages(records, recipe, numbered)

    def is_guessed(column: str) -> bool:
        if target and (held := target.type_of(column)):
            return held not in ("text", "jsonb")
        return documents.untyped and column not in (recipe.key, PARENT, "text", "title")

    filled = STAGING if target else sql_name
    table = Table(cursor, filled, documents, recipe, spellings, is_guessed, numbered)
    with tqdm(
        desc="Loading",
        total=documents.size,
        unit="B",
        unit_scale=True,
        leave=False,
        disable=not (settings.progress and sys.stderr.isatty()),
    ) as bar:
        for batch in _batches(records):
            table.add(batch)
            if not bar.disable:
                bar.update(sum(record[3] for record in batch))
        bar.bar_format = "{desc}"
        bar.set_description_str(f"Indexing {table.count:,} documents ...")
        named = [require_column(field, table.types) for field in settings.fields or ()]
        table.settle_types(keep_as_text=named)
        table.add_primary_key()
        if target:
            target.upsert(table)
        else:
            ownership.mark(cursor, sql_name, recipe)
        cursor.execute(f"ANALYZE {sql_name}")
        if target:
            yield None
        else:
            fields = named or default_fields(cursor, table, recipe, documents)
            yield NewTable(sql_name, fields, as_columns(settings.attributes, table.types))


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for record in records:
        batch.append(record)
        size += record[3]
        if len(batch) == _BATCH_RECORDS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _clear_the_way(cursor: Cursor, name: str, sql_name: str, settings: Settings) -> Target | None:
    """Make sure that nothing has the name, unless it is a table to append to."""
    if settings.replace and settings.append:
        raise InputError("--replace and --append do not go together")
    is_loaded = ownership.is_loaded(cursor, sql_name)
    if is_loaded is None:
        return None
    if not is_loaded:
        raise InputError(
            f'"{name}" already exists, and pgir did not load it, so will not change it',
            "Choose another name, or index that table as it is with create_index.",
        )
    if settings.append:
        target = Target(cursor, name, sql_name)
        target.refuse_changes(
            settings.fields,
            settings.attributes,
            analyzer=settings.analyzer,
            weights=settings.weights,
            passages=settings.passages,
            overlap=settings.overlap,
        )
        return target
    if not settings.replace:
        raise InputError(
            f'table "{name}" already exists',
            "Choose another name, or pass --replace or --append (in Python, replace=True).",
        )
    ownership.drop_loaded(cursor, name, sql_name)
    return None
