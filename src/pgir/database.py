"""A database with pgir in it: the library's entry point."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import psycopg

from pgir.client.arguments import as_list, field_weights, named_arguments
from pgir.client.catalog import CatalogCalls
from pgir.client.connections import (
    Connectable,
    Link,
    call_procedure,
    cursor_on,
    open_connection,
    transaction_on,
)
from pgir.client.steps import Blocking, run
from pgir.client.tables import printable
from pgir.client.upkeep import Synonyms
from pgir.index import Index
from pgir.install import install, install_if_needed, upgrade_if_needed
from pgir.server import Server

if TYPE_CHECKING:
    from pgir.evaluation import RunStore, Study


def connect(target: str | Connectable | None = None) -> Database:
    """Use a DSN, or the caller's connection or pool; else $PGIR_DSN; else the embedded server."""
    if target is not None and not isinstance(target, str):
        return Database(target)
    dsn = target or os.environ.get("PGIR_DSN")
    connection = open_connection(dsn or Server().start())
    if not dsn:
        # The embedded server is pgir's own, so it follows the package's upgrades.
        try:
            with cursor_on(connection) as cursor:
                install_if_needed(cursor)
        except BaseException:
            connection.close()
            raise
    return Database(connection, closes=True)


class Database(CatalogCalls[Index], Blocking):
    """Made by `connect`. It commits and closes only a connection that it opened itself."""

    def __init__(self, connection: Connectable, *, closes: bool = False) -> None:
        self.connection = connection
        self._link = Link(connection)
        self._closes = closes

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._closes and isinstance(self.connection, psycopg.Connection):
            self.connection.close()

    @property
    def runs(self) -> RunStore:
        """The runs that this role's evaluations have stored."""
        from pgir.evaluation import RunStore

        return RunStore(self.connection)

    def evaluate(
        self,
        /,
        collections: Mapping[str, Any],
        models: Iterable[Any] | None = None,
        metrics: Sequence[Any] | None = None,
        **options: Any,
    ) -> Study:
        """Measure the same models on several indexes. The options are those of `Index.evaluate`.

        Each index has a BEIR folder, a pair of queries and judgments, or a dict of arguments.
        """
        from pgir.evaluation import evaluate_each

        return evaluate_each(self.index, collections, models=models, metrics=metrics, **options)

    def install(self) -> list[str]:
        """Install or upgrade the SQL layer. Returns the indexes that could not be upgraded."""
        return install(self.connection)

    def load(
        self,
        name: str,
        documents: str | os.PathLike[str] | Iterable[str | Mapping[str, Any]],
        *,
        analyzer: str | None = None,
        key: str | None = None,
        fields: Sequence[str] | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        replace: bool = False,
        append: bool = False,
        sync: bool = False,
        values: Mapping[str, Any] | None = None,
        passages: int | None = None,
        overlap: int | None = None,
        file_type: str | None = None,
        encoding: str | None = None,
        delimiter: str | None = None,
        skip_lines: int | None = None,
        skip_footer: int | None = None,
        header: bool = False,
        columns: Sequence[str] | None = None,
        sheet: str | None = None,
        decimal: str | None = None,
        dates: str | None = None,
        progress: bool = True,
    ) -> Index:
        """Make table and index `name` from a path or from Python objects: all or nothing."""
        from pgir.loading import load_table
        from pgir.loading.formats.documents import open_documents
        from pgir.loading.formats.records import Reading
        from pgir.loading.recipe import Settings

        columns = None if columns is None else as_list("columns", columns)
        reading = Reading(
            file_type,
            encoding,
            delimiter,
            skip_lines,
            header,
            columns,
            sheet,
            skip_footer,
            decimal,
            dates,
        )
        settings = Settings(
            key=key,
            fields=None if fields is None else as_list("fields", fields),
            analyzer=analyzer,
            weights=field_weights(weights),
            attributes=None if attributes is None else as_list("attributes", attributes),
            passages=passages,
            overlap=overlap,
            replace=replace,
            append=append,
            sync=sync,
            values=dict(values or {}),
            progress=progress,
        )
        upgrade_if_needed(self.connection)
        with (
            open_documents(documents, reading, prefers_pages=bool(passages or sync)) as source,
            transaction_on(self.connection) as cursor,
        ):
            install_if_needed(cursor)
            # A mistyped analyzer should fail now, not after a long copy.
            Database(cursor.connection).tokenize("word", analyzer)
            load_table(cursor, name, source, settings)
        for note in dict.fromkeys(source.reading.notes):
            logging.getLogger("pgir").warning(printable(note))
        return Index(self.connection, name)

    def drop(self, name: str) -> bool:
        """Remove an index, and its table if `load` made it. Returns whether the table went."""
        from pgir.loading.ownership import drop

        run(self._require_installed())
        with transaction_on(self.connection) as cursor:
            return drop(cursor, name)

    def create_store(
        self,
        name: str,
        dimensions: int | None = None,
        *,
        analyzer: str | None = None,
        metric: str | None = None,
        attributes: Sequence[str] | None = None,
    ) -> Index:
        """Make an empty table of `id, text, metadata` and its index, unless that index exists.

        With `dimensions`, a table that was made so also gets a column `embedding`.
        """
        from pgir.vectors.store import create_store

        with transaction_on(self.connection) as cursor:
            install_if_needed(cursor)
            create_store(cursor, name, dimensions, analyzer, metric, attributes)
        return self._open(name)

    def create_index_concurrently(
        self,
        source: str,
        fields: Sequence[str],
        *,
        key: str | None = None,
        name: str | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        if_not_exists: bool = False,
        phrases: object = None,  # ignored; migration files written for 0.2 pass it
    ) -> Index:
        """As `create_index`, while writers carry on. It cannot run inside a transaction."""
        arguments, values = named_arguments(
            source=source,
            fields=fields,
            key=key,
            name=name,
            analyzer=analyzer,
            weights=field_weights(weights),
            attributes=attributes,
            if_not_exists=if_not_exists,
        )
        call = f"pgir.create_index_concurrently({arguments})"
        created = call_procedure(self.connection, call, values, commits=True)
        assert created
        return self._open(created[0])

    def alter_index(
        self,
        name: str,
        *,
        fields: Sequence[str] | None = None,
        weights: Sequence[int] | None = None,
        analyzer: str | None = None,
        attributes: Sequence[str] | None = None,
        source: str | None = None,
        key: str | None = None,
        blocking: bool = False,
        phrases: object = None,  # ignored; migration files written for 0.2 pass it
    ) -> Index:
        """Build an index anew beside the old one, then swap. What is left out stays as it is.

        With `blocking`, writers wait, and the call may be part of a transaction.
        """
        arguments, values = named_arguments(
            name=name,
            fields=fields,
            weights=field_weights(weights),
            analyzer=analyzer,
            attributes=attributes,
            source=source,
            key=key,
            blocking=blocking,
        )
        call = f"pgir.alter_index({arguments})"
        call_procedure(self.connection, call, values, commits=not blocking)
        return self._open(name)

    def create_analyzer(
        self,
        name: str,
        language: str | None = None,
        *,
        stop_words: Iterable[str] | None = None,
        fold_accents: bool | None = None,
        synonyms: Synonyms | None = None,
        lemmas: Mapping[str, str] | None = None,
        markup: str | None = None,
    ) -> None:
        """Define an analyzer for `load` and `create_index` to use by name."""
        arguments, values = named_arguments(
            name=name,
            language=language,
            stop_words=stop_words,
            fold_accents=fold_accents,
            synonyms=synonyms,
            lemmas=lemmas,
            markup=markup,
        )
        upgrade_if_needed(self.connection)
        with transaction_on(self.connection) as cursor:
            install_if_needed(cursor)
            cursor.execute(f"SELECT pgir.create_analyzer({arguments})", values)

    def _open(self, name: str) -> Index:
        return Index(self.connection, name)
