"""Finding a model's indexes, and keeping them while a migration changes their columns.

PostgreSQL refuses to change the type of a column that an index reads, and Django drops a column
with everything that depends on it. So the schema editor takes the column out of the index first.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connections, transaction
from django.db.backends.signals import connection_created

from pgir.client.results import IndexInfo
from pgir.database import Database
from pgir.errors import DatabaseError, InputError

# The name and key columns of the index that serves a table, by database, table and name asked for.
_known: dict[tuple[str, str, str, str | None], tuple[str, list[str]]] = {}


def database_of(connection: Any) -> Database:
    """pgir's client on Django's own connection, and so in its transaction."""
    connection.ensure_connection()
    return Database(connection.connection)


def indexes_on(connection: Any, table: str) -> list[IndexInfo]:
    try:
        return database_of(connection).indexes(connection.ops.quote_name(table))
    except DatabaseError as error:
        if error.sqlstate != "3F000":  # pgir is not installed yet
            raise
        return []


def index_of(connection: Any, table: str, name: str | None) -> tuple[str, list[str]]:
    """The name and the key columns of a table's index."""
    asked = (connection.alias, connection.settings_dict["NAME"], table, name)
    if asked not in _known:
        found = [info for info in indexes_on(connection, table) if name in (None, info.name)]
        if not found:
            raise InputError(
                f'table "{table}" has no search index' + (f' "{name}"' if name else ""),
                "Add CreateSearchIndex to a migration, and run it.",
            )
        if len(found) > 1:
            raise InputError(
                f'table "{table}" has several search indexes',
                f"Name one of them: {', '.join(info.name for info in found)}.",
            )
        _known[asked] = found[0].name, found[0].key_columns
    return _known[asked]


def forget_indexes() -> None:
    _known.clear()


def follow_migrations() -> None:
    """Give every PostgreSQL connection, now and later, a schema editor that knows of indexes."""
    connection_created.connect(_extend, dispatch_uid=__name__)
    if settings.configured:
        for connection in connections.all(initialized_only=True):
            _extend(connection)


def _extend(connection: Any, **_: Any) -> None:
    editor = connection.SchemaEditorClass
    if connection.vendor == "postgresql" and not issubclass(editor, _KeepsIndexes):
        connection.SchemaEditorClass = _extended(editor)


@cache
def _extended(editor: type) -> type:
    return type(editor.__name__, (_KeepsIndexes, editor), {})


class _KeepsIndexes:
    connection: Any
    collect_sql: bool
    _restorers: list[Callable[[], object]] | None = None

    def alter_field(self, *arguments: Any, **options: Any) -> None:
        outer, self._restorers = self._restorers, []
        try:
            with transaction.atomic(self.connection.alias):
                super().alter_field(*arguments, **options)  # type: ignore[misc]
                for restore in reversed(self._restorers):
                    restore()
        finally:
            self._restorers = outer
            forget_indexes()

    def _alter_column_type_sql(self, model: Any, old: Any, new: Any, *more: Any) -> Any:
        """Django calls this for each column whose type it changes, foreign keys included."""
        if self._restorers is not None:
            for info in self._indexes_reading(model, new.column):
                self._restorers.append(_set_aside(database_of(self.connection), info, new.column))
        return super()._alter_column_type_sql(model, old, new, *more)  # type: ignore[misc]

    def remove_field(self, model: Any, field: Any) -> None:
        with transaction.atomic(self.connection.alias):
            for info in self._indexes_reading(model, field.column):
                _take_out(database_of(self.connection), info, field.column)
            super().remove_field(model, field)  # type: ignore[misc]
        forget_indexes()

    def delete_model(self, model: Any) -> None:
        with transaction.atomic(self.connection.alias):
            for info in self._indexes(model):
                database_of(self.connection).drop_index(info.name)
            super().delete_model(model)  # type: ignore[misc]
        forget_indexes()

    def _indexes(self, model: Any) -> list[IndexInfo]:
        return [] if self.collect_sql else indexes_on(self.connection, model._meta.db_table)

    def _indexes_reading(self, model: Any, column: str | None) -> list[IndexInfo]:
        return [
            info
            for info in self._indexes(model)
            if column in (*info.key_columns, *info.fields)
            or _other_attributes(info, column) != info.attributes
        ]


def _other_attributes(info: IndexInfo, column: str | None) -> list[str]:
    """An attribute is a column, or a path into one."""
    return [path for path in info.attributes if not f"{path}.".startswith(f"{column}.")]


def _take_out(database: Database, info: IndexInfo, column: str) -> None:
    fields = [field for field in info.fields if field != column]
    if fields and column not in info.key_columns:
        attributes = _other_attributes(info, column)
        database.alter_index(info.name, fields=fields, attributes=attributes, blocking=True)
    else:
        database.drop_index(info.name)


def _set_aside(database: Database, info: IndexInfo, column: str) -> Callable[[], object]:
    """Frees the column. Returns the function that puts the index back as it was."""
    definition: dict[str, Any] = {
        name: getattr(info, name) for name in ("fields", "weights", "attributes", "phrases")
    }
    if column not in info.key_columns:
        # An index of the key alone is quick to build, and keeps the synonyms, vectors and grants.
        database.alter_index(info.name, fields=info.key_columns[:1], attributes=[], blocking=True)
        return lambda: database.alter_index(info.name, **definition, blocking=True)

    old = database.index(info.name)
    vectors, synonyms = old.vectors(), old.synonyms()
    database.drop_index(info.name)

    def create() -> None:
        index = database.create_index(
            info.source, key=info.key, name=info.name, analyzer=info.analyzer, **definition
        )
        if synonyms:
            index.set_synonyms(synonyms)
        if vectors:
            index.attach_vectors(vectors.embedding, vectors.metric, vectors.method)
        if vectors and vectors.model:
            prefixes = vectors.query_prefix or "", vectors.passage_prefix or ""
            index.set_embedding_model(
                vectors.model, *prefixes, clear_on_change=vectors.clear_on_change
            )

    return create
