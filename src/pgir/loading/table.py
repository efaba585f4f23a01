"""A table that gains columns and widens their types as the records arrive."""

from collections.abc import Callable, Collection
from itertools import islice
from typing import Any, NoReturn

import psycopg

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import types
from pgir.loading.formats.headers import LONGEST_NAME
from pgir.loading.formats.records import Documents, Record, place
from pgir.loading.recipe import PARENT, Recipe, column_names
from pgir.loading.spellings import Guess, Spelling, is_missing


class Table:
    """Creates the table. `guessed` says which columns of text may spell numbers or dates."""

    def __init__(
        self,
        cursor: Cursor,
        sql_name: str,
        documents: Documents,
        recipe: Recipe,
        spellings: list[Spelling],
        guessed: Callable[[str], bool],
        numbered: int = 0,
    ) -> None:
        self.sql_name = sql_name
        self.count = 0
        self.types = {recipe.key: types.UNKNOWN}
        self._cursor = cursor
        self._documents = documents
        self._recipe = recipe
        self._spellings = spellings
        self._guessed = guessed
        self._numbered = numbered
        self._guesses: dict[str, Guess] = {}
        # The type that each column would have, but for strings such as "N/A".
        self._unmarked: dict[str, str] = {}
        self._stored: dict[str, str] = {}
        cursor.execute(f"CREATE TABLE {sql_name} ()")

    def add(self, batch: list[Record]) -> None:
        """Works a column at a time, for speed, and looks for the record only after a fault."""
        try:
            columns = self._columns(batch)
        except (ValueError, TypeError, RecursionError):
            self._name_the_fault(batch)
        self._alter()
        names = ", ".join(map(quote_name, columns))
        with self._cursor.copy(f"COPY {self.sql_name} ({names}) FROM STDIN") as copy:
            try:
                for row in zip(*columns.values(), strict=True):
                    copy.write_row(row)
            except (psycopg.DataError, UnicodeEncodeError):
                self._name_the_fault(batch)
        self.count += len(batch)

    def settle_types(self, keep_as_text: Collection[str]) -> None:
        """Convert only now: a late "free" must not find 1.50 already turned into 1.5."""
        changes = []
        for name, kind in self.types.items():
            if kind != "text" or name in keep_as_text:
                continue
            column = quote_name(name)
            if spelling := self._spelling_of(name):
                changes.append(
                    f"ALTER {column} TYPE {spelling.kind} USING {spelling.conversion(column)}"
                )
                self.types[name] = spelling.kind
                if spelling.choice == "comma":
                    self._documents.notes.append(
                        f'Column "{name}" is read with a decimal comma. If it holds something'
                        " else, pass --decimal point."
                    )
        if changes:
            self._cursor.execute(f"ALTER TABLE {self.sql_name} {', '.join(changes)}")

    def _spelling_of(self, name: str) -> Spelling | None:
        if (guess := self._guesses.get(name)) is None:
            kind = "text" if name in (self._recipe.key, PARENT) else self._unmarked[name]
            return None if kind in ("text", types.UNKNOWN) else Spelling(kind, bool)
        if guess.stray:
            self._documents.notes.append(
                f'Column "{name}" is text, not numbers, because of {guess.stray[:40]!r}.'
            )
        return guess.settle(f'{self._documents.name}, column "{name}"')

    def is_blank(self, name: str) -> bool:
        guess = self._guesses.get(name)
        return self.types[name] == types.UNKNOWN or (guess is not None and guess.is_blank)

    def add_primary_key(self) -> None:
        key = quote_name(self._recipe.key)
        try:
            with self._cursor.connection.transaction():
                self._cursor.execute(f"ALTER TABLE {self.sql_name} ADD PRIMARY KEY ({key})")
        except psycopg.errors.UniqueViolation:
            shown = f"min({PARENT}::text)" if self._recipe.passages else f"{key}::text"
            query = f"SELECT {shown} FROM {self.sql_name} GROUP BY {key} HAVING count(*) > 1"
            raise self._repeated_key(fetch_value(self._cursor, f"{query} LIMIT 1")) from None

    def _columns(self, batch: list[Record]) -> dict[str, list[Any]]:
        rows = [record[0] for record in batch]
        columns = {name: [row.get(name) for row in rows] for name in column_names(batch)}
        if not self._recipe.passages:
            columns[self._recipe.key] = self._keys(rows, columns)
        for name, values in columns.items():
            if name not in self.types:
                if not isinstance(name, str) or not 0 < len(name.encode()) <= LONGEST_NAME:
                    raise ValueError(f"the column name {name!r} is not 1 to 63 bytes of text")
                self.types[types.as_text(name)] = types.UNKNOWN
            classes = set(map(type, values))
            kind = self.types[name] = types.widen(
                self.types[name], types.type_of_all(values, classes)
            )
            if self._guessed(name):
                self._guesses.setdefault(name, Guess(self._spellings)).see(values)
            elif (unmarked := self._unmarked.get(name, types.UNKNOWN)) != "text":
                self._unmarked[name] = types.widen(unmarked, _type_but_for_marks(values, classes))
            if kind == "jsonb" or not classes <= {str, int, type(None)}:
                form = types.encoder(kind)
                columns[name] = [None if value is None else form(value) for value in values]
        return columns

    def _keys(self, rows: list[dict[str, Any]], columns: dict[str, list[Any]]) -> list[Any]:
        recipe = self._recipe
        if recipe.key != recipe.source_key and recipe.key in columns:
            raise ValueError(f'this document has an "{recipe.key}", but the first ones do not')
        if recipe.source_key is None:
            first = self._numbered + self.count + 1
            return list(range(first, first + len(rows)))
        keys = columns.pop(recipe.source_key, [None])
        classes = set(map(type, keys))
        if classes == {int} and not recipe.is_beir and types.type_of_all(keys, classes) == "bigint":
            return keys
        if classes == {str}:
            keys = list(map(str.strip, keys))
            if all(keys) and max(map(len, keys)) <= types.LONGEST_KEY // 4:
                return keys
        return list(map(recipe.key_of, rows))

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

    def _alter(self) -> None:
        changes = []
        for name, kind in self.types.items():
            column, stored = quote_name(name), self._stored.get(name)
            if stored is None:
                changes.append(f"ADD {column} {types.sql_type(kind)}")
            elif types.sql_type(stored) != types.sql_type(kind):
                using = types.conversion(column, stored, kind)
                changes.append(f"ALTER {column} TYPE {types.sql_type(kind)} USING {using}")
        if changes:
            self._cursor.execute(f"ALTER TABLE {self.sql_name} {', '.join(changes)}")
        self._stored = dict(self.types)

    def _repeated_key(self, key: str) -> InputError:
        # Reading again finds the lines without having kept every key in memory.
        records = self._documents.read() if self._documents.repeatable else ()
        holders = (record for record in records if str(self._recipe.key_of(record[0])) == key)
        places = [place(record) for record in islice(holders, 2)]
        if len(places) < 2:
            return InputError(f'more than one document has the key "{key}"')
        return InputError(
            f'{places[1]}: the key "{key}" was already used at {places[0]}',
            "If another column identifies the documents, name it with --key.",
        )


def _type_but_for_marks(values: list[Any], classes: set[type]) -> str:
    if str in classes:
        values = [None if isinstance(v, str) and is_missing(v) else v for v in values]
    return types.type_of_all(values, set(map(type, values)))
