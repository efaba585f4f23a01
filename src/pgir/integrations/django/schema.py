"""Finding a model's indexes, and keeping them while a migration changes their columns.

PostgreSQL refuses to change the type of a column that an index reads, and Django drops a column
with everything that depends on it. So the schema editor changes a type through
`pgir.alter_table`, and takes a column out of the index before it is dropped.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings
from django.db import connections, transaction
from django.db.backends.signals import connection_created

from pgir.client.connections import fetch_all
from pgir.client.results import IndexInfo
from pgir.database import Database
from pgir.errors import DatabaseError, InputError
from pgir.index import Index


@dataclass(frozen=True)
class FoundIndex:
    """The index that serves a model. It is on the table of `owner`: the model, or a parent."""

    index: Index
    owner: Any


# By database, model, name asked for, and table.
_known: dict[tuple[object, ...], FoundIndex] = {}


def table_of(connection: Any, model: Any) -> str:
    return str(connection.ops.quote_name(model._meta.db_table))


def indexes_on(connection: Any, model: Any) -> list[IndexInfo]:
    try:
        return Database(connection).indexes(table_of(connection, model))
    except DatabaseError as error:
        if error.sqlstate != "3F000":  # pgir is not installed yet
            raise
        return []


def find_index(connection: Any, model: Any, name: str | None) -> FoundIndex | None:
    for owner in (model._meta.concrete_model, *model._meta.get_parent_list()):
        found = [info for info in indexes_on(connection, owner) if name in (None, info.name)]
        if len(found) > 1:
            raise InputError(
                f'table "{owner._meta.db_table}" has several search indexes',
                f"Name one of them: {', '.join(info.name for info in found)}.",
            )
        if found:
            return FoundIndex(Database(connection).index(found[0].name), owner)
    return None


def index_of(connection: Any, model: Any, name: str | None) -> FoundIndex:
    """Finding an index is slow, so each search only asks which table the search path gives."""
    (table,) = fetch_all(connection, "SELECT to_regclass($1)::oid", [table_of(connection, model)])
    asked = (connection.alias, connection.settings_dict["NAME"], model, name, table)
    if asked not in _known:
        if not (found := find_index(connection, model, name)):
            raise InputError(
                f'table "{model._meta.db_table}" has no search index'
                + (f' "{name}"' if name else ""),
                "Add CreateSearchIndex to a migration, and run it.",
            )
        _known[asked] = found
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
    _retyped_table: str | None = None

    def _alter_column_type_sql(self, model: Any, old: Any, new: Any, *more: Any) -> Any:
        """Django calls this for each new type or comment, those of foreign keys included."""
        change = super()._alter_column_type_sql(model, old, new, *more)  # type: ignore[misc]
        # For sqlmigrate, the column may have another name now than it will when the SQL runs.
        if self._indexes_reading(model, new.column) or (
            self.collect_sql and indexes_on(self.connection, model)
        ):
            self._retyped_table = table_of(self.connection, model)
        return change

    def execute(self, sql: Any, params: Any = ()) -> None:
        table = self._retyped_table
        start = f"ALTER TABLE {table} "
        if table and str(sql).startswith(f"{start}ALTER COLUMN ") and " TYPE " in str(sql):
            actions = self.connection.ops.compose_sql(str(sql), params).removeprefix(start)
            sql, params = "CALL pgir.alter_table(%s, %s)", [table, actions]
            self._retyped_table = None
            forget_indexes()
        super().execute(sql, params)  # type: ignore[misc]

    def remove_field(self, model: Any, field: Any) -> None:
        with self._changing(indexes := self._indexes_reading(model, field.column)):
            for info in indexes:
                _take_out(Database(self.connection), info, field.column)
            super().remove_field(model, field)  # type: ignore[misc]

    def delete_model(self, model: Any) -> None:
        with self._changing(indexes := self._indexes(model)):
            for info in indexes:
                Database(self.connection).drop_index(info.name)
            super().delete_model(model)  # type: ignore[misc]

    @contextmanager
    def _changing(self, indexes: list[IndexInfo]) -> Iterator[None]:
        """An index changes with its table or not at all. Other tables need no transaction."""
        with transaction.atomic(self.connection.alias) if indexes else nullcontext():
            yield
        forget_indexes()

    def _indexes(self, model: Any) -> list[IndexInfo]:
        return [] if self.collect_sql else indexes_on(self.connection, model)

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
