"""Upserting new documents into a table that an earlier load made."""

from dataclasses import replace

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import ownership, types
from pgir.loading.formats.headers import find_column
from pgir.loading.formats.records import Record
from pgir.loading.recipe import PARENT, Recipe, as_columns, column_names, require_column
from pgir.loading.table import Table

STAGING = "pg_temp.pgir_appended"
_LARGE_APPEND = 1000
_SHORT_NAMES = {
    "timestamp without time zone": "timestamp",
    "timestamp with time zone": "timestamptz",
    "time without time zone": "time",
}


class Target:
    """The table appended to. Other appends wait, since they may number or add the same things."""

    def __init__(self, cursor: Cursor, name: str, sql_name: str) -> None:
        self.sql_name = sql_name
        self._name = name
        self._cursor = cursor
        cursor.execute(f"LOCK TABLE {sql_name} IN SHARE UPDATE EXCLUSIVE MODE")
        index = cursor.execute(
            "SELECT key, fields, analyzer, weights, attributes FROM pgir.indexes"
            " WHERE name = $1 AND source = $2::regclass",
            [name, sql_name],
        ).fetchone()
        if index is None:
            raise InputError(f'table "{name}" has lost its index', "Load it again with --replace.")
        key, self.fields, self._analyzer, self._weights, self._attributes = index
        self._recipe = ownership.recipe_of(cursor, sql_name, key)
        cursor.execute(
            "SELECT attname, atttypid::regtype::text FROM pg_attribute"
            " WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped",
            [sql_name],
        )
        self._types = {str(name): _SHORT_NAMES.get(kind) or str(kind) for name, kind in cursor}

    def refuse_changes(
        self, fields: list[str] | None, attributes: list[str] | None, **given: object
    ) -> None:
        settled = {"analyzer": self._analyzer, "weights": self._weights, "fields": self.fields}
        settled |= {"passages": self._recipe.passages, "overlap": self._recipe.overlap}
        settled |= {"attributes": self._attributes}
        given["fields"] = as_columns(fields, self._types)
        # The index may have more than were asked for: the columns that its policies read.
        if not set(as_columns(attributes, self._types) or ()) <= set(self._attributes):
            given["attributes"] = attributes
        for option, value in given.items():
            if value is not None and value != settled[option]:
                raise InputError(
                    f'"{self._name}" was loaded with other {option} settings: {settled[option]}',
                    f"Leave --{option} out, or load everything again with --replace.",
                )

    def recipe_for(self, first: list[Record], key: str | None) -> Recipe:
        names, recipe = [str(name) for name in column_names(first)], self._recipe
        usual = (key,) if key else (recipe.source_key, recipe.key)
        source_key = next(filter(None, (find_column(n, names) for n in usual if n)), None)
        if source_key is None and (wanted := key or recipe.source_key):
            require_column(wanted, names)
        if key and source_key != recipe.key and recipe.key in names:
            raise InputError(f'the key of "{self._name}" is "{recipe.key}"', "Leave --key out.")
        split = recipe.split and (find_column(recipe.split, names) or recipe.split)
        if not any(find_column(field, names) for field in self.fields):
            raise InputError(
                f'the documents have no field of "{self._name}": {", ".join(self.fields)}',
                f"Their columns are: {', '.join(names)}.",
            )
        return replace(recipe, source_key=source_key, split=split)

    def highest_number(self) -> int:
        column = PARENT if self._recipe.passages else quote_name(self._recipe.key)
        return int(fetch_value(self._cursor, f"SELECT max({column}) FROM {self.sql_name}") or 0)

    def type_of(self, name: str) -> str | None:
        return self._types.get(find_column(name, self._types) or "")

    def upsert(self, staged: Table) -> None:
        """One statement, which the index takes in bulk. Columns that the file lacks stay."""
        values: dict[str, str] = {}
        for name in staged.types:
            column = find_column(name, self._types) or name
            if quote_name(column) in values:
                raise InputError(f'two columns of the documents would go into "{column}"')
            values[quote_name(column)] = self._fit(staged, name, column)
        key = quote_name(self._recipe.key)
        if self._recipe.passages:
            self._cursor.execute(
                f"DELETE FROM {self.sql_name} old"
                f" WHERE {PARENT} IN (SELECT {values[quote_name(PARENT)]} FROM {STAGING})"
                f" AND NOT EXISTS (SELECT FROM {STAGING} new WHERE new.{key} = old.{key})"
            )
        columns = ", ".join(values)
        new, old = (", ".join(f"{row}.{c}" for c in values) for row in ("excluded", "old"))
        self._cursor.execute(
            f"INSERT INTO {self.sql_name} AS old ({columns})"
            f" SELECT {', '.join(values.values())} FROM {STAGING}"
            f" ON CONFLICT ({key}) DO UPDATE SET ({columns}) = ROW({new})"
            f" WHERE ROW({new}) IS DISTINCT FROM ROW({old})"
        )
        changed = self._cursor.rowcount
        self._cursor.execute(f"DROP TABLE {STAGING}")
        # The rows would otherwise slow the caller's searches until its transaction commits.
        may_maintain = (
            "SELECT pg_has_role(relowner, 'USAGE')"
            " AND current_setting('transaction_isolation') = 'read committed'"
            " FROM pg_class WHERE oid = $1::regclass"
        )
        if changed >= _LARGE_APPEND and fetch_value(self._cursor, may_maintain, self.sql_name):
            self._cursor.execute(f"SELECT {quote_name(self._name)}.maintain()")

    def _fit(self, staged: Table, name: str, column: str) -> str:
        """The SQL for a staged column's values, once the table has room for them."""
        source, kind, held = quote_name(name), staged.types[name], self._types.get(column)
        if held is None:
            self._alter(f"ADD {quote_name(column)} {types.sql_type(kind)}")
            return source
        if staged.is_blank(name):
            return f"NULL::{held}"
        wider = types.widen(held, kind)
        if wider == held or (kind, held) == ("text", "uuid"):
            return types.conversion(source, kind, held)
        if wider in (*types.NUMBERS, "timestamp") and column not in (self._recipe.key, PARENT):
            self._alter(f"ALTER {quote_name(column)} TYPE {wider}")
            return source
        raise InputError(
            f'column "{column}" of "{self._name}" is {held}, but the new values are {kind}',
            "Correct them, or load everything again with --replace.",
        )

    def _alter(self, change: str) -> None:
        self._cursor.execute(f"ALTER TABLE {self.sql_name} {change}")
