"""One index: a method for each function in its schema."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pgir.arguments import Filter, as_list, named_arguments
from pgir.connections import Connectable, cursor_on, in_transaction, quote_name
from pgir.errors import DatabaseError
from pgir.results import Hit, Key, Problem, Stats, TermScore

if TYPE_CHECKING:
    from pgir.evaluation import Evaluation, Run, Tuning
    from pgir.formats.cells import FilePath, Source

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


class Index:
    """An index, as returned by `Database.index`, `load` and `create_index`."""

    def __init__(self, connection: Connectable, name: str) -> None:
        self.name = name
        self.connection = connection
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
        return self._ranked(call, values, columns)

    def search_terms(
        self,
        terms: Sequence[str],
        weights: Sequence[float] | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """As `search`, from terms already analysed. Without weights, each counts once."""
        terms = as_list("terms", terms)
        weights = [1] * len(terms) if weights is None else weights
        options = {"model": model, "mode": mode, "filter": filter, "among": among, "skip": skip}
        call, values = self._call("search_terms", terms=terms, weights=weights, k=k, **options)
        return self._ranked(call, values, columns)

    def more_like_this(
        self,
        id: Key,
        k: int | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        terms: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """The documents most like one, searched by `terms` of its terms."""
        options = {"model": model, "filter": filter, "among": among, "skip": skip}
        call, values = self._call("more_like_this", id=id, k=k, terms=terms, **options)
        return self._ranked(call, values, columns)

    def feedback(
        self,
        query: str,
        relevant: Iterable[Key] | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        method: str | None = None,
        documents: int | None = None,
        terms: int | None = None,
        query_weight: float | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """Search again in the light of the relevant documents, or else of the top results."""
        options = {"model": model, "filter": filter, "among": among, "skip": skip}
        call, values = self._call(
            "feedback",
            query,
            relevant=relevant,
            k=k,
            method=method,
            documents=documents,
            terms=terms,
            query_weight=query_weight,
            **options,
        )
        return self._ranked(call, values, columns)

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

    def evaluate(
        self,
        queries: Source,
        qrels: Source,
        models: Sequence[str] | None = None,
        metrics: Sequence[str] | None = None,
        *,
        runs: Sequence[FilePath | Run] = (),
        baseline: str | None = None,
        only: Iterable[object] | None = None,
        depth: int | None = None,
        mode: str | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Evaluation:
        """Measure models, and runs made earlier, against relevance judgments."""
        from pgir.evaluation import evaluate, read_test_set

        test_set = read_test_set(self, queries, qrels, only, number_queries, grades, encoding)
        return evaluate(
            self,
            test_set,
            models,
            metrics,
            runs=runs,
            baseline=baseline,
            depth=depth,
            mode=mode,
            encoding=encoding,
            store=store,
        )

    def tune(
        self,
        queries: Source,
        train: Source,
        test: Source,
        metric: str | None = None,
        *,
        k1: Sequence[float] | None = None,
        b: Sequence[float] | None = None,
        variant: str | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Tuning:
        """Choose BM25's k1 and b on the `train` judgments, and measure them on the `test` ones."""
        from pgir.evaluation import read_test_set, tune

        training, testing = (
            read_test_set(self, queries, qrels, None, number_queries, grades, encoding)
            for qrels in (train, test)
        )
        return tune(self, training, testing, metric, k1, b, variant, store)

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

    def _call(
        self, function: str, query: str | None = None, /, **options: Any
    ) -> tuple[str, list[object]]:
        arguments, values = named_arguments(**options, query=query)
        return f"{self._schema}.{function}({arguments})", values

    def _fetch(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        with cursor_on(self.connection) as cursor:
            return cursor.execute(query, values).fetchall()

    def _ranked(self, call: str, values: list[object], columns: Sequence[str] | None) -> list[Hit]:
        wanted = None if columns is None else tuple(as_list("columns", columns))
        try:
            return self._hits(call, values, wanted)
        except DatabaseError as error:
            if error.sqlstate not in _TABLE_CHANGED:
                raise
            self._table_changed = True
            with cursor_on(self.connection) as cursor:
                if in_transaction(cursor):
                    raise
        return self._hits(call, values, wanted)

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
