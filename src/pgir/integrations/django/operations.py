"""The migration operations. They take the names of a model's fields, where SQL takes columns.

Each names all its arguments, and none is keyword-only: `squashmigrations` would drop the others.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from django.db.migrations.operations.base import Operation

from pgir.client.arguments import as_list
from pgir.client.connections import transaction_on
from pgir.database import Database
from pgir.errors import InputError
from pgir.install import install_if_needed
from pgir.integrations.django.names import column_of
from pgir.integrations.django.schema import find_index, forget_indexes, index_of, table_of


class _IndexOperation(Operation):
    """Django loads every old migration, and those written for pgir 0.2 may pass `phrases`. So each
    operation takes it, to no effect."""

    reduces_to_sql = False
    verb: str

    def __init__(self, model_name: str, name: str | None, **definition: Any) -> None:
        self.model_name, self.name = model_name, name
        self.definition = {key: value for key, value in definition.items() if value is not None}

    def describe(self) -> str:
        return f"{self.verb} search index on {self.model_name}"

    @property
    def migration_name_fragment(self) -> str:
        return f"{self.verb}_{self.model_name}_search_index".lower()

    def state_forwards(self, app_label: str, state: Any) -> None:
        """The index is no part of Django's picture of the models."""

    def database_forwards(
        self, app_label: str, editor: Any, from_state: Any, to_state: Any
    ) -> None:
        self._apply(self._forwards, app_label, editor, to_state)

    def database_backwards(
        self, app_label: str, editor: Any, from_state: Any, to_state: Any
    ) -> None:
        self._apply(self._backwards, app_label, editor, to_state)

    def _apply(self, change: Any, app_label: str, editor: Any, state: Any) -> None:
        model, connection = state.apps.get_model(app_label, self.model_name), editor.connection
        if connection.vendor == "postgresql" and self.allow_migrate_model(connection.alias, model):
            change(connection, model)
            forget_indexes()

    def _forwards(self, connection: Any, model: Any) -> None:
        raise NotImplementedError

    def _backwards(self, connection: Any, model: Any) -> None:
        raise NotImplementedError

    def _create(self, connection: Any, model: Any) -> None:
        create_index(connection, model, self.name, self.definition)

    def _drop(self, connection: Any, model: Any) -> None:
        """Removing the last of its fields has dropped an index already."""
        if found := find_index(connection, model, self.name):
            Database(connection).drop_index(found.index.name)


class CreateSearchIndex(_IndexOperation):
    """Index a model's fields, installing pgir first if need be."""

    verb = "Create"
    _forwards, _backwards = _IndexOperation._create, _IndexOperation._drop

    def __init__(
        self,
        model_name: str,
        fields: Sequence[str],
        name: str | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        phrases: bool | None = None,
    ) -> None:
        options = {"analyzer": analyzer, "weights": weights, "attributes": attributes}
        super().__init__(model_name, name, fields=fields, **options)


class DropSearchIndex(_IndexOperation):
    """Remove a model's index. Given the arguments that created it, this can be reversed."""

    verb = "Drop"
    _forwards, _backwards = _IndexOperation._drop, _IndexOperation._create

    def __init__(
        self,
        model_name: str,
        fields: Sequence[str] | None = None,
        name: str | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        phrases: bool | None = None,
    ) -> None:
        options = {"analyzer": analyzer, "weights": weights, "attributes": attributes}
        super().__init__(model_name, name, fields=fields, **options)
        self.reversible = fields is not None  # type: ignore[misc]


class AlterSearchIndex(_IndexOperation):
    """Change what `alter_index` can. Given the `previous` values, this can be reversed."""

    verb = "Alter"

    def __init__(
        self,
        model_name: str,
        fields: Sequence[str] | None = None,
        name: str | None = None,
        previous: Mapping[str, Any] | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        phrases: bool | None = None,
    ) -> None:
        options = {"analyzer": analyzer, "weights": weights, "attributes": attributes}
        super().__init__(model_name, name, fields=fields, **options)
        self.previous = {key: old for key, old in (previous or {}).items() if key != "phrases"}
        self.reversible = previous is not None  # type: ignore[misc]

    def _forwards(self, connection: Any, model: Any) -> None:
        self._alter(connection, model, self.definition)

    def _backwards(self, connection: Any, model: Any) -> None:
        self._alter(connection, model, self.previous)

    def _alter(self, connection: Any, model: Any, changes: Mapping[str, Any]) -> None:
        name = index_of(connection, model, self.name).index.name
        blocking = connection.in_atomic_block
        Database(connection).alter_index(name, blocking=blocking, **_with_columns(changes, model))


def create_index(
    connection: Any, model: Any, name: str | None, definition: Mapping[str, Any]
) -> None:
    """Inherited fields are indexed where they are stored, in the parent's table."""
    fields = map(model._meta.get_field, as_list("fields", definition["fields"]))
    owners = {field.model._meta.concrete_model for field in fields} or {model}
    if len(owners) > 1:
        tables = " and ".join(sorted(owner._meta.db_table for owner in owners))
        raise InputError(f"an index reads one table, but these fields are in {tables}")
    with transaction_on(connection) as cursor:
        install_if_needed(cursor)
    # A migration with atomic = False lets the build run beside the writers.
    database, in_transaction = Database(connection), connection.in_atomic_block
    create = database.create_index if in_transaction else database.create_index_concurrently
    create(table_of(connection, *owners), name=name, **_with_columns(definition, model))


def _with_columns(definition: Mapping[str, Any], model: Any) -> dict[str, Any]:
    return {
        name: [column_of(model, path) for path in as_list(name, value)]
        if name in ("fields", "attributes")
        else value
        for name, value in definition.items()
    }
