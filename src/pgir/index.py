"""One index: a method for each function in its schema."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias
from uuid import UUID

from pgir.connections import Connectable, cursor_on, in_transaction, quote_name
from pgir.errors import DatabaseError, InputError

Key: TypeAlias = int | str | UUID
Filter: TypeAlias = Mapping[str, Any]

# No such table, no such column, no privilege on one, or a prepared statement's type changed.
_TABLE_CHANGED = {"42P01", "42703", "42501", "0A000"}


@dataclass(slots=True)
class Hit:
    """A search result. `row` holds the columns of its table row that the caller may read."""

    rank: int
    id: Key
    score: float
    row: dict[str, Any]


@dataclass(slots=True)
class TermScore:
    """What one word of a query adds to a document's score."""

    word: str
    term: str | None
    tf: int | None
    df: int | None
    length: int | None
    idf: float | None
    score: float


@dataclass(slots=True)
class Problem:
    """A disagreement between an index and its table."""

    problem: str
    id: str | None
    term: str | None
    detail: str | None


@dataclass(slots=True)
class Stats:
    documents: int
    tokens: int
    avg_length: float | None


@dataclass(slots=True)
class _Table:
    """The indexed table, as last seen in the catalog."""

    sql_name: str
    key: str
    fields: list[str]
    columns: list[str]
    types: list[int]


