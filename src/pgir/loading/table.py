"""A table that gains columns and widens their types as the rows arrive."""

from collections.abc import Collection
from functools import reduce
from typing import Any, NoReturn

import psycopg

from pgir.client.connections import Cursor, quote_name
from pgir.errors import InputError
from pgir.loading import types
from pgir.loading.formats.headers import LONGEST_NAME
from pgir.loading.formats.records import Reading, Record, place
from pgir.loading.recipe import column_names
from pgir.loading.spellings import TextColumn


class Table:
    def __init__(self, cursor: Cursor, sql_name: str) -> None:
        self.sql_name = sql_name
        self.types: dict[str, str] = {}
        # The columns that had values other than strings, such as numbers beside "N/A".
        self.typed: set[str] = set()
        self._cursor = cursor
        self._stored: dict[str, str] = {}
        cursor.execute(f"CREATE TABLE {sql_name} ()")

    def add(self, batch: list[Record]) -> None:
        """Works a column at a time, for speed, and looks for the record only after a fault."""
        try:
            columns = self._columns(batch)
        except (ValueError, TypeError, RecursionError):
            self._name_the_fault(batch)
        self._alter({})
        names = ", ".join(map(quote_name, columns))
        with self._cursor.copy(f"COPY {self.sql_name} ({names}) FROM STDIN") as copy:
            try:
                for row in zip(*columns.values(), strict=True):
                    copy.write_row(row)
            except (psycopg.DataError, UnicodeEncodeError):
                self._name_the_fault(batch)

    def settle_types(self, guessed: Collection[str], reading: Reading, is_new: bool) -> None:
        """Convert only now: a late "free" must not find 1.50 already turned into 1.5."""
        conversions = {}
        for name in (name for name in guessed if self.types[name] == "text"):
            column = TextColumn(self._cursor, self.sql_name, name)
            if not column.sample:
                self.types[name] = "text" if is_new else types.UNKNOWN
            elif spelling := column.spelling(reading, is_new and not reading.decimal):
                self.types[name], conversions[name] = spelling.kind, spelling.conversion(name)
        self._alter(conversions)

    def _columns(self, batch: list[Record]) -> dict[str, list[Any]]:
        columns = {name: [row[0].get(name) for row in batch] for name in column_names(batch)}
        for name, values in columns.items():
            if (
                not isinstance(name, str)
                or not 0 < len(types.as_text(name).encode()) <= LONGEST_NAME
            ):
                raise ValueError(f"the column name {name!r} is not 1 to 63 bytes of text")
            classes = set(map(type, values))
            kinds = ["text"] if classes == {str} else dict.fromkeys(map(types.type_of, values))
            kind = self.types[name] = reduce(
                types.widen, kinds, self.types.get(name, types.UNKNOWN)
            )
            if classes & {int, float, bool}:
                self.typed.add(name)
            if kind == "jsonb" or not classes <= {str, int, type(None)}:
                form = types.encoder(kind)
                columns[name] = [None if value is None else form(value) for value in values]
        return columns

    def _name_the_fault(self, batch: list[Record]) -> NoReturn:
        for record in batch:
            try:
                for [value] in self._columns([record]).values():
                    for item in value if isinstance(value, list) else [value]:
                        types.as_text(item).encode()
            except UnicodeEncodeError:
                raise InputError(f"{place(record)}: the text is not valid Unicode") from None
            except (ValueError, TypeError, RecursionError) as error:
                raise InputError(f"{place(record)}: {error}") from None
        raise

    def _alter(self, conversions: dict[str, str]) -> None:
        changes = []
        for name, kind in self.types.items():
            column, stored = quote_name(name), self._stored.get(name)
            if stored is None:
                changes.append(f"ADD {column} {types.sql_type(kind)}")
            elif types.sql_type(stored) != types.sql_type(kind):
                using = conversions.get(name) or types.conversion(column, stored, kind)
                changes.append(f"ALTER {column} TYPE {types.sql_type(kind)} USING {using}")
        if changes:
            self._cursor.execute(f"ALTER TABLE {self.sql_name} {', '.join(changes)}")
        self._stored = dict(self.types)
