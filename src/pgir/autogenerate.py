"""Keeping pgir's schemas out of an application's Alembic autogenerate."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import sqlalchemy

# Followed by a role's name, the schema of that role's evaluations.
EVALUATION_PREFIX = "pgir_eval_"


def include_name(
    name: str | None,
    type_: str,
    parent_names: object,
    *,
    connection: sqlalchemy.Connection | None = None,
) -> bool:
    """A filter for `context.configure(include_name=...)`. Outside env.py, bind `connection`."""
    if type_ != "schema" or name is None:
        return True
    if name in ("pgir", "pgir_intarray") or name.startswith(EVALUATION_PREFIX):
        return False
    from alembic import context
    from sqlalchemy import text

    bind = connection or context.get_bind()
    if bind.scalar(text("SELECT to_regclass('pgir.indexes') IS NULL")):
        return True
    return not bind.scalar(text("SELECT true FROM pgir.indexes WHERE name = :name"), {"name": name})
