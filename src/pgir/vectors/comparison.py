"""Exact search, IVFFlat and HNSW side by side, on a copy of an index's vectors."""

import logging
import os
import secrets
import statistics
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any

from psycopg import errors
from tqdm import tqdm

from pgir.client.arguments import Vector, named_arguments, vector_text
from pgir.client.connections import Cursor, fetch_value, quote_name, transaction_on
from pgir.client.handle import IndexHandle
from pgir.client.results import Attachment
from pgir.client.tables import Table, printable
from pgir.errors import InputError
from pgir.loading.formats.queries import read_queries
from pgir.vectors.attachment import require_attachment

_BEAMS = (10, 20, 40, 80, 160, 320, 640)
_WARM_UP = 5


class Comparison(Table):
    """A row per method and setting: `method, setting, recall, median_ms, p95_ms, build_s, MB`."""

    def __init__(self, rows: Iterable[dict[str, Any]], vectors: int, queries: int, k: int) -> None:
        super().__init__(rows)
        self.title = f"Recall@{k} of {queries:,} queries on {vectors:,} vectors"

    def write_plot(self, path: str | os.PathLike[str]) -> None:
        """Draw it, in the format that the file's name ends with: png, svg or pdf."""
        from pgir.vectors.plot import write_plot

        write_plot(self, self.title, path)


def compare(
    index: IndexHandle,
    queries: str | os.PathLike[str] | Iterable[str | Vector] | None,
    k: int,
    sample: int,
    progress: bool,
) -> Comparison:
    if min(k, sample) < 1:
        raise InputError(f"k and the sample must be 1 or more, not {min(k, sample)}")
    vectors = None if queries is None else _given_queries(index, queries, sample)
    # The copy is rolled back, so nobody else sees it and no failure can leave it behind.
    with (
        transaction_on(index.connection) as cursor,
        cursor.connection.transaction(force_rollback=True),
    ):
        copy = _Copy(cursor, index.key, require_attachment(cursor, index.name), k)
        vectors = copy.load(vectors, sample)
        shown = progress and sys.stderr.isatty()
        measured = tqdm(copy.measure(vectors), "Comparing", leave=False, disable=not shown)
        return Comparison(measured, copy.count, len(vectors), k)


def _given_queries(
    index: IndexHandle, queries: str | os.PathLike[str] | Iterable[str | Vector], sample: int
) -> list[str]:
    if isinstance(queries, str | os.PathLike):
        queries = read_queries(queries, None, []).values()
    given = [query for query in queries if not isinstance(query, str) or query.strip()][:sample]
    if not given:
        raise InputError("there are no queries to compare with")
    texts = [query for query in given if isinstance(query, str)]
    vectors: list[Vector] = [query for query in given if not isinstance(query, str)]
    if texts:
        vectors += index.embed_queries(texts)
    return [vector_text(vector) for vector in vectors]


