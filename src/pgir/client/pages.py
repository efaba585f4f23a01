"""A page of results: the SQL function's JSON, with each hit's row in the table's own types."""

import re
from collections.abc import Iterable, Mapping, Sequence
from html import unescape
from typing import Any

from pgir.client.arguments import Arguments, Filter, as_list
from pgir.client.results import Key, Page, PageHit, Range, read_key
from pgir.client.rows import RowCalls
from pgir.client.steps import Steps, operation
from pgir.errors import InputError

_MARKED = re.compile("<mark>(.*?)</mark>", re.DOTALL)


class PageCalls(RowCalls):
    @operation
    def page(
        self,
        query: str | None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        boost: str | None = None,
        collapse: str | None = None,
        sort: str | None = None,
        facets: Sequence[str] = (),
        facet_k: int | None = None,
        ranges: Mapping[str, Sequence[Any]] | None = None,
        selected: Filter | None = None,
        highlight: Sequence[str] | None = None,
        words: int | None = None,
        field: str | None = None,
        html: bool | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[Page]:
        """Hits with their rows and snippets, the total, facets and ranges, from one statement.

        Without a query, every row matches. `field` is short for `highlight=[field]`.
        """
        if field is not None and highlight is not None:
            raise InputError("pass either field or highlight, not both")
        facets = as_list("facets", facets)
        options: dict[str, Any] = {"model": model, "mode": mode, "filter": filter, "among": among}
        options |= {"k": k, "skip": skip, "boost": boost, "collapse": collapse, "sort": sort}
        options |= {"facets": facets, "facet_k": facet_k, "ranges": ranges, "selected": selected}
        options |= {"highlight": highlight if field is None else [field], "words": words}
        arguments = Arguments()
        call = self._call(arguments, "page", query=query, columns=[], **options)

        def statement(more: str, join: str) -> str:
            # A row for each hit, or one of NULLs. The first also has the rest of the page.
            return (
                "SELECT CASE WHEN coalesce(hit.ordinality, 1) = 1 THEN page - 'hits' END,"
                f" hit.rank, hit.id, hit.score, hit.snippets{more} FROM {call} AS page LEFT JOIN"
                " ROWS FROM (jsonb_to_recordset(page -> 'hits')"
                f" AS (rank bigint, id {self._table.key_type}, score float8, snippets jsonb))"
                f" WITH ORDINALITY AS hit ON true{join} ORDER BY hit.ordinality"
            )

        names, rows = yield from self._fetch_with_rows(statement, arguments.values, columns)
        hits = []
        for _, rank, id, score, marked, *values in rows if rows[0][1] is not None else []:
            marked = {name: marked[name] for name in self.fields if name in marked} | marked
            snippets = {name: _plain(s) if html is False else s for name, s in marked.items()}
            best = max(marked, key=lambda name: _merit(marked[name] or ""), default="")
            row = dict(zip(names, values, strict=True))
            hits.append(PageHit(rank, read_key(id), score, row, snippets.get(best), snippets))
        page = rows[0][0]
        return Page(
            hits,
            page["total"],
            {name: {f["value"]: f["count"] for f in page["facets"][name]} for name in facets},
            {name: Range(**page["ranges"][name]) for name in ranges or ()},
            page["corrected"],
            page["dropped"],
        )


def _merit(snippet: str) -> tuple[int, int]:
    """The best snippet marks the most distinct words. If none marks any, it is the longest."""
    marked = set(_MARKED.findall(snippet.casefold()))
    return len(marked), 0 if marked else len(snippet)


def _plain(snippet: str | None) -> str | None:
    return snippet and unescape(_MARKED.sub(r"[\1]", snippet))
