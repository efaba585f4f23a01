"""Keeping what pgir made out of an application's Alembic autogenerate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import sqlalchemy

# Followed by a role's name, the schema of that role's evaluations.
EVALUATION_PREFIX = "pgir_eval_"
_SCHEMAS = ("pgir", "pgir_modules")
_STORE = re.compile(r"pgir_[0-9a-f]{1,8}_[0-9]")
_VECTOR_INDEX = re.compile(r"pgir_[0-9a-f]{1,8}_vectors_[0-9]+")


def include_name(
    name: str | None,
    type_: str,
    parent_names: Mapping[Any, str | None],
    *,
    connection: sqlalchemy.Connection | None = None,
    metadata: sqlalchemy.MetaData | Sequence[sqlalchemy.MetaData] | None = None,
) -> bool:
    """A filter for `context.configure(include_name=...)`. Outside env.py, bind the last two."""
    if type_ == "table":
        # Teaches reflection, which comes next, the vector types.
        import_module("pgvector.sqlalchemy")
    if name is None or type_ not in ("schema", "column", "index"):
        return True
    if type_ == "index":
        return not _VECTOR_INDEX.fullmatch(name)
    if type_ == "schema" and (
        name in _SCHEMAS or _STORE.fullmatch(name) or name.startswith(EVALUATION_PREFIX)
    ):
        return False
    if connection is None:
        from alembic import context

        connection, metadata = context.get_bind(), context.get_context().opts["target_metadata"]
    if type_ == "schema":
        return not _has_row(connection, "pgir.indexes", "name = :name", name=name)
    # Hiding a column that the application declares would make autogenerate add it again.
    return (
        metadata is None
        or _is_declared(metadata, parent_names, name)
        or not _has_row(
            connection,
            "pgir.vectors",
            "model IS NOT NULL AND embedding = :name"
            " AND source = to_regclass(concat_ws('.', quote_ident(:schema), quote_ident(:table)))",
            name=name,
            schema=parent_names["schema_name"],
            table=parent_names["table_name"],
        )
    )


def _is_declared(
    metadata: sqlalchemy.MetaData | Sequence[sqlalchemy.MetaData],
    parent_names: Mapping[Any, str | None],
    name: str,
) -> bool:
    tables = [
        table
        for each in (metadata if isinstance(metadata, Sequence) else [metadata])
        for table in each.tables.values()
        if table.name == parent_names["table_name"]
        and parent_names["schema_name"] in (None, table.schema)
    ]
    return any(column.name == name for table in tables for column in table.columns)


def _has_row(connection: sqlalchemy.Connection, view: str, condition: str, **values: Any) -> bool:
    from sqlalchemy import text

    if connection.scalar(text(f"SELECT to_regclass('{view}') IS NULL")):
        return False
    return bool(connection.scalar(text(f"SELECT true FROM {view} WHERE {condition}"), values))
