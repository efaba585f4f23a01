"""Fetching a ranking together with its table rows, while the table may be altered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pgir.client.arguments import as_list
from pgir.client.connections import Connectable, cursor_on, fetch_all, in_transaction, quote_name
from pgir.client.results import Hit, HybridHit, Neighbour
from pgir.errors import DatabaseError

_Result = TypeVar("_Result", Hit, HybridHit, Neighbour)
_RANKING_COLUMNS = {
    Hit: ("rank", "id", "score"),
    HybridHit: ("rank", "id", "score", "lexical_rank", "dense_rank"),
    Neighbour: ("rank", "id", "distance"),
}

# No such table, no such column, no privilege on one, or a prepared statement's type changed.
_TABLE_CHANGED = {"42P01", "42703", "42501", "0A000"}


@dataclass(slots=True)
class _Table:
    """The indexed table, as last seen in the catalog."""

    sql_name: str
    key: str
    fields: list[str]
    columns: list[str]
    types: list[int]


class RowReader:
    """Remembers an index's table and the statements made for it, until `table_changed`."""

    def __init__(self, connection: Connectable, name: str) -> None:
        self._connection = connection
        self._name = name
        self._search_queries: dict[tuple[str, tuple[str, ...] | None], str] = {}
        self.table = self._describe_table()
        self.table_changed = False

    def ranked(
        self, kind: type[_Result], call: str, values: list[object], columns: Sequence[str] | None
    ) -> list[_Result]:
        """The results of a call to a ranking function, each with `columns` of its row."""
        wanted = None if columns is None else tuple(as_list("columns", columns))
        try:
            return self._hits(kind, call, values, wanted)
        except DatabaseError as error:
            if error.sqlstate not in _TABLE_CHANGED:
                raise
            self.table_changed = True
            with cursor_on(self._connection) as cursor:
                if in_transaction(cursor):
                    raise
        return self._hits(kind, call, values, wanted)

    def _hits(
        self, kind: type[_Result], call: str, values: list[object], wanted: tuple[str, ...] | None
    ) -> list[_Result]:
        if self.table_changed:
            self.table = self._describe_table()
            self._search_queries.clear()
            self.table_changed = False
        columns = self.table.columns if wanted is None else wanted
        ranking = _RANKING_COLUMNS[kind]
        query = self._search_queries.get((call, wanted))
        if query is None:
            query = self._search_queries[call, wanted] = self._search_query(call, ranking, columns)
        start = len(ranking)
        make: Callable[..., _Result] = kind
        return [
            make(*row[:3], dict(zip(columns, row[start:], strict=True)), *row[3:start])
            for row in fetch_all(self._connection, query, values)
        ]

    def _search_query(self, call: str, ranking: Sequence[str], columns: Sequence[str]) -> str:
        """Ranking and rows in one statement, and so from one snapshot."""
        ranks = ", ".join(f"hit.{column}" for column in ranking)
        if not columns:
            return f"SELECT {ranks} FROM {call} hit ORDER BY rank"
        table = self.table
        selected = ", ".join(f"source.{quote_name(column)}" for column in columns)
        # LIMIT forces one key lookup a hit. The types give a changed table a new statement.
        return (
            f"SELECT {ranks}, found.* FROM {call} hit LEFT JOIN LATERAL"
            f" (SELECT {selected} FROM {table.sql_name} source"
            f" WHERE source.{quote_name(table.key)} = hit.id LIMIT 1) found ON true"
            f" ORDER BY hit.rank /* {table.types} */"
        )

    def _describe_table(self) -> _Table:
        """Vectors are left out of the columns: one is often larger than the rest of its row."""
        rows = fetch_all(
            self._connection,
            """
            SELECT (pg_identify_object('pg_class'::regclass, source, 0)).identity, key, fields,
                   readable.names, readable.types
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
            """,
            [self._name],
        )
        if not rows:
            known = [
                name
                for (name,) in fetch_all(
                    self._connection, "SELECT name FROM pgir.indexes ORDER BY 1"
                )
            ]
            raise DatabaseError(
                f'there is no index "{self._name}"',
                f"This database has: {', '.join(known)}." if known else "This database has none.",
                "42704",
            )
        return _Table(*rows[0])
