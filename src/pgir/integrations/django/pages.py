"""`Article.objects.page(...)`: the index's `page`, with a model's names and objects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import connections

from pgir.client.arguments import as_list
from pgir.client.results import Page, PageHit
from pgir.errors import InputError
from pgir.integrations.django.joins import as_filter, search_join
from pgir.integrations.django.names import column_of, field_of, sort_in_columns
from pgir.integrations.django.schema import index_of


@dataclass(slots=True)
class ModelHit(PageHit):
    """A hit with the model's instance, in place of a row."""

    object: Any = None


def page_of(
    rows: Any, query: str | None, k: int | None, name: str | None, options: dict[str, Any]
) -> Page:
    if rows.query.is_sliced or rows.query.combinator or rows._fields is not None:
        raise InputError("cannot make a page from a QuerySet that is sliced, combined or of values")
    model, connection = rows.model, connections[rows.db]
    found = index_of(connection, model, name)
    options = {key: _in_columns(model, key, value) for key, value in options.items()}
    result = found.index.using(connection).page(
        query, k, columns=[], **_restriction(rows, found.owner), **options
    )
    keys = [_primary_key(model, hit.id) for hit in result.hits]
    objects = {each.pk: each for each in rows.filter(pk__in=keys)}
    hits: list[PageHit] = []
    for hit, key in zip(result.hits, keys, strict=True):
        if key in objects:  # or it was deleted between the two statements
            snippets = _by_field(model, hit.snippets)
            hits.append(ModelHit(hit.rank, key, hit.score, {}, hit.snippet, snippets, objects[key]))
    facets, ranges = _by_field(model, result.facets), _by_field(model, result.ranges)
    return replace(result, hits=hits, facets=facets, ranges=ranges)


def _primary_key(model: Any, id: Any) -> Any:
    """A composite key arrives as JSON, where a date or a UUID is text."""
    if isinstance(id, tuple):
        return tuple(f.to_python(part) for f, part in zip(model._meta.pk_fields, id, strict=True))
    return model._meta.pk.to_python(id)


def _restriction(rows: Any, owner: Any) -> dict[str, Any]:
    """The QuerySet's conditions say which rows exist for the search."""
    if owner is rows.model._meta.concrete_model and not search_join(rows.query):
        if not rows.query.where:
            return {}
        if simple := as_filter(rows.query.where, rows.query.base_table):
            return {"filter": simple}
    return {"among": list(rows.order_by().values_list("pk", flat=True))}


def _in_columns(model: Any, argument: str, value: Any) -> Any:
    if value is None:
        return None
    if argument in ("boost", "collapse"):
        return column_of(model, value)
    if argument in ("facets", "highlight"):
        return [column_of(model, name) for name in as_list(argument, value)]
    if argument in ("ranges", "selected"):
        return _by_column(model, value)
    return sort_in_columns(model, value) if argument == "sort" else value


def _by_column(model: Any, tests: Mapping[str, Any]) -> dict[str, Any]:
    renamed: dict[str, Any] = {}
    for name, test in tests.items():
        if name in ("and", "or") and isinstance(test, Sequence):
            renamed[name] = [_by_column(model, part) for part in test]
        elif name == "not" and isinstance(test, Mapping):
            renamed[name] = _by_column(model, test)
        else:
            renamed[column_of(model, name)] = test
    return renamed


def _by_field(model: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    return {field_of(model, column): value for column, value in values.items()}
