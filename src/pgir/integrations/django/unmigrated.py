"""Indexes for a database that is made from the models alone, as with TEST: {"MIGRATE": False}.

An index is defined only in migrations, so these are read, though not run, for what they leave.
"""

from __future__ import annotations

from typing import Any

from django.apps import apps
from django.db import connections, migrations, router
from django.db.migrations.loader import MigrationLoader

from pgir.integrations.django.operations import (
    AlterSearchIndex,
    CreateSearchIndex,
    DropSearchIndex,
    create_index,
)
from pgir.integrations.django.querysets import SearchQuerySet
from pgir.integrations.django.schema import indexes_on


def index_unmigrated_app(app_config: Any, using: str, **_: Any) -> None:
    """Receives post_migrate."""
    connection, label = connections[using], app_config.label
    if (
        connection.vendor != "postgresql"
        or MigrationLoader.migrations_module(label)[0] is not None
        or not any(map(_is_searched, app_config.get_models()))
    ):
        return
    indexes: list[dict[str, Any]] = []
    for operation in _operations(label):
        indexes = _after(operation, indexes)
    indexed = [model for model in app_config.get_models() if indexes_on(connection, model)]
    for definition in indexes:
        model, name = app_config.get_model(definition.pop("model")), definition.pop("name")
        # flush sends this signal too, and leaves the indexes in place.
        if router.allow_migrate_model(using, model) and model not in indexed:
            create_index(connection, model, name, definition)


def _is_searched(model: Any) -> bool:
    return any(issubclass(each._queryset_class, SearchQuerySet) for each in model._meta.managers)


class _LoaderOfEveryApp(MigrationLoader):
    @classmethod
    def migrations_module(cls, app_label: str) -> tuple[str, bool]:
        return f"{apps.get_app_config(app_label).name}.migrations", False


def _operations(label: str) -> list[Any]:
    graph = _LoaderOfEveryApp(None).graph
    plan = dict.fromkeys(
        key for leaf in graph.leaf_nodes(label) for key in graph.forwards_plan(leaf)
    )
    return [step for key in plan if key[0] == label for step in graph.nodes[key].operations]


def _after(operation: Any, indexes: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An app's definitions, each with its `model` and `name`, after one more operation."""
    if isinstance(operation, CreateSearchIndex):
        identity = {"model": operation.model_name.lower(), "name": operation.name}
        return [*indexes, identity | operation.definition]
    changed = (_changed(operation, index) for index in indexes)
    return [index for index in changed if index and index["fields"]]


def _changed(operation: Any, index: dict[str, Any]) -> dict[str, Any] | None:
    if isinstance(operation, migrations.RenameModel) and operation.old_name_lower == index["model"]:
        return index | {"model": operation.new_name_lower}
    if isinstance(operation, migrations.DeleteModel) and operation.name_lower == index["model"]:
        return None
    if getattr(operation, "model_name", "").lower() != index["model"]:
        return index
    if isinstance(operation, migrations.RenameField):
        return _with_field(index, operation.old_name, operation.new_name)
    if isinstance(operation, migrations.RemoveField):
        return _with_field(index, operation.name, None)
    if isinstance(operation, AlterSearchIndex | DropSearchIndex):
        # An index that was given no name is called after its table, as in news_article.
        is_default = not index["name"] and f"{operation.name}".endswith(f"_{index['model']}")
        if operation.name in (None, index["name"]) or is_default:
            return _altered(index, operation.definition) if operation.verb == "Alter" else None
    return index


def _altered(index: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """As in `alter_index`, a field keeps its weight unless the change gives weights."""
    weights = dict(zip(index["fields"], index.get("weights", []), strict=False))
    fields = changes.get("fields", index["fields"])
    return index | {"weights": [weights.get(field, 1) for field in fields]} | changes


def _with_field(index: dict[str, Any], old: str, new: str | None) -> dict[str, Any]:
    """A field is renamed, or with None removed. An attribute may be a path into it."""
    changes = {}
    for part in ("fields", "attributes"):
        paths = [path.partition(".") for path in index.get(part, [])]
        changes[part] = [
            f"{new if field == old else field}{dot}{rest}"
            for field, dot, rest in paths
            if new or field != old
        ]
    return index | changes if new else _altered(index, changes)
