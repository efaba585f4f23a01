"""Choosing how to search from text such as "bm25+rm3(terms=20)", which SQL parses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from psycopg import errors

from pgir.client.arguments import Arguments, checked_query
from pgir.client.connections import fetch_all, quote_name
from pgir.client.handle import IndexHandle
from pgir.client.reranking import DEFAULT_K, reranked
from pgir.client.results import Hit, Neighbour, Ranked
from pgir.client.steps import run
from pgir.encoders.pretrained import DEFAULT_CROSS_ENCODER
from pgir.errors import DatabaseError, InputError

# What each method takes besides the arguments in the system's own text.
_TAKES = {
    "search": {"mode", "filter", "among", "skip", "boost", "collapse"},
    "feedback": {"mode", "filter", "among", "skip", "relevant", "non_relevant"},
    "nearest": {"filter", "among", "skip", "collapse"},
    "hybrid": {"mode", "filter", "among", "skip", "collapse"},
    "sql": set(),
}


@dataclass(frozen=True)
class System:
    """A method of the index with its arguments, and those of a reranker that follows it.

    The method "sql" calls the user's own function, and its options are `function` and `arguments`.
    """

    index: IndexHandle
    name: str
    method: str
    options: dict[str, Any]
    rerank: dict[str, Any] | None

    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        columns: Sequence[str] | None = None,
        **given: Any,
    ) -> Sequence[Ranked]:
        given = {name: value for name, value in given.items() if value is not None}
        if self.method == "search" and "relevant" in given:
            return replace(self, method="feedback").search(query, k, columns=columns, **given)
        if unfit := sorted(given.keys() - _TAKES[self.method]):
            raise InputError(f"{unfit[0]} does not go with the model {self.name!r}")
        if self.rerank is None:
            return self._rank(query, k, columns, given)
        skip = given.pop("skip", None)

        def first_stage(k: int, columns: Sequence[str]) -> list[Hit]:
            return [
                Hit(hit.rank, hit.id, hit.score, hit.row) if isinstance(hit, Neighbour) else hit
                for hit in self._rank(query, k, columns, given)
            ]

        model, depth = self.rerank["model"], self.rerank.get("depth")
        return run(reranked(self.index, query, first_stage, model, depth, k, skip, columns))

    def _rank(
        self, query: str, k: int | None, columns: Sequence[str] | None, given: dict[str, Any]
    ) -> Sequence[Ranked]:
        if self.method != "sql":
            method = getattr(self.index, self.method)
            hits: Sequence[Ranked] = method(query, k=k, columns=columns, **self.options, **given)
            return hits
        arguments = Arguments()
        text = arguments.add(checked_query(query))
        most = arguments.add(DEFAULT_K if k is None else k)
        more = "".join(
            f", {quote_name(name)} => {arguments.add(value)}"
            for name, value in self.options["arguments"].items()
        )
        # The function's ids may be of any type, and need the key's only to find their rows.
        id = "id" if columns is not None and not columns else f"id::{self.index._table.key_type}"
        call = (
            f"(SELECT row_number() OVER (ORDER BY score DESC, ordinality) AS rank, {id} AS id,"
            f" score::float8 FROM {self.options['function']}({text}::text, {most}::bigint{more})"
            f" WITH ORDINALITY WHERE score IS NOT NULL ORDER BY rank LIMIT {most}::bigint)"
        )
        return run(self.index._hits(Hit, call, arguments.values, columns))


def read_system(index: IndexHandle, name: str) -> System:
    query = "SELECT method, arguments, rerank FROM pgir.parse_system($1)"
    try:
        ((method, options, rerank),) = fetch_all(index.connection, query, [name])
    except DatabaseError as error:
        if error.sqlstate == errors.SyntaxError.sqlstate:
            raise InputError(error.message, error.hint) from None
        raise
    if rerank is not None:
        rerank.setdefault("model", DEFAULT_CROSS_ENCODER)
    return System(index, name, method, options, rerank)
