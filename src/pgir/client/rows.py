"""An index's table: what it looks like now, and reading and writing its rows by key."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from psycopg import sql

from pgir.client.arguments import Arguments, Filter, as_list, filter_json
from pgir.client.async_connections import AsyncLink
from pgir.client.connections import Link, quote_name
from pgir.client.results import Key, read_key
from pgir.client.steps import Steps, operation
from pgir.errors import DatabaseError, InputError

_Index = TypeVar("_Index", bound="RowCalls")

# No such table, no such column, no privilege on one, or a prepared statement's type changed.
_TABLE_CHANGED = {"42P01", "42703", "42501", "0A000"}

# Vectors are left out of the columns: one is often larger than the rest of its row.
_DESCRIBE_TABLE = """
    SELECT (pg_identify_object('pg_class'::regclass, source, 0)).identity, key, fields,
           readable.names, readable.types,
           coalesce((SELECT format_type(atttypid, -1) FROM pg_attribute
                     WHERE attrelid = source AND attname = key), 'jsonb'),
           key_columns, quote_ident(name),
           to_regproc(quote_ident(name) || '.source_row') IS NOT NULL
    FROM pgir.indexes, LATERAL (
        SELECT coalesce(array_agg(attname::text ORDER BY attnum), '{}') AS names,
               coalesce(array_agg(atttypid ORDER BY attnum), '{}') AS types
        FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
        WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
          AND typname NOT IN ('vector', 'halfvec', 'sparsevec')
          AND (typname <> 'bit' OR attname NOT IN (
              SELECT embedding FROM pgir.vectors WHERE name = $1))
          AND has_column_privilege(attrelid, attnum, 'SELECT')) readable
    WHERE name = $1
