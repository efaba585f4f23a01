"""The join to an index's `search`, whose arguments are settled only when the query is compiled.

By then the query has all its filters, which go inside the call, and its slice, which becomes k.
"""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import BigIntegerField, Expression, FloatField
from django.db.models.expressions import Col
from django.db.models.sql import Query
from django.db.models.sql.constants import INNER
from django.db.models.sql.where import WhereNode

from pgir.client.arguments import filter_json
from pgir.client.connections import quote_name
from pgir.integrations.django.schema import index_of

_ALL_MATCHES = 2**31 - 1
_FIELDS: dict[str, Any] = {"score": FloatField(), "rank": BigIntegerField()}
# A filter has a limit on its size, and `among` has none.
_LONGEST_LIST = 1000
_OPERATORS = {"exact": "=", "in": "in", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
# Fields whose values mean the same in a pgir filter as in Django's SQL.
_PLAIN_FIELDS = {
    *("AutoField", "BigAutoField", "SmallAutoField", "BooleanField", "UUIDField", "DateField"),
    *("IntegerField", "BigIntegerField", "SmallIntegerField", "PositiveIntegerField"),
    *("PositiveBigIntegerField", "PositiveSmallIntegerField", "DecimalField", "DateTimeField"),
    *("CharField", "SlugField", "TextField", "ForeignKey", "OneToOneField"),
}


@dataclass(frozen=True)
class Search:
    index: str | None
    k: int | None
    options: Mapping[str, str | None]


class HitColumn(Expression):
    """The score or the rank of a row."""

    contains_column_references = True

    def __init__(self, alias: str, column: str) -> None:
        super().__init__(_FIELDS[column])
        self.alias, self.column = alias, column

    @property
    def identity(self) -> tuple[object, ...]:
        """Django's own way to find this inspects the constructor, which is slow."""
        return HitColumn, self.alias, self.column

    def resolve_expression(self, *arguments: Any, **options: Any) -> HitColumn:
        return self

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        # Django relabels a subquery's tables, but not the expressions of its ordering.
        join = search_join(compiler.query)
        alias = join.table_alias if join and self.column == "rank" else self.alias
        return f"{_name(compiler, alias)}.{self.column}", ()

    def relabeled_clone(self, change_map: Any) -> HitColumn:
        return HitColumn(change_map.get(self.alias, self.alias), self.column)


class SearchJoin:
    """An entry of Django's `Query.alias_map`, with the attributes that it asks of one."""

    table_name = "pgir_hits"
    join_type, nullable = INNER, False
    join_field = filtered_relation = None

    def __init__(self, search: Search, parent_alias: str, is_restricted: bool = True) -> None:
        self.search, self.parent_alias, self.is_restricted = search, parent_alias, is_restricted
        self.table_alias = self.table_name

    def relabeled_clone(self, change_map: Mapping[str, str]) -> SearchJoin:
        clone = copy(self)
        clone.parent_alias = change_map.get(self.parent_alias, self.parent_alias)
        clone.table_alias = change_map.get(self.table_alias, self.table_alias)
        return clone

    def demote(self) -> SearchJoin:
        return self

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        query = compiler.query
        index, key = index_of(connection, query.model._meta.db_table, self.search.index)
        given = {name: value for name, value in self.search.options.items() if value is not None}
        given.setdefault("query", "")
        arguments = [
            "model => pgir.model(%s)" if option == "model" else f"{option} => %s"
            for option in given
        ]
        values: list[Any] = [*given.values()]
        k = self._cut(query)
        arguments.append("k => %s")
        values.append(_ALL_MATCHES if k is None else k)
        # With no cut, the query's own WHERE is enough.
        if self.is_restricted and query.where and (k is not None or "collapse" in given):
            restriction, more = self._restriction(query, connection, index, key)
            arguments.append(restriction)
            values += more
        call = f"{_quoted(index)}.search({', '.join(arguments)})"
        hits = _name(compiler, self.table_alias)
        own = ", ".join(f"{_name(compiler, self.parent_alias)}.{_quoted(name)}" for name in key)
        on = f"{own} = {hits}.id"
        if len(key) > 1:
            on = f"({own}) = (SELECT * FROM {_quoted(index)}.split_key({hits}.id))"
        return f"INNER JOIN {call} {hits} ON ({on})", values

    def _cut(self, query: Query) -> int | None:
        """A slice needs only the top of the ranking, provided that it is taken in that order."""
        in_rank_order = query.standard_ordering and [
            getattr(term, "column", None) for term in query.order_by
        ] in ([], ["rank"])
        reads_other_rows = (
            query.distinct
            or query.group_by is not None
            or any(value.contains_over_clause for value in query.annotations.values())
        )
        if query.high_mark is None or not in_rank_order or reads_other_rows:
            return self.search.k
        return query.high_mark if self.search.k is None else min(query.high_mark, self.search.k)

    def _restriction(
        self, query: Query, connection: Any, index: str, key: list[str]
    ) -> tuple[str, list[Any]]:
        """The query's conditions, as a filter if they are simple, which attributes make fast."""
        simple = _as_filter(query.where, self.parent_alias)
        if simple is not None:
            return "filter => %s::jsonb", [filter_json(simple)]
        keys = query.chain(Query)
        keys.clear_limits()
        keys.clear_ordering(force=True)
        keys.distinct, keys.distinct_fields, keys.select_for_update = False, (), False
        keys.explain_info = None
        if isinstance(keys.group_by, tuple) and not any(map(_is_key, keys.group_by)):
            # After values(), a condition on an aggregate is about groups of the hits.
            keys.where, keys.group_by = keys.where.split_having_qualify()[0] or WhereNode(), None
        fields = {f.column: f.attname for f in query.model._meta.concrete_fields}  # type: ignore[union-attr]
        keys.set_values([fields[column] for column in key])
        keys.alias_refcount[self.table_alias] = 0
        sql, values = keys.get_compiler(connection=connection).as_sql()
        if f"{self.table_alias}.score" in sql.replace('"', ""):
            # A condition on the score needs the score of every match.
            every = copy(self)
            options = {**self.search.options, "collapse": None}
            every.search, every.is_restricted = replace(self.search, k=None, options=options), False
            keys.alias_map[self.table_alias] = every  # type: ignore[assignment]
            keys.alias_refcount[self.table_alias] = 1
            sql, values = keys.get_compiler(connection=connection).as_sql()
        if len(key) > 1:
            parts = ", ".join(f"part_{number}" for number in range(len(key)))
            sql = f"SELECT {_quoted(index)}.make_key({parts}) FROM ({sql}) AS kept ({parts})"
        return f"among => ARRAY({sql})", list(values)


def search_join(query: Query) -> SearchJoin | None:
    joins: list[object] = list(query.alias_map.values())
    return next((join for join in joins if isinstance(join, SearchJoin)), None)


def _key_fields(model: Any) -> list[Any]:
    return list(getattr(model._meta, "pk_fields", [model._meta.pk]))


def _is_key(expression: object) -> bool:
    return isinstance(expression, Col) and expression.target in _key_fields(expression.target.model)


def _as_filter(node: Any, table: str) -> dict[str, Any] | None:
    """None unless it is made of AND, OR and comparisons of the table's columns with values."""
    if hasattr(node, "children"):
        parts = [_as_filter(child, table) for child in node.children]
        if node.negated or node.connector not in ("AND", "OR") or None in parts or not parts:
            return None
        return {node.connector.lower(): parts}
    column, lookup = getattr(node, "lhs", None), getattr(node, "lookup_name", None)
    if not (
        isinstance(column, Col)
        and column.alias == table
        and lookup in _OPERATORS
        and type(node).__module__.startswith("django.db.models.")
        and type(column.target).__name__ in _PLAIN_FIELDS
        and column.target.column != "not"
        and node.rhs_is_direct_value()
    ):
        return None
    given = list(node.rhs) if lookup == "in" else [node.rhs]
    if len(given) > _LONGEST_LIST or any(
        value is None or hasattr(value, "resolve_expression") for value in given
    ):
        return None
    return {str(column.target.column): {_OPERATORS[lookup]: given if lookup == "in" else given[0]}}


def _name(compiler: Any, alias: str) -> str:
    """Django 6.1 renamed this method."""
    return str((getattr(compiler, "quote_name", None) or compiler.quote_name_unless_alias)(alias))


def _quoted(name: str) -> str:
    """As Django's cursor takes it, where a percent sign starts a placeholder."""
    return quote_name(name).replace("%", "%%")
