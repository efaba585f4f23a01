"""An indexed table seen as texts with metadata, which is how LangChain and LlamaIndex see it."""

from __future__ import annotations

import asyncio
import inspect
import json
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

from psycopg_pool import ConnectionPool

from pgir.asynchronous import AsyncDatabase
from pgir.client.arguments import as_list, key_text
from pgir.client.async_connections import is_asynchronous
from pgir.client.results import Attachment
from pgir.client.rows import text_of
from pgir.client.steps import Steps, run, run_async
from pgir.database import Database, connect
from pgir.errors import DatabaseError, InputError

_Result = TypeVar("_Result")
_NO_SUCH_INDEX = ("42704", "3F000")


@dataclass
class Document:
    id: str | None
    text: str
    metadata: dict[str, Any]
    embedding: Any = None
    # Higher is better. A nearest neighbour also has its distance.
    score: float | None = None
    distance: float | None = None


@dataclass
class Documents:
    """The methods that give `Steps` go to `run` or `run_async`, whatever the connection's kind.

    A row's text is `text_column`, or else its fields. Its metadata is the other columns, and the
    keys of the JSON object in `metadata_column`.
    """

    name: str
    connection: Any
    text_column: str | None = None
    metadata_column: str = "metadata"
    # The arguments of `create_store`. With None, the index must exist.
    creation: dict[str, Any] | None = None
    vectors: Attachment | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._connect()
        # The frameworks call from several threads, which must take turns on a single connection.
        target = self.database.connection
        is_pool = isinstance(target, ConnectionPool) or hasattr(target, "dispose")
        self._lock: AbstractContextManager[Any] = nullcontext() if is_pool else threading.RLock()

    def _connect(self) -> None:
        self._index: Any = None
        self._process = os.getpid()
        self.database: Database | AsyncDatabase
        if isinstance(self.connection, Database | AsyncDatabase):
            self.database = self.connection
        elif is_asynchronous(self.connection):
            self.database = AsyncDatabase(self.connection)
        else:
            self.database = connect(self.connection)
            weakref.finalize(self, _close, self.database, self._process)

    def _has_lost_own_connection(self) -> bool:
        """A store lives as long as its application: through restarts of the server, and forks."""
        return isinstance(self.connection, str | None) and (
            self._process != os.getpid() or getattr(self.database.connection, "closed", False)
        )

    def run(self, steps: Steps[_Result]) -> _Result:
        if isinstance(self.database, AsyncDatabase):
            raise InputError(
                "this store has an asynchronous connection, so it cannot make a blocking call",
                "Use the asynchronous method. A DSN or a blocking pool serves both kinds.",
            )
        with self._lock:
            if self._has_lost_own_connection():
                self._connect()
            return run(steps)

    async def run_async(self, steps: Steps[_Result]) -> _Result:
        if isinstance(self.database, AsyncDatabase):
            return await run_async(steps)
        return await asyncio.to_thread(self.run, steps)

    def add(self, documents: Sequence[Document]) -> Steps[list[str]]:
        """Insert or replace, all or nothing. Returns the ids."""
        index = yield from self._open()
        embeddings = [d.embedding for d in documents if d.embedding is not None]
        self.vectors = yield index.vectors()
        if embeddings and not self.vectors:
            # Only the first embeddings tell how wide a new table's column must be.
            yield self.database.create_store(self.name, len(embeddings[0]), **self.creation or {})
            self.vectors = yield index.vectors()
            if not self.vectors:
                raise InputError(
                    f'index "{self.name}" has no vector column for the embeddings',
                    "Add one to your table and name it with attach_vectors, or call embed().",
                )
        return [key_text(id) for id in (yield index.upsert([self._row(d) for d in documents]))]

    def get(
        self, ids: Iterable[str] | None, filter: Mapping[str, Any] | None = None
    ) -> Steps[list[Document]]:
        index = yield from self._open()
        rows = yield index.get(ids, filter=self._filter(filter))
        return [self._document(id, row) for id, row in rows.items()]

    def delete(
        self, ids: Iterable[str] | None, filter: Mapping[str, Any] | None = None
    ) -> Steps[None]:
        index = yield from self._open()
        yield index.delete(ids, filter=self._filter(filter))

    def search(self, query: str, k: int, **options: Any) -> Steps[list[Document]]:
        index = yield from self._open()
        return (yield from self._ranked(index.search, query, k=k, **options))

    def hybrid(self, query: str, embedding: Any, k: int, **options: Any) -> Steps[list[Document]]:
        index = yield from self._open()
        if (yield from self._awaits_embeddings()):
            return []
        return (yield from self._ranked(index.hybrid, query, embedding, k=k, **options))

    def nearest(
        self, embedding: Any, k: int, with_embeddings: bool = False, **options: Any
    ) -> Steps[list[Document]]:
        index = yield from self._open()
        if (yield from self._awaits_embeddings()):
            return []
        if with_embeddings and self.vectors:
            options["columns"] = [*index.columns, self.vectors.embedding]
        return (yield from self._ranked(index.nearest, embedding, k=k, **options))

    def embed_the_rest(self) -> Steps[None]:
        """Give the rows without an embedding one, if the index records a model."""
        index = yield from self._open()
        if self.vectors and self.vectors.model:
            yield index.embed(method=self.vectors.method, progress=False)

    def embed_query(self, query: str) -> Steps[list[float]]:
        """By the model that the index records."""
        index = yield from self._open()
        return list((yield index.embed_query(query)))

    def has_place_for(self, key: str) -> Steps[bool]:
        """Whether metadata of this name can be stored."""
        index = yield from self._open()
        return key in index.columns or self.metadata_column in index.columns

    def _open(self) -> Steps[Any]:
        if self._index is None:
            try:
                index = yield self.database.index(self.name)
            except DatabaseError as error:
                if self.creation is None or error.sqlstate not in _NO_SUCH_INDEX:
                    raise
                index = yield self.database.create_store(self.name, **self.creation)
            if self.text_column is None and len(index.fields) == 1:
                (self.text_column,) = index.fields
            self.vectors = yield index.vectors()
            yield from self._check_creation()
            self._index = index
        return self._index

    def _check_creation(self) -> Steps[None]:
        """An index that was there already must rank as the caller asked."""
        asked, actual = self.creation or {}, {}
        if asked.get("metric") and self.vectors:
            actual["metric"] = self.vectors.metric
        if asked.get("analyzer"):
            indexes = yield self.database.indexes()
            (actual["analyzer"],) = (info.analyzer for info in indexes if info.name == self.name)
        for setting, value in actual.items():
            if value != asked[setting]:
                raise InputError(
                    f'index "{self.name}" has the {setting} {value!r}, not {asked[setting]!r}',
                    f"Leave {setting} out, or give the store another name.",
                )

    def _awaits_embeddings(self) -> Steps[bool]:
        """Whether this is a new table that nothing was added to, and so has no vector column."""
        self.vectors = self.vectors or (yield self._index.vectors())
        return not self.vectors and not (yield self._index.stats()).documents

    def _ranked(
        self, method: Callable[..., Any], *subject: Any, **options: Any
    ) -> Steps[list[Document]]:
        known = inspect.signature(method).parameters
        if unknown := sorted(options.keys() - known):
            raise InputError(
                f"{method.__name__} has no option {unknown[0]!r}",
                f"Choose from: {', '.join(list(known)[len(subject) :])}.",
            )
        options["filter"] = self._filter(options.get("filter"))
        hits = yield method(*subject, **options)
        documents = [self._document(hit.id, hit.row) for hit in hits]
        for document, hit in zip(documents, hits, strict=True):
            document.score = hit.score
            if hasattr(hit, "distance"):
                document.distance = hit.distance
                document.score = self._relevance(hit.distance, nearest=hits[0].distance)
        return documents

    def _relevance(self, distance: float, nearest: float) -> float:
        """From 0 to 1, as the frameworks' thresholds expect. Opposed vectors have 0."""
        metric = self.vectors.metric if self.vectors else "cosine"
        if metric == "inner_product":
            # Only vectors longer than 1 have products above 1.
            return max(0.0, -distance / max(1.0, -nearest))
        if metric in ("cosine", "jaccard"):
            return max(0.0, 1 - distance)
        return 1 / (1 + distance)

    def _is_metadata_column(self, name: str) -> bool:
        """Whether metadata of this name has a column of its own."""
        texts = [self.text_column] if self.text_column else self._index.fields
        return name in self._index.columns and name not in (
            *texts,
            self._index.key,  # The columns of a composite key are metadata too.
            self.metadata_column,
        )

    def _document(self, id: object, row: dict[str, Any]) -> Document:
        texts = [self.text_column] if self.text_column else self._index.fields
        text = "\n".join(filter(None, (text_of(row[name]) for name in texts)))
        metadata = row.get(self.metadata_column) or {}
        if not isinstance(metadata, dict):
            metadata = {self.metadata_column: metadata}
        metadata |= {name: value for name, value in row.items() if self._is_metadata_column(name)}
        embedding = row.get(self.vectors.embedding) if self.vectors else None
        # It is text, unless the application has registered pgvector's types.
        embedding = json.loads(embedding) if isinstance(embedding, str) else embedding
        return Document(key_text(id), text, metadata, embedding)

    def _row(self, document: Document) -> dict[str, Any]:
        if self.text_column is None:
            raise InputError(
                f'index "{self.name}" has several fields, so it is unclear where a text goes',
                f"Pass text_column, as one of: {', '.join(self._index.fields)}.",
            )
        rest = dict(document.metadata)
        row = {name: rest.pop(name) for name in document.metadata if self._is_metadata_column(name)}
        if self.metadata_column in self._index.columns:
            row[self.metadata_column] = rest
        elif rest:
            raise InputError(
                f'the table of index "{self.name}" has no column for the metadata {min(rest)!r}',
                f'Add that column, or a jsonb column "{self.metadata_column}" for all the rest.',
            )
        row[self.text_column] = document.text
        key = self._index.key_columns
        if document.id is not None:
            row |= zip(key, json.loads(document.id) if len(key) > 1 else [document.id], strict=True)
        # Without one, a replaced text must not keep the embedding of the old.
        if self.vectors:
            row[self.vectors.embedding] = document.embedding
        return row

    def _filter(self, filter: Mapping[str, Any] | None) -> dict[str, Any] | None:
        """A filter on metadata as a filter on the table's columns."""
        if filter is None:
            return None
        conditions: list[dict[str, Any]] = []
        for name, test in filter.items():
            if name == "not" and isinstance(test, Mapping):
                conditions.append({name: self._filter(test)})
            elif name in ("and", "or") and isinstance(test, list):
                conditions.append({name: [self._filter(part) for part in test]})
            elif self.metadata_column not in self._index.columns or any(
                map(self._is_metadata_column, (name, name.partition(".")[0]))
            ):
                conditions.append({name: test})
            else:
                path = f"{self.metadata_column}.{name}"
                if not (isinstance(test, Mapping) and test):
                    test = {"in" if isinstance(test, list | tuple | set) else "=": test}
                conditions += ({path: _comparison(*pair)} for pair in test.items())
        return conditions[0] if len(conditions) == 1 else {"and": conditions}


def _comparison(operator: str, value: Any) -> dict[str, Any]:
    """A key may hold a list in one document and a single value in the next."""
    if operator in ("=", "!=") and isinstance(value, list | tuple):
        return {"in" if operator == "=" else "not in": [value, *value]}
    return {"in" if operator == "overlaps" else operator: value}


def narrowed(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later options replace earlier ones, but every restriction holds: one may be a tenant's."""
    options = {name: value for layer in layers for name, value in layer.items()}
    filters = [layer["filter"] for layer in layers if layer.get("filter")]
    options["filter"] = {"and": filters} if filters else None
    keys = [
        set(map(key_text, as_list("among", layer["among"])))
        for layer in layers
        if layer.get("among") is not None
    ]
    options["among"] = sorted(set.intersection(*keys)) if keys else None
    return options


def _close(database: Database, process: int) -> None:
    """A forked process must leave its parent's session open."""
    if process == os.getpid():
        database.close()
