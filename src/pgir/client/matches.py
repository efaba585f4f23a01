"""The methods about all of a query's matches, and about words."""

from collections.abc import Iterable, Sequence
from typing import Any

from pgir.client.arguments import Filter, as_list
from pgir.client.results import Key, Suggestion, TermScore, TopTerm, read_key
from pgir.client.rows import RowCalls
from pgir.client.steps import Steps, operation


class MatchCalls(RowCalls):
    @operation
    def scores(
        self,
        query: str,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[dict[Key, float]]:
        """The score of every match, by id."""
        options = {"model": model, "mode": mode, "filter": filter, "among": among}
        rows = yield self._select("id, score", "scores", query=query, **options)
        return {read_key(key): score for key, score in rows}

    @operation
    def matches(
        self,
        query: str,
        *,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[list[Key]]:
        """The id of every match, unranked."""
        rows = yield self._select(
            "*", "matches", query=query, mode=mode, filter=filter, among=among
        )
        return [read_key(key) for (key,) in rows]

    @operation
    def count(
        self,
        query: str | None = None,
        *,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[int]:
        """The exact number of matches; without a query, of the rows that the filter keeps."""
        rows = yield self._select("*", "count", query=query, mode=mode, filter=filter, among=among)
        return int(rows[0][0])

    @operation
    def facets(
        self,
        query: str | None,
        columns: Sequence[str],
        k: int | None = None,
        *,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[dict[str, dict[str | None, int]]]:
        """For each column, its k commonest values among the matches, as text, with their counts."""
        columns = as_list("columns", columns)
        options = {"k": k, "mode": mode, "filter": filter, "among": among}
        rows = yield self._select(
            "facet, value, count", "facets", query=query, columns=columns, **options
        )
        facets: dict[str, dict[str | None, int]] = {column: {} for column in columns}
        for column, value, count in rows:
            facets.setdefault(column, {})[value] = count
        return facets

    @operation
    def explain(
        self,
        query: str,
        id: Key,
        *,
        model: str | None = None,
        mode: str | None = None,
        boost: str | None = None,
    ) -> Steps[list[TermScore]]:
        """A document's score, word by word."""
        columns = "word, term, tf, df, length, idf, score"
        rows = yield self._select(
            columns, "explain", query=query, id=id, model=model, mode=mode, boost=boost
        )
        return [TermScore(*row) for row in rows]

    @operation
    def expand(
        self,
        query: str,
        relevant: Iterable[Key] | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        method: str | None = None,
        documents: int | None = None,
        terms: int | None = None,
        query_weight: float | None = None,
        non_relevant: Iterable[Key] | None = None,
        non_relevant_weight: float | None = None,
        scores: Sequence[float] | None = None,
    ) -> Steps[dict[str, float]]:
        """The terms that `feedback` searches with, and their weights."""
        options: dict[str, Any] = {"model": model, "filter": filter, "among": among}
        options |= {"method": method, "documents": documents, "terms": terms}
        options |= {"relevant": relevant, "scores": scores, "query_weight": query_weight}
        options |= {"non_relevant": non_relevant, "non_relevant_weight": non_relevant_weight}
        rows = yield self._select("term, weight", "expand", query=query, **options)
        return dict(rows)

    @operation
    def snippet(
        self,
        query: str,
        id: Key,
        *,
        mode: str | None = None,
        words: int | None = None,
        field: str | None = None,
        html: bool | None = None,
        start_mark: str | None = None,
        stop_mark: str | None = None,
    ) -> Steps[str | None]:
        """A document's best passage, with the matches marked; None if there is no such document."""
        marks = {"html": html, "start_mark": start_mark, "stop_mark": stop_mark}
        rows = yield self._select(
            "*", "snippet", query=query, id=id, mode=mode, words=words, field=field, **marks
        )
        passage: str | None = rows[0][0]
        return passage

    @operation
    def suggest(
        self,
        query: str,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[list[Suggestion]]:
        """Likelier spellings of a query, best first; none if it looks right."""
        rows = yield self._select(
            "suggestion, distance, df", "suggest", query=query, k=k, filter=filter, among=among
        )
        return [Suggestion(*row) for row in rows]

    @operation
    def complete(
        self,
        prefix: str,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[dict[str, int]]:
        """Ways to finish the last word, best first, and how many documents each finds."""
        options = {"k": k, "filter": filter, "among": among}
        return dict((yield self._select("suggestion, df", "complete", prefix=prefix, **options)))

    @operation
    def top_terms(
        self,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> Steps[list[TopTerm]]:
        """The terms that set some rows apart from the rest."""
        columns = "term, word, documents, df, score"
        rows = yield self._select(columns, "top_terms", k=k, filter=filter, among=among)
        return [TopTerm(*row) for row in rows]
