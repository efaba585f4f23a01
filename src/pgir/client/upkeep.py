"""The methods that set an index up and look after it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeAlias

from pgir.client.arguments import named_arguments
from pgir.client.results import Attachment, Problem, Stats
from pgir.client.rows import RowCalls
from pgir.client.steps import Steps, operation

Synonyms: TypeAlias = Mapping[str, str | Sequence[str]] | Sequence[Sequence[str]]

_AS_TEXT = ("source", "index")
FIND_ATTACHMENT = "SELECT {} FROM pgir.vectors WHERE name = $1".format(
    ", ".join(f.name + ("::text" if f.name in _AS_TEXT else "") for f in fields(Attachment))
)


class UpkeepCalls(RowCalls):
    @operation
    def set_synonyms(self, synonyms: Synonyms | None) -> Steps[None]:
        """Replace the synonyms that queries get. It needs no rebuild; None removes them."""
        yield from self._configure("set_synonyms", synonyms=synonyms or [])

    @operation
    def synonyms(self) -> Steps[Synonyms]:
        """For the index's owner: the synonyms, as they were given."""
        given: Synonyms = json.loads((yield from self._configure("synonyms")))
        return given

    @operation
    def attach_vectors(
        self,
        embedding: str,
        metric: str | None = None,
        method: str | None = None,
        *,
        m: int | None = None,
        ef_construction: int | None = None,
        lists: int | None = None,
    ) -> Steps[str | None]:
        """Name the table's vector column. Returns the vector index, built or reused."""
        options = {"m": m, "ef_construction": ef_construction, "lists": lists}
        built: str | None = yield from self._configure(
            "attach_vectors", embedding=embedding, metric=metric, method=method, **options
        )
        return built

    @operation
    def detach_vectors(self) -> Steps[None]:
        """Forget the vector column, and drop its vector index if pgir built it."""
        yield from self._configure("detach_vectors")

    @operation
    def set_embedding_model(
        self,
        model: str | None,
        query_prefix: str = "",
        passage_prefix: str = "",
        *,
        clear_on_change: bool = True,
    ) -> Steps[None]:
        """Record which model fills the vector column. None forgets it."""
        yield self._link.fetch(
            "SELECT pgir.set_embedding_model($1, $2, $3, $4, $5)",
            [self.name, model, query_prefix, passage_prefix, clear_on_change],
        )

    @operation
    def vectors(self) -> Steps[Attachment | None]:
        """The vector column and its model, if there is one."""
        rows = yield self._link.fetch(FIND_ATTACHMENT, [self.name])
        return Attachment(*rows[0]) if rows else None

    @operation
    def stats(self) -> Steps[Stats]:
        query = f"SELECT documents, tokens, avg_length FROM {self._schema}.stats"
        (row,) = yield self._link.fetch(query)
        return Stats(*row)

    @operation
    def maintain(self) -> Steps[None]:
        """Fold pending changes in and merge segments."""
        yield self._select("*", "maintain")

    @operation
    def rebuild(self) -> Steps[None]:
        """Index the table afresh."""
        self._is_stale = True
        yield self._select("*", "rebuild")

    @operation
    def verify(self) -> Steps[list[Problem]]:
        """Compare the index with its table. The list is empty when they agree."""
        rows = yield self._select("problem, id, term, detail", "verify")
        return [Problem(*row) for row in rows]

    def _configure(self, function: str, /, **options: Any) -> Steps[Any]:
        arguments, values = named_arguments(name=self.name, **options)
        self._is_stale = True
        rows = yield self._link.fetch(f"SELECT pgir.{function}({arguments})::text", values)
        return rows[0][0]
