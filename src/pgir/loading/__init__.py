"""Turning a stream of records into a table and its index."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, islice
from typing import Any

import psycopg

from pgir.client.arguments import named_arguments
from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import ownership
from pgir.loading.fields import default_fields
from pgir.loading.formats.headers import require_column
from pgir.loading.formats.records import PAGE_TYPES, Documents, Record, place
from pgir.loading.merging import Merge
from pgir.loading.recipe import Recipe, Settings, as_columns, choose_recipe, into_rows
from pgir.loading.replacing import replacing
from pgir.loading.table import Table
from pgir.loading.target import NEW, STAGING, Target

_LARGE_CHANGE = 1000
_BATCH_RECORDS = 5_000
_BATCH_BYTES = 8 * 2**20


def load_table(cursor: Cursor, name: str, documents: Documents, settings: Settings) -> None:
    """Fill and index a table, in the cursor's transaction."""
    sql_name = ownership.table_for(cursor, name)
    exists = _check_the_way(cursor, name, sql_name, settings)
    if exists and not settings.replace:
        _merge(cursor, name, Target(cursor, name, sql_name, settings), documents, settings)
        return
    first, records = _peek(documents)
    recipe = choose_recipe(first, settings)
    with replacing(cursor, name, sql_name, settings.values, recipe) if exists else nullcontext():
        table = Table(cursor, sql_name)
        _fill(table, into_rows(records, recipe, settings.values, 0), documents, settings)
        named = [require_column(field, table.types) for field in settings.fields or ()]
        verbatim = (recipe.key, recipe.document, "title", "text", *named, *settings.values)
        guessed = [c for c in table.types if documents.untyped or c in table.typed]
        table.settle_types([c for c in guessed if c not in verbatim], documents.reading, True)
        _add_key(cursor, table, recipe, documents)
        recipe.columns, recipe.values = list(table.types), list(settings.values)
        ownership.mark(cursor, sql_name, recipe)
    # Searches will filter by the values.
    attributes = [*(as_columns(settings.attributes, table.types) or ()), *settings.values]
    arguments, values = named_arguments(
        source=sql_name,
        fields=named or default_fields(cursor, table, recipe, documents),
        name=name,
        analyzer=settings.analyzer,
        weights=settings.weights,
        attributes=list(dict.fromkeys(attributes)) or None,
    )
    with _progress(settings, "Indexing ...", bar_format="{desc}"):
        cursor.execute(f"SELECT pgir.create_index({arguments})", values)


def _merge(
    cursor: Cursor, name: str, target: Target, documents: Documents, settings: Settings
) -> None:
    first, records = _peek(documents)
    recipe = target.recipe = target.recipe_for(first, settings.key)
    highest = f"SELECT coalesce(max({quote_name(recipe.document)}), 0) FROM {target.sql_name}"
    numbered = fetch_value(cursor, highest) if settings.append and not recipe.source_key else 0
    staged = Table(cursor, STAGING)
    _fill(staged, into_rows(records, recipe, target.values, numbered), documents, settings)
    guessed = [c for c in staged.types if target.may_convert(c, documents.untyped)]
    staged.settle_types(guessed, documents.reading, is_new=False)
    _add_key(cursor, staged, recipe, documents)
    counts = Merge(cursor, target, target.make_room(staged)).run(documents, settings.sync)
    cursor.execute(f"DROP VIEW {NEW}; DROP TABLE {STAGING}")
    if settings.sync:
        logging.getLogger("pgir").info("Rows added: %d, updated: %d, deleted: %d.", *counts)
    if any(counts) and target.is_own:
        cursor.execute(f"ANALYZE {target.sql_name}")
        # The rows would otherwise slow the caller's searches until its transaction commits.
        isolation = fetch_value(cursor, "SHOW transaction_isolation")
        if sum(counts) >= _LARGE_CHANGE and isolation == "read committed":
            cursor.execute(f"SELECT {quote_name(name)}.maintain()")


def _peek(documents: Documents) -> tuple[list[Record], Iterator[Record]]:
    """The first records, and all of them."""
    records = documents.read()
    if not (first := next(_batches(records), None)):
        causes = " ".join(documents.reading.notes[:3])
        raise InputError(f"there are no documents in {documents.name}", causes or None)
    return first, chain(first, records)


def _fill(table: Table, rows: Iterator[Record], documents: Documents, settings: Settings) -> None:
    with _progress(settings, "Loading", total=documents.size, unit="B", unit_scale=True) as bar:
        for batch in _batches(rows):
            table.add(batch)
            bar.update(sum(record[3] for record in batch))
    if documents.file_type in PAGE_TYPES and "page" in table.types:
        table.types["page"] = "bigint"  # also before the first PDF


def _progress(settings: Settings, desc: str, **looks: Any) -> Any:
    from tqdm import tqdm

    return tqdm(desc=desc, leave=False, disable=None if settings.progress else True, **looks)


def _add_key(cursor: Cursor, table: Table, recipe: Recipe, documents: Documents) -> None:
    key, document = quote_name(recipe.key), quote_name(recipe.document)
    try:
        with cursor.connection.transaction():
            cursor.execute(f"ALTER TABLE {table.sql_name} ADD PRIMARY KEY ({key})")
    except psycopg.errors.UniqueViolation:
        twice = f"FROM {table.sql_name} GROUP BY {key} HAVING count(*) > 1 LIMIT 1"
        repeated = fetch_value(cursor, f"SELECT min({document}::text) {twice}")
        # Reading again finds the lines without having kept every key in memory.
        holders = (r for r in documents.read() if str(recipe.key_of(r[0])) == repeated)
        places = [place(record) for record in islice(holders, 2)]
        message = f'the key "{repeated}" was already used'
        raise InputError(
            f"{places[1]}: {message} at {places[0]}" if places[1:] else message,
            "If another column identifies the documents, name it with --key.",
        ) from None
    cursor.execute(f"ANALYZE {table.sql_name}")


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


def _check_the_way(cursor: Cursor, name: str, sql_name: str, settings: Settings) -> bool:
    """Whether the table exists. Refuses one that this load may not change."""
    modes = settings.replace + settings.append + settings.sync
    if modes > 1:
        raise InputError("--replace, --append and --sync do not go together")
    # Other loads of this name wait, since they may create, number or add the same things.
    cursor.execute("SELECT pg_advisory_xact_lock(hashtext('pgir load'), hashtext($1))", [sql_name])
    is_loaded = ownership.is_loaded(cursor, sql_name)
    if is_loaded is False:
        raise InputError(
            f'"{name}" already exists, and pgir did not load it, so will not change it',
            "Choose another name, or index that table as it is with create_index.",
        )
    if is_loaded and not modes:
        raise InputError(
            f'table "{name}" already exists',
            "Choose another name, or pass --replace, --append or --sync (in Python, sync=True).",
        )
    return bool(is_loaded)
