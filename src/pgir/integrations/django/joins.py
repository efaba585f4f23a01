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
from pgir.integrations.django.schema import FoundIndex, index_of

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

    def get_group_by_cols(self) -> list[Any]:
        return [] if self.column == "rank" else [self]

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        query, join = compiler.query, search_join(compiler.query)
        if self.column != "rank" or not join:
            return f"{_name(compiler, self.alias)}.{self.column}", ()
        # Django relabels a subquery's tables, but not the expressions of its ordering.
        rank = f"{_name(compiler, join.table_alias)}.rank"
        # A row that stands for several matches takes the place of the best one.
        if query.group_by is not None:
            rank = f"min({rank})"
        if query.distinct_fields:
            columns, values = compiler.get_distinct()
            return ", ".join([*columns, rank]), [value for part in values for value in part]
        if query.distinct and not query.default_cols:
            shown = [sql for column, sql, _ in compiler.select if not column.contains_over_clause]
            columns, values = [sql for sql, _ in shown], [v for _, part in shown for v in part]
            return f"min({rank}) OVER (PARTITION BY {', '.join(columns) or 1})", values
        return rank, ()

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

    def of_every_match(self) -> SearchJoin:
        """The same join without a cut, for its scores."""
        every, options = copy(self), {**self.search.options, "collapse": None, "sort": None}
        every.search, every.is_restricted = replace(self.search, k=None, options=options), False
        return every

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        query = compiler.query
        found = index_of(connection, query.model, self.search.index)
        index, key = found.index.name, _key_columns(query.model, found)
        given = {name: value for name, value in self.search.options.items() if value is not None}
        given.setdefault("query", "")
        arguments = [
            "model => pgir.model(%s)" if option == "model" else f"{option} => %s"
            for option in given
        ]
        values: list[Any] = [*given.values()]
        k = self._cut(query) if self.is_restricted else None
        arguments.append("k => %s")
        values.append(_ALL_MATCHES if k is None else k)
        # With no cut, the query's own WHERE is enough.
        if k is not None or "collapse" in given:
            # A parent's table has rows of other models, and an earlier search leaves rows out.
            is_alone = found.owner is query.model._meta.concrete_model and len(_joins(query)) == 1
            if is_alone and (simple := as_filter(query.where, self.parent_alias)):
                arguments.append("filter => %s::jsonb")
                values.append(filter_json(simple))
            elif query.where or not is_alone:
                keys, more = self._keys(query, connection, index, key)
                arguments.append(f"among => ARRAY({keys})")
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

    def _keys(
        self, query: Query, connection: Any, index: str, key: list[str]
    ) -> tuple[str, list[Any]]:
        """The statement for the keys of the rows that pass the query's conditions."""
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
            keys.alias_map[self.table_alias] = self.of_every_match()  # type: ignore[assignment]
            keys.alias_refcount[self.table_alias] = 1
            sql, values = keys.get_compiler(connection=connection).as_sql()
        if len(key) > 1:
            parts = ", ".join(f"part_{number}" for number in range(len(key)))
            sql = f"SELECT {_quoted(index)}.make_key({parts}) FROM ({sql}) AS kept ({parts})"
        return sql, list(values)


def search_join(query: Query) -> SearchJoin | None:
    """The query's last search, which ranks it."""
    return next(reversed(_joins(query)), None)


def _joins(query: Query) -> list[SearchJoin]:
    joins: list[object] = list(query.alias_map.values())
    return [join for join in joins if isinstance(join, SearchJoin)]


def _key_columns(model: Any, found: FoundIndex) -> list[str]:
    """The columns of the model's own table that hold the index's key."""
    link = model._meta.concrete_model._meta.get_ancestor_link(found.owner)
    return [link.column] if link else found.index.key_columns


def _key_fields(model: Any) -> list[Any]:
    return list(getattr(model._meta, "pk_fields", [model._meta.pk]))


def _is_key(expression: object) -> bool:
    return isinstance(expression, Col) and expression.target in _key_fields(expression.target.model)


def as_filter(node: Any, table: str) -> dict[str, Any] | None:
    """Attributes make a filter fast. None unless it is AND, OR and comparisons with values."""
    if hasattr(node, "children"):
        parts = [as_filter(child, table) for child in node.children]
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
