"""An index's rows as the documents that judgments and runs name, by ids spelled as text."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from psycopg.postgres import types

from pgir.client.connections import cursor_on, fetch_all, quote_name
from pgir.client.handle import IndexHandle
from pgir.loading.ownership import recipe_of
from pgir.loading.recipe import PARENT

_TEXT_LENGTH = 300
# Python and PostgreSQL read this pattern alike.
_PADDED = r"(^|[^0-9.])0+([0-9]+)$"
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def plain_id(id: str) -> str:
    """0756 and 756.0 are 756, CACM-0756 is CACM-756, and a UUID has no capitals."""
    if _UUID.fullmatch(id):
        return id.lower()
    return re.sub(_PADDED, r"\1\2", re.sub(r"^([0-9]+)\.0+$", r"\1", id))


class Collection:
    """A document is a row or, if `column` is not the key, all the rows that share its value."""

    def __init__(self, index: IndexHandle, column: str | None = None) -> None:
        self.index = index
        self.column = column or index.key
        self.has_passages = self.column != index.key
        self._parents: dict[str, str | None] = {}
        self._table = index._table.sql_name
        # What gives a row's key, and its document's id, in SQL.
        self._key = index._table.key_of_row()
        self._id = quote_name(self.column) if self.has_passages else self._key
        with cursor_on(index.connection) as cursor:
            self._passage_words = recipe_of(cursor, self._table, index.key).passages
            cursor.execute(f"SELECT {self._key}, {self._id} FROM {self._table} LIMIT 0")
            codes = [each.type_code for each in cursor.description or []]
        self._types = dict(zip([self._key, self._id], codes, strict=True))

    @classmethod
    def as_judged(cls, index: IndexHandle, judged: list[str], column: str | None) -> "Collection":
        """Passages that a load cut stand for their documents, unless they are themselves judged."""
        collection = cls(index, column)
        if column is None and collection._passage_words and not collection.spellings(judged):
            return cls(index, PARENT)
        return collection

    @cached_property
    def size(self) -> int:
        if not self.has_passages:
            return int(self.index.stats().documents)
        query = f"SELECT count(DISTINCT {self._id}) FROM {self._table}"
        return int(fetch_all(self.index.connection, query)[0][0])

    def spellings(self, ids: Iterable[str]) -> dict[str, str]:
        """Those of the ids that name a document, each with the table's own spelling of it."""
        ids = set(ids)
        found = {id for (id,) in self._rows(self._id, ids)}
        plain = {id: plain_id(id) for id in ids - found}
        numbered = [id for id in plain.values() if id[-1:].isdigit()]
        alike = {id for (id,) in self._rows(self._id, set(plain.values()) - ids)} | found
        if numbered and self._kind(self._id) == "text":
            column = f'{self._id}::text COLLATE "C"'
            query = (
                f"SELECT {column} FROM {self._table} WHERE {column} LIKE '%0_%'"
                f" AND regexp_replace({column}, $2, $3) IN (SELECT unnest($1::text[]))"
            )
            padded = fetch_all(self.index.connection, query, [numbered, _PADDED, r"\1\2"])
            alike |= {id for (id,) in padded}
        candidates: dict[str, list[str]] = {}
        for id in alike:
            candidates.setdefault(plain_id(id), []).append(id)
        respelled = {id: candidates.get(form, []) for id, form in plain.items()}
        return {id: id for id in found} | {id: c[0] for id, c in respelled.items() if len(c) == 1}

    def keys_among(self, ids: Iterable[str]) -> set[str]:
        """Those of the ids that are the key of a row."""
        return {key for (key,) in self._rows(self._key, ids)}

    def texts(self, ids: Iterable[str]) -> dict[str, str]:
        """The start of each document's text."""
        text = f"left(concat_ws(' ', {', '.join(self._fields)}), {_TEXT_LENGTH})"
        return dict(reversed(self._rows(self._id, ids, text)))

    def own_documents(self, queries: Mapping[str, str]) -> set[str]:
        """The queries that are documents: with the same id, and a field or all of them as text."""
        own = set()
        for id, *fields in self._rows(self._id, queries, *self._fields):
            query = queries[id].lower().split()
            texts = [(field or "").lower().split() for field in fields]
            texts.append([word for words in texts for word in words])
            starts = [query, query[: self._passage_words]]
            if query and any(words in starts for words in texts):
                own.add(id)
        return own

    def best_passages(self, scores: Mapping[str, float]) -> dict[str, float]:
        """A ranking of rows as one of documents, each with the score of its best passage."""
        if not self.has_passages:
            return dict(scores)
        if not self._parents and len(self.index._table.key_columns) > 1:
            # No index finds a composite key by its text, so the table is read just once.
            query = f"SELECT {self._key}::text, {self._id}::text FROM {self._table}"
            self._parents.update(fetch_all(self.index.connection, query))
        if new := [key for key in scores if key not in self._parents]:
            self._parents |= {key: key for key in new}
            self._parents.update(self._rows(self._key, new, f"{self._id}::text"))
        documents: dict[str, float] = {}
        for key, score in scores.items():
            if (parent := self._parents[key]) is not None:
                documents.setdefault(parent, score)
        return documents

    @property
    def _fields(self) -> list[str]:
        return [f"{quote_name(field)}::text" for field in self.index.fields]

    def _kind(self, column: str) -> str:
        if self._types[column] in (types[name].oid for name in ("int2", "int4", "int8")):
            return "bigint"
        return "uuid" if self._types[column] == types["uuid"].oid else "text"

    def _rows(self, column: str, ids: Iterable[str], *selected: str) -> list[Any]:
        """Comparing in the column's own type uses its index, but fails on an id of another form."""
        kind = self._kind(column)
        if kind == "uuid":
            ids = [id for id in ids if _UUID.fullmatch(id) and id == id.lower()]
        elif kind == "bigint":
            numbers = [id for id in ids if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", id)]
            ids = [id for id in numbers if -(2**63) <= int(id) < 2**63]
        if not (ids := list(ids)):
            return []
        compared = f"{column}::text" if kind == "text" else column
        query = (
            f"SELECT {', '.join([f'{column}::text', *selected])} FROM {self._table}"
            f" WHERE {compared} IN (SELECT unnest($1::{kind}[]))"
            f" ORDER BY ({self._key}, 0)"
        )
        return fetch_all(self.index.connection, query, [ids])
