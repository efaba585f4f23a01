"""`Article.objects.search(...)`: a QuerySet joined to an index's ranking."""

from __future__ import annotations

from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.db import models

from pgir.client.arguments import checked_query
from pgir.client.results import Page
from pgir.errors import InputError
from pgir.integrations.django.joins import HitColumn, Search, SearchJoin, search_join
from pgir.integrations.django.names import column_of, sort_in_columns
from pgir.integrations.django.pages import page_of

_Model = TypeVar("_Model", bound=models.Model)


class SearchQuerySet(models.QuerySet[_Model]):
    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        boost: str | None = None,
        collapse: str | None = None,
        sort: str | None = None,
        index: str | None = None,
        score: str = "score",
    ) -> SearchQuerySet[_Model]:
        """The matches, best first, each with its score in the attribute that `score` names.

        Filters, before this call or after it, act before the cut at k. A slice is a cut too.
        """
        if self.query.is_sliced or self.query.combinator:
            raise InputError("cannot search a QuerySet that is already sliced or combined")
        taken = self.query.annotations.get(score)
        if hasattr(self.model, score) or not isinstance(taken, HitColumn | None):
            raise InputError(
                f"{self.model.__name__} already has something called {score!r}",
                'Give the annotation another name, as in score="relevance".',
            )
        options = {"query": checked_query(query), "model": model, "mode": mode}
        for name, field in (("boost", boost), ("collapse", collapse)):
            options[name] = field and column_of(self.model, field)
        options["sort"] = sort and sort_in_columns(self.model, sort)
        found = self.all()
        if earlier := search_join(self.query):
            # An earlier search only says which rows this one may find.
            found.query.alias_map[earlier.table_alias] = earlier.of_every_match()  # type: ignore[assignment]
            if earlier.search.k is not None or earlier.search.options["collapse"]:
                found = found.filter(pk__in=self.values("pk"))
        table = found.query.get_initial_alias()
        alias = found.query.join(SearchJoin(Search(index, k, options), table))  # type: ignore[arg-type]
        # As annotate and order_by do, without two more copies of the QuerySet.
        found.query.add_annotation(HitColumn(alias, "score"), score)
        found.query.clear_ordering(force=True, clear_default=False)
        found.query.standard_ordering = True
        found.query.add_ordering(HitColumn(alias, "rank"))
        return found

    def page(
        self, query: str | None, k: int | None = None, *, index: str | None = None, **options: Any
    ) -> Page:
        """The index's `page` over these rows, with the names of fields. Each hit has `object`."""
        return page_of(self, query, k, index, options)

    async def apage(self, query: str | None, k: int | None = None, **options: Any) -> Page:
        return await sync_to_async(self.page)(query, k, **options)

    # Django would merge the two sides' joins, so that one side's search would cut the other's rows.
    def __or__(self, other: Any) -> Any:
        return models.QuerySet.__or__(_by_key(self), _by_key(other))

    def __and__(self, other: Any) -> Any:
        return super().__and__(_by_key(other))

    def __xor__(self, other: Any) -> Any:
        return models.QuerySet.__xor__(_by_key(self), _by_key(other))


def _by_key(rows: models.QuerySet[Any]) -> models.QuerySet[Any]:
    if not search_join(rows.query):
        return rows
    return SearchQuerySet(rows.model, using=rows.db).filter(pk__in=rows.values("pk"))


class SearchManager(models.Manager.from_queryset(SearchQuerySet)):  # type: ignore[misc]
    """A manager with `search` and `page`."""