"""


@dataclass(frozen=True, eq=False)
class IndexedTable:
    """The indexed table, as last seen in the catalog."""

    sql_name: str
    key: str
    fields: list[str]
    columns: list[str]
    types: list[int]
    key_type: str
    key_columns: list[str]
    index_name: str
    is_distributed: bool

    def has_key(self, id: str) -> str:
        """The condition that the row called `source` has the key in the expression `id`."""
        columns = ", ".join(f"source.{quote_name(column)}" for column in self.key_columns)
        if len(self.key_columns) == 1:
            return f"{columns} = {id}"
        return f"({columns}) = (SELECT * FROM {self.index_name}.split_key({id}))"

    def key_of_row(self) -> str:
        """The key of the row at hand, as the index has it."""
        columns = ", ".join(map(quote_name, self.key_columns))
        return columns if len(self.key_columns) == 1 else f"{self.index_name}.make_key({columns})"


@lru_cache(maxsize=256)
def row_of_hit(table: IndexedTable, columns: tuple[str, ...]) -> tuple[str, str]:
    """What to add to the select list and to FROM, for `columns` of the row with key `hit.id`."""
    if not columns:
        return "", ""
    selected = ", ".join(f"source.{quote_name(column)}" for column in columns)
    row = f"{table.sql_name} source WHERE {table.has_key('hit.id')}"
    if table.is_distributed:
        names = sql.Literal(list(columns)).as_string()
        row = f"{table.index_name}.source_row(hit.id, {names}) source"
    # LIMIT forces one key lookup a hit. The types give a changed table a new statement.
    return ", found.*", (
        f" LEFT JOIN LATERAL (SELECT {selected} FROM {row} LIMIT 1)"
        f" found ON true /* {table.types} */"
    )


class RowCalls:
    """The base of an index's methods. It follows changes to the table's name and columns."""

    def __init__(self, link: Link | AsyncLink, name: str) -> None:
        self.name = name
        self._link = link
        self._schema = quote_name(name)
        self._table: IndexedTable
        self._is_stale = True
        self._original: RowCalls | None = None

    def __repr__(self) -> str:
        return f"<pgir.{type(self).__name__} {self.name!r}>"

    @property
    def key(self) -> str:
        return self._table.key

    @property
    def key_columns(self) -> list[str]:
        return self._table.key_columns

    @property
    def fields(self) -> list[str]:
        return self._table.fields

    @property
    def columns(self) -> list[str]:
        """The columns that `hit.row` holds by default."""
        return self._table.columns

    @operation
    def refresh(self) -> Steps[None]:
        """Look at the table again, to learn of columns that were added."""
        rows = yield self._link.fetch(_DESCRIBE_TABLE, [self.name])
        if not rows:
            names = yield self._link.fetch("SELECT name FROM pgir.indexes ORDER BY 1")
            known = ", ".join(name for (name,) in names)
            raise DatabaseError(
                f'there is no index "{self.name}"',
                f"This database has: {known}." if known else "This database has none.",
                "42704",
            )
        self._table, self._is_stale = IndexedTable(*rows[0]), False

    @operation
    def get(
        self,
        ids: Iterable[Key] | None = None,
        *,
        filter: Filter | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[dict[Key, dict[str, Any]]]:
        """The rows that have these keys and pass the filter, by key, in the order of the keys."""
        arguments = Arguments()
        chosen = self._chosen(arguments, ids, filter)

        def statement(more: str, join: str) -> str:
            return f"SELECT hit.id{more} FROM {chosen} hit{join} ORDER BY hit.id"

        names, rows = yield from self._fetch_with_rows(statement, arguments.values, columns)
        return {read_key(row[0]): dict(zip(names, row[1:], strict=True)) for row in rows}

    @operation
    def delete(
        self, ids: Iterable[Key] | None = None, *, filter: Filter | None = None
    ) -> Steps[int]:
        """Delete the table's rows that have these keys and pass the filter. Returns how many."""
        if ids is None and filter is None:
            raise InputError("delete needs ids or a filter", "For every row, pass filter={}.")
        arguments = Arguments()
        chosen = self._chosen(arguments, ids, filter)
        rows = yield from self._fetch_from_table(
            lambda table: (
                f"WITH deleted AS (DELETE FROM {table.sql_name} source USING {chosen} hit"
                f" WHERE {table.has_key('hit.id')} RETURNING 1) SELECT count(*) FROM deleted"
            ),
            arguments.values,
        )
        return int(rows[0][0])

    @operation
    def upsert(self, rows: Iterable[Mapping[str, Any]]) -> Steps[list[Key]]:
        """Insert rows, or update those whose key the table has: all or nothing. Returns the keys.

        Of two rows with one key, the later counts. A row without a key takes the column's default.
        """
        given = as_list("rows", [rows] if isinstance(rows, Mapping) else rows)
        key = self._table.key_columns
        names = [
            str([str(row[column]) for column in key]) if row.keys() >= set(key) else at
            for at, row in enumerate(given)
        ]
        # Rows with the same columns share an INSERT, so that every other column keeps its default.
        groups: dict[tuple[str, ...], dict[str | int, Mapping[str, Any]]] = {}
        for name, row in dict(zip(names, given, strict=True)).items():
            groups.setdefault(tuple(sorted(row)), {})[name] = row
        if not groups:
            return []
        written = yield from self._fetch_from_table(
            lambda table: _upsert_statement(table, list(groups)),
            [filter_json(list(group.values())) for group in groups.values()],
        )
        in_order = [name for group in groups.values() for name in group]
        keys = dict(zip(in_order, (read_key(id) for (id,) in written), strict=True))
        return [keys[name] for name in names]

    def _copy_on(self: _Index, link: Link | AsyncLink) -> _Index:
        index = copy(self)
        index._link, index._original = link, self._original or self
        return index

    def _chosen(
        self, arguments: Arguments, ids: Iterable[Key] | None, filter: Filter | None
    ) -> str:
        among = None if ids is None else as_list("ids", ids)
        return self._call(arguments, "keys", filter=filter, among=among)

    def _call(self, arguments: Arguments, function: str, /, **options: Any) -> str:
        return f"{self._schema}.{function}({arguments.named(**options)})"

    def _select(self, columns: str, function: str, /, **options: Any) -> Any:
        """The rows of a call to one of the index's functions."""
        arguments = Arguments()
        call = self._call(arguments, function, **options)
        return self._link.fetch(f"SELECT {columns} FROM {call}", arguments.values)

    def _fetch_with_rows(
        self,
        statement: Callable[[str, str], str],
        values: Sequence[object],
        columns: Sequence[str] | None,
    ) -> Steps[tuple[Sequence[str], list[Any]]]:
        """Hits and their rows in one statement, and so from one snapshot."""
        wanted = None if columns is None else tuple(as_list("columns", columns))
        names: tuple[str, ...] = ()

        def for_table(table: IndexedTable) -> str:
            nonlocal names
            names = tuple(table.columns) if wanted is None else wanted
            return statement(*row_of_hit(table, names))

        rows = yield from self._fetch_from_table(for_table, values)
        return names, rows

    def _fetch_from_table(
        self, statement: Callable[[IndexedTable], str], values: Sequence[object]
    ) -> Steps[list[Any]]:
        """If the table has changed since it was described, this tries once more."""
        if not self._is_stale:
            try:
                return list((yield self._link.fetch(statement(self._table), values)))
            except DatabaseError as error:
                if error.sqlstate not in _TABLE_CHANGED:
                    raise
                # Later copies must look again too, each for itself: its role may see other columns.
                self._is_stale = (self._original or self)._is_stale = True
                if (yield self._link.in_transaction()):
                    raise
        yield self.refresh()
        return list((yield self._link.fetch(statement(self._table), values)))


def _upsert_statement(table: IndexedTable, groups: list[tuple[str, ...]]) -> str:
    """Parameter n holds the rows of group n as JSON, which is read by the columns' types."""
    key, inserts = list(map(quote_name, table.key_columns)), []
    for number, columns in enumerate(groups, 1):
        names = list(map(quote_name, columns))
        # A row of nothing but its key is updated too, so that the key is returned.
        changed = [name for name in names if name not in key] or key
        changes = ", ".join(f"{name} = excluded.{name}" for name in changed)
        update = f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {changes}"
        inserts.append(
            f"written_{number} AS (INSERT INTO {table.sql_name} ({', '.join(names)})"
            f" OVERRIDING SYSTEM VALUE SELECT {', '.join(names)}"
            f" FROM jsonb_populate_recordset(NULL::{table.sql_name}, ${number})"
            f" {update if set(key) <= set(names) else ''} RETURNING {table.key_of_row()})"
        )
    keys = " UNION ALL ".join(f"TABLE written_{number}" for number in range(1, len(groups) + 1))
    return f"WITH {', '.join(inserts)} {keys}"


def text_of(value: object) -> str:
    """The words of a field's value, or of a list of values: arrays and JSON are flattened."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return " ".join(filter(None, map(text_of, value)))
    return "" if value is None else str(value)
