"""Replacing a loaded table, without dropping or widening what protects it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import ownership
from pgir.loading.recipe import Recipe

# What would go with the table, once its index has gone, and no load makes again.
_SAFEGUARDS = """
    SELECT 'row-level security' FROM pg_class WHERE oid = $1::regclass AND relrowsecurity
    UNION SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
    WHERE refclassid = 'pg_class'::regclass AND refobjid = $1::regclass AND deptype = 'a'
      AND (classid = ANY ('{pg_policy,pg_trigger,pg_rewrite}'::regclass[])
           OR objid IN (SELECT indexrelid FROM pg_index WHERE indisunique)
           OR objid IN (SELECT oid FROM pg_constraint WHERE contype NOT IN ('p', 'n')))
    ORDER BY 1"""
# The grants on the table, and on its columns.
_GRANTS = """
    SELECT name, privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'), is_grantable
    FROM (SELECT oid, NULL, coalesce(relacl, acldefault('r', relowner)) FROM pg_class
          UNION ALL SELECT attrelid, attname, attacl FROM pg_attribute) AS lists (oid, name, acl),
         aclexplode(acl)
    WHERE oid = $1::regclass"""


@contextmanager
def replacing(
    cursor: Cursor, name: str, table: str, values: dict[str, Any], new: Recipe
) -> Iterator[None]:
    """Drops the table. The caller makes it again inside the block, and completes its recipe."""
    cursor.execute(f"LOCK TABLE {table}")
    recipe, columns = ownership.recipe_of(cursor, table), ownership.column_types(cursor, table)
    columns.pop(ownership.embedding_of(cursor, name) or "", None)
    grants = cursor.execute(_GRANTS, [table]).fetchall()
    ownership.drop_index(cursor, name, table)
    lost = [safeguard for (safeguard,) in cursor.execute(_SAFEGUARDS, [table])]
    lost += [f'column "{c}"' for c in columns if recipe.columns and c not in recipe.columns]
    scope = ownership.having({column: values.get(column) for column in recipe.values}, columns)
    if fetch_value(cursor, f"SELECT true FROM {table} WHERE ({scope}) IS NOT TRUE LIMIT 1"):
        lost.append(f"the rows with another {' or '.join(recipe.values)}")
    _refuse(name, lost)
    cursor.execute(f"DROP TABLE {table}")
    yield
    # Without a record of which columns were loaded, any that the source lacks may be the user's.
    _refuse(name, [f'column "{c}"' for c in columns if not (recipe.columns or c in new.columns)])
    # Default privileges may have given the new table more than the old one had.
    for role in {role for _, _, role, _ in cursor.execute(_GRANTS, [table])}:
        cursor.execute(f"REVOKE ALL ON {table} FROM {role}")
    for column, right, role, is_grantable in grants:
        if column is None or column in new.columns:
            right += f" ({quote_name(column)})" if column else ""
            option = "WITH GRANT OPTION" if is_grantable else ""
            cursor.execute(f"GRANT {right} ON {table} TO {role} {option}")


def _refuse(name: str, lost: list[str]) -> None:
    if lost:
        raise InputError(
            f'replacing "{name}" would drop {"; ".join(lost)}',
            f'Pass --sync, which keeps them, or run "pgir drop {name}" first.',
        )
