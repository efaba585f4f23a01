"""A table that gains columns and widens their types as the records arrive."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import psycopg

from pgir.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.formats.records import KEY_NAMES, Documents, Record
from pgir.loading import types

LONGEST_NAME = 63
_KEY_TYPES = ("bigint", "text", "uuid")


class Table:
    """Creates the table, taking the key from the first batch unless one is named."""

    def __init__(
        self,
        cursor: Cursor,
        sql_name: str,
        documents: Documents,
        first_batch: list[Record],
        key: str | None,
    ) -> None:
        self.sql_name = sql_name
        self.count = 0
        self._cursor = cursor
        self._documents = documents
        names = {str(name): None for record in first_batch for name in record.values}
        # The key as the records spell it; None numbers the documents instead.
        self._source_key = _choose_key(names, key)
        self._is_beir = self._source_key == "_id" and "id" not in names
        self._key = "id" if self._is_beir or self._source_key is None else self._source_key
        self._types = {self._key: "text" if self._is_beir else types.UNKNOWN}
        self._stored: dict[str, str] = {}
        cursor.execute(f"CREATE TABLE {sql_name} ()")

    def append(self, batch: list[Record]) -> None:
        record = batch[0]
        try:
            for record in batch:
                self.count += 1
                self._set_key(record.values)
                self._note_types(record.values)
            self._alter()
            encoders = [(name, types.encoder(kind)) for name, kind in self._types.items()]
            columns = ", ".join(map(quote_name, self._types))
            with self._cursor.copy(f"COPY {self.sql_name} ({columns}) FROM STDIN") as copy:
                for record in batch:
                    get = record.values.get
                    copy.write_row(
                        [None if (v := get(name)) is None else form(v) for name, form in encoders]
                    )
        except UnicodeEncodeError:
            place = self._documents.place(record)
            raise InputError(f"{place}: the text is not valid Unicode") from None
        except (ValueError, TypeError) as error:
            raise InputError(f"{self._documents.place(record)}: {error}") from None

    def choose_fields(self, named: Sequence[str] | None) -> list[str]:
        """The columns to index: by default BEIR's title and text, or else all that hold text."""
        if named is not None:
            for name in named:
                if name not in self._types:
                    raise _no_such_column(name, self._types)
            return list(named)
        texts = [name for name, kind in self._types.items() if kind == "text" and name != self._key]
        if self._is_beir and "text" in texts:
            return [name for name in ("title", "text") if name in texts]
        if not texts:
            raise InputError(
                "the documents have no column of plain text to index",
                f"Their columns are: {', '.join(self._types)}.",
            )
        return texts

    def add_primary_key(self) -> None:
        key = quote_name(self._key)
        try:
            with self._cursor.connection.transaction():
                self._cursor.execute(f"ALTER TABLE {self.sql_name} ADD PRIMARY KEY ({key})")
        except psycopg.errors.UniqueViolation:
            repeated = fetch_value(
                self._cursor,
                f"SELECT {key}::text FROM {self.sql_name} GROUP BY {key} HAVING count(*) > 1"
                " LIMIT 1",
            )
            raise self._repeated_key(repeated) from None

    def _set_key(self, values: dict[str, Any]) -> None:
        if self._key != self._source_key and self._key in values:
            raise ValueError('this document has an "id", but the first ones do not')
        key = self.count if self._source_key is None else values.pop(self._source_key, None)
        if key is None or key == "":
            raise ValueError(f'the key "{self._source_key}" is missing or empty')
        if types.type_of(key) == "numeric":
            key = str(key)
        if types.type_of(key) not in _KEY_TYPES:
            raise ValueError(f"the key {key!r} is not a whole number, a text or a UUID")
        values[self._key] = key

    def _note_types(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            known, kind = self._types.get(name), types.type_of(value)
            if known is None:
                if not isinstance(name, str) or not 0 < len(name.encode()) <= LONGEST_NAME:
                    raise ValueError(f"the column name {name!r} is not 1 to 63 bytes of text")
                self._types[types.as_text(name)] = kind
            elif known != kind:
                self._types[name] = types.widen(known, kind)

    def _alter(self) -> None:
        changes = []
        for name, kind in self._types.items():
            column, stored = quote_name(name), self._stored.get(name)
            if stored is None:
                changes.append(f"ADD {column} {types.sql_type(kind)}")
            elif types.sql_type(stored) != types.sql_type(kind):
                using = types.conversion(column, stored, kind)
                changes.append(f"ALTER {column} TYPE {types.sql_type(kind)} USING {using}")
        if changes:
            self._cursor.execute(f"ALTER TABLE {self.sql_name} {', '.join(changes)}")
        self._stored = dict(self._types)

    def _repeated_key(self, key: str) -> InputError:
        # Reading again finds the lines without having kept every key in memory.
        records = self._documents.read() if self._documents.repeatable else ()
        holders = (r for r in records if str(r.values.get(self._source_key or "")) == key)
        places = [self._documents.place(record) for record in islice(holders, 2)]
        if len(places) < 2:
            return InputError(f'more than one document has the key "{key}"')
        return InputError(f'{places[1]}: the key "{key}" was already used at {places[0]}')


def _choose_key(names: Iterable[str], named: str | None) -> str | None:
    if named is None:
        return next((name for usual in KEY_NAMES for name in names if name.lower() == usual), None)
    if named in names:
        return named
    if named == "id" and "_id" in names:
        return "_id"
    raise _no_such_column(named, names)


def _no_such_column(name: str, names: Iterable[str]) -> InputError:
    return InputError(
        f'the documents have no column "{name}"', f"Their columns are: {', '.join(names)}."
    )