class Index:
    """An index, as returned by `Database.index`, `load` and `create_index`."""

    def __init__(self, connection: Connectable, name: str) -> None:
        self.name = name
        self._connection = connection
        self._schema = quote_name(name)
        self._table = self._describe_table()
        self._table_changed = False
        self._search_queries: dict[tuple[str, tuple[str, ...] | None], str] = {}

    def __repr__(self) -> str:
        return f"<pgir.Index {self.name!r}>"

    @property
    def key(self) -> str:
        return self._table.key

    @property
    def fields(self) -> list[str]:
        return self._table.fields

    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """The best k matches (10 by default). `columns` limits what `hit.row` holds."""
        call, values = self._call(
            "search", query, k=k, model=model, mode=mode, filter=filter, among=among, skip=skip
        )
        wanted = None if columns is None else tuple(as_list("columns", columns))
        try:
            return self._hits(call, values, wanted)
        except DatabaseError as error:
            if error.sqlstate not in _TABLE_CHANGED:
                raise
            self._table_changed = True
            with cursor_on(self._connection) as cursor:
                if in_transaction(cursor):
                    raise
        return self._hits(call, values, wanted)

    def scores(
        self,
        query: str,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> dict[Key, float]:
        """The score of every match, by id."""
        call, values = self._call(
            "scores", query, model=model, mode=mode, filter=filter, among=among
        )
        return dict(self._fetch(f"SELECT id, score FROM {call}", values))

    def matches(
        self,
        query: str,
        *,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[Key]:
        """The id of every match, unranked."""
        call, values = self._call("matches", query, mode=mode, filter=filter, among=among)
        return [key for (key,) in self._fetch(f"SELECT * FROM {call}", values)]

    def explain(self, query: str, id: Key, *, model: str | None = None) -> list[TermScore]:
        """A document's score, word by word."""
        call, values = self._call("explain", query, id=id, model=model)
        rows = self._fetch(f"SELECT word, term, tf, df, length, idf, score FROM {call}", values)
        return [TermScore(*row) for row in rows]

    def stats(self) -> Stats:
        (row,) = self._fetch(f"SELECT documents, tokens, avg_length FROM {self._schema}.stats")
        return Stats(*row)

    def maintain(self) -> None:
        """Fold pending changes in and merge segments."""
        self._fetch(f"SELECT {self._schema}.maintain()")

    def rebuild(self) -> None:
        """Index the table afresh."""
        self._fetch(f"SELECT {self._schema}.rebuild()")

    def verify(self) -> list[Problem]:
        """Compare the index with its table. The list is empty when they agree."""
        rows = self._fetch(f"SELECT problem, id, term, detail FROM {self._schema}.verify()")
        return [Problem(*row) for row in rows]

    def _call(self, function: str, query: str, **options: Any) -> tuple[str, list[object]]:
        arguments, values = named_arguments(**options, query=query)
        return f"{self._schema}.{function}({arguments})", values

    def _fetch(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with cursor_on(self._connection) as cursor:
            return cursor.execute(query, values).fetchall()

    def _hits(self, call: str, values: list[object], wanted: tuple[str, ...] | None) -> list[Hit]:
        if self._table_changed:
            self._table = self._describe_table()
            self._search_queries.clear()
            self._table_changed = False
        columns = self._table.columns if wanted is None else wanted
        query = self._search_queries.get((call, wanted))
        if query is None:
            query = self._search_queries[call, wanted] = self._search_query(call, columns)
        return [
            Hit(rank, key, score, dict(zip(columns, row, strict=True)))
            for rank, key, score, *row in self._fetch(query, values)
        ]

    def _search_query(self, call: str, columns: Sequence[str]) -> str:
        """Ranking and rows in one statement, and so from one snapshot."""
        if not columns:
            return f"SELECT rank, id, score FROM {call} ORDER BY rank"
        table = self._table
        selected = ", ".join(f"source.{quote_name(column)}" for column in columns)
        # LIMIT forces one key lookup a hit. The types give a changed table a new statement.
        return (
            f"SELECT hit.rank, hit.id, hit.score, found.* FROM {call} hit LEFT JOIN LATERAL"
            f" (SELECT {selected} FROM {table.sql_name} source"
            f" WHERE source.{quote_name(table.key)} = hit.id LIMIT 1) found ON true"
            f" ORDER BY hit.rank /* {table.types} */"
        )

    def _describe_table(self) -> _Table:
        rows = self._fetch(
            """
            SELECT (pg_identify_object('pg_class'::regclass, source, 0)).identity, key, fields,
                   readable.names, readable.types
            FROM pgir.indexes, LATERAL (
                SELECT coalesce(array_agg(attname::text ORDER BY attnum), '{}') AS names,
                       coalesce(array_agg(atttypid ORDER BY attnum), '{}') AS types
                FROM pg_attribute
                WHERE attrelid = source AND attnum > 0 AND NOT attisdropped
                  AND has_column_privilege(attrelid, attnum, 'SELECT')) readable
            WHERE name = $1
            """,
            [self.name],
        )
        if not rows:
            known = [name for (name,) in self._fetch("SELECT name FROM pgir.indexes ORDER BY 1")]
            raise DatabaseError(
                f'there is no index "{self.name}"',
                f"This database has: {', '.join(known)}." if known else "This database has none.",
                "42704",
            )
        return _Table(*rows[0])


def named_arguments(**arguments: Any) -> tuple[str, list[object]]:
    """SQL's `name => $n` list and its values. None is left out, so that SQL's default applies."""
    parts: list[str] = []
    values: list[object] = []
    for name, value in arguments.items():
        if value is None:
            continue
        if name == "filter":
            value = json.dumps(value, default=_to_json)
        # Sent as untyped text, which the server reads as the parameter's own type.
        elif name in ("among", "weights"):
            value = [str(item) for item in as_list(name, value)]
        elif name in ("id", "k", "skip"):
            value = str(value)
        values.append(value)
        placeholder = f"pgir.model(${len(values)})" if name == "model" else f"${len(values)}"
        parts.append(f"{name} => {placeholder}")
    return ", ".join(parts), values


def as_list(argument: str, items: Iterable[Any]) -> list[Any]:
    """The items as a list. A lone string would otherwise pass as a list of its characters."""
    if isinstance(items, str):
        raise InputError(f"{argument} takes a list, not a string", f"Write {argument}=[{items!r}].")
    return list(items)


def _to_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset | range) else str(value)
