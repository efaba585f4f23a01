"""The methods for the functions and views of schema pgir."""

import json
from collections.abc import Sequence
from dataclasses import fields as fields_of
from typing import Any, Generic, TypeVar

from pgir.client.arguments import field_weights, named_arguments
from pgir.client.async_connections import AsyncLink
from pgir.client.connections import Link
from pgir.client.results import IndexInfo, Progress, Token
from pgir.client.steps import Steps, operation
from pgir.client.upkeep import Synonyms
from pgir.errors import DatabaseError

_Index = TypeVar("_Index")


class CatalogCalls(Generic[_Index]):
    """Blocking or not according to the subclass, as are the indexes that it opens."""

    _link: Link | AsyncLink

    def _open(self, name: str) -> Any:
        raise NotImplementedError

    @operation
    def index(self, name: str) -> Steps[_Index]:
        """An index that exists."""
        yield from self._require_installed()
        index: _Index = yield self._open(name)
        return index

    @operation
    def indexes(self, source: str | None = None) -> Steps[list[IndexInfo]]:
        """Every index, or those of one table, named as in SQL."""
        rows = yield from self._fetch(
            "SELECT to_jsonb(index)::text FROM pgir.indexes AS index"
            " WHERE $1::text IS NULL OR source = to_regclass($1) ORDER BY name",
            [source],
        )
        # By name, since the view has more columns or fewer in another version of the SQL.
        names = {field.name for field in fields_of(IndexInfo)}
        found = (json.loads(row).items() for (row,) in rows)
        return [IndexInfo(**{name: v for name, v in info if name in names}) for info in found]

    @operation
    def progress(self) -> Steps[list[Progress]]:
        """What each concurrent build or alteration is doing now."""
        rows = yield from self._fetch("SELECT name, phase, since FROM pgir.progress ORDER BY name")
        return [Progress(*row) for row in rows]

    @operation
    def create_index(
        self,
        source: str,
        fields: Sequence[str],
        *,
        key: str | None = None,
        name: str | None = None,
        analyzer: str | None = None,
        weights: Sequence[int] | None = None,
        attributes: Sequence[str] | None = None,
        if_not_exists: bool = False,
        phrases: object = None,  # ignored; migration files written for 0.2 pass it
    ) -> Steps[_Index]:
        """Index a table, named as in SQL: `papers`, or `"My Schema"."Order"`."""
        arguments, values = named_arguments(
            source=source,
            fields=fields,
            key=key,
            name=name,
            analyzer=analyzer,
            weights=field_weights(weights),
            attributes=attributes,
            if_not_exists=if_not_exists,
        )
        ((created,),) = yield from self._fetch(f"SELECT pgir.create_index({arguments})", values)
        index: _Index = yield self._open(created)
        return index

    @operation
    def drop_index(self, name: str, *, if_exists: bool = False) -> Steps[None]:
        """Remove an index. Its table stays."""
        yield from self._fetch("SELECT pgir.drop_index($1, if_exists => $2)", [name, if_exists])

    @operation
    def set_synonyms(self, name: str, synonyms: Synonyms | None) -> Steps[None]:
        """`index(name).set_synonyms(synonyms)`."""
        yield (yield self.index(name)).set_synonyms(synonyms)

    @operation
    def drop_analyzer(self, name: str, *, if_exists: bool = False) -> Steps[None]:
        """Remove an analyzer that no index uses."""
        yield from self._fetch("SELECT pgir.drop_analyzer($1, if_exists => $2)", [name, if_exists])

    @operation
    def tokenize(self, text: str, analyzer: str | None = None) -> Steps[list[Token]]:
        """The terms that an analyzer makes of a text."""
        arguments, values = named_arguments(text=text, analyzer=analyzer)
        query = f'SELECT "position", term FROM pgir.tokenize({arguments})'
        return [Token(*row) for row in (yield from self._fetch(query, values))]

    def _fetch(self, query: str, values: Sequence[object] = ()) -> Steps[list[Any]]:
        yield from self._require_installed()
        rows: list[Any] = yield self._link.fetch_with_warnings(query, values)
        return rows

    def _require_installed(self) -> Steps[None]:
        missing = yield self._link.fetch(
            "SELECT current_database() WHERE NOT EXISTS (SELECT FROM pg_class"
            " WHERE relname = 'indexes' AND relnamespace = to_regnamespace('pgir'))"
        )
        if missing:
            raise DatabaseError(
                f'pgir is not installed in database "{missing[0][0]}"',
                'Run "pgir install", or call install() from Python.',
                "3F000",
            )