class _Copy:
    """A table with its own pgir index, so that what is measured is `nearest` itself."""

    def __init__(self, cursor: Cursor, key: str, attached: Attachment, k: int) -> None:
        self.count = 0
        self._cursor, self._key, self._attached, self._k = cursor, key, attached, k
        self._name = f"comparison_{secrets.token_hex(8)}"
        self._table = f"{self._name}_rows.vectors"

    def load(self, queries: list[str] | None, sample: int) -> list[str]:
        """Returns the queries. Rows drawn as queries are left out, or each would find itself."""
        cursor, column = self._cursor, quote_name(self._attached.embedding)
        cursor.execute(f"CREATE SCHEMA {self._name}_rows")
        self.count = cursor.execute(
            f"CREATE TABLE {self._table} AS"
            f" SELECT {quote_name(self._key)} AS id, ''::text AS body, {column} AS embedding"
            f" FROM {self._attached.source} WHERE {column} IS NOT NULL"
        ).rowcount
        cursor.execute(f"ALTER TABLE {self._table} ADD PRIMARY KEY (id)")
        if queries is None:
            # A zero vector cannot be a query under cosine.
            cursor.execute(
                f"DELETE FROM {self._table} WHERE id IN (SELECT id FROM {self._table}"
                " WHERE split_part(embedding::text, '/', 1) ~ '[1-9]'"
                " ORDER BY md5(id::text) LIMIT $1) RETURNING embedding::text",
                [min(sample, self.count // 10)],
            )
            queries = [vector for (vector,) in cursor]
            self.count -= len(queries)
        if not queries or self.count <= self._k:
            raise InputError(f"{self.count} vectors are too few to compare the nearest {self._k}")
        cursor.execute(f"ANALYZE {self._table}")
        cursor.execute(
            "SELECT pgir.create_index($1, '{body}', name => $2)", [self._table, self._name]
        )
        return queries

    def measure(self, queries: list[str]) -> Iterator[dict[str, Any]]:
        self._attach("none")
        truth, times = self._search(queries, {"exact": True})
        yield _row("exact", "", 1.0, times) | {"build_s": 0.0, "MB": 0.0}
        for method in ("ivfflat", "hnsw"):
            started = time.perf_counter()
            try:
                built = self._attach(method)
            except (errors.FeatureNotSupported, errors.ProgramLimitExceeded) as error:
                reason = printable(error.diag.message_primary or "")
                logging.getLogger("pgir").warning("Note: %s is left out: %s.", method, reason)
                continue
            cost = {"build_s": time.perf_counter() - started}
            cost["MB"] = fetch_value(self._cursor, "SELECT pg_relation_size($1)", built) / 2**20
            for setting in self._settings(method, built):
                found, times = self._search(queries, setting)
                label = "".join(f"{name}={value}" for name, value in setting.items())
                yield _row(method, label or "default", _recall(found, truth), times) | cost

    def _attach(self, method: str) -> Any:
        with self._cursor.connection.transaction():
            query = "SELECT pgir.attach_vectors($1, 'embedding', $2, $3)"
            return fetch_value(self._cursor, query, self._name, self._attached.metric, method)

    def _settings(self, method: str, built: str) -> list[dict[str, Any]]:
        if method == "hnsw":
            return [*({"ef_search": beam} for beam in _BEAMS if beam >= self._k), {}]
        lists = fetch_value(
            self._cursor,
            "SELECT option_value::int FROM pg_class, pg_options_to_table(reloptions)"
            " WHERE oid = $1::regclass AND option_name = 'lists'",
            built,
        )
        return [*({"probes": 2**power} for power in range(lists.bit_length())), {}]

    def _search(
        self, queries: list[str], setting: dict[str, Any]
    ) -> tuple[list[list[float]], list[float]]:
        """Each query's distances, and its time in milliseconds."""
        found, times = [], []
        for query in queries[:_WARM_UP] + queries:
            arguments, values = named_arguments(embedding=query, k=self._k, **setting)
            statement = f"SELECT distance FROM {self._name}.nearest({arguments})"
            started = time.perf_counter()
            rows = self._cursor.execute(statement, values).fetchall()
            times.append(1000 * (time.perf_counter() - started))
            found.append([distance for (distance,) in rows])
        return found[-len(queries) :], times[-len(queries) :]


def _recall(found: list[list[float]], truth: list[list[float]]) -> float:
    """By distance, since a row that ties with the kth is as good as it."""
    pairs = zip(found, truth, strict=True)
    hits = sum(distance <= best[-1] for distances, best in pairs for distance in distances)
    return hits / sum(map(len, truth))


def _row(method: str, setting: str, recall: float, times: list[float]) -> dict[str, Any]:
    return {
        "method": method,
        "setting": setting,
        "recall": recall,
        "median_ms": statistics.median(times),
        "p95_ms": sorted(times)[int(0.95 * len(times))],
    }
