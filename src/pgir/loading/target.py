"""A table that an earlier load made, and how new documents fit into it."""

from dataclasses import replace
from typing import Any

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading import ownership, types
from pgir.loading.formats.headers import find_column, require_column
from pgir.loading.formats.records import Record
from pgir.loading.recipe import Recipe, Settings, as_columns, column_names
from pgir.loading.table import Table

# The new rows as they were read, and with the table's names and types.
STAGING, NEW = "pg_temp.pgir_staged", "pg_temp.pgir_new"
_HOLD_ANY_TEXT = ("text", "jsonb", "character varying", "bpchar", "citext")
# For each column: whether a value is one row's alone, and whether NULL could open or break a row.
_COLUMNS = """
    SELECT attname,
           attgenerated <> '' OR pg_get_serial_sequence($1::text, attname) IS NOT NULL
           OR atttypid::regtype::text ~ '(^|[.])(vector|halfvec|sparsevec)$'
           OR EXISTS (SELECT FROM pg_index
                      WHERE indrelid = attrelid AND indisunique AND indkey::text = attnum::text),
           attnotnull OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_policy'::regclass
                                 AND refobjid = attrelid AND refobjsubid = attnum)
    FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped"""


class Target:
    def __init__(self, cursor: Cursor, name: str, sql_name: str, settings: Settings) -> None:
        self.sql_name = sql_name
        self._name = name
        self._cursor = cursor
        cursor.execute(f"LOCK TABLE {sql_name} IN SHARE UPDATE EXCLUSIVE MODE")
        self._sync = settings.sync
        query = "SELECT to_jsonb(i) FROM pgir.indexes i WHERE name = $1 AND source = $2::regclass"
        index = fetch_value(cursor, query, name, sql_name)
        if index is None:
            raise InputError(f'table "{name}" has lost its index', "Load it again with --replace.")
        self.fields: list[str] = index["fields"]
        self.recipe = self._stored = ownership.recipe_of(cursor, sql_name, index["key"])
        self._types = ownership.column_types(cursor, sql_name)
        self._refuse_changes(index, settings)
        self.values = {find_column(c, self._types) or c: v for c, v in settings.values.items()}
        embedding = ownership.embedding_of(cursor, name)
        self.embedding = embedding and quote_name(embedding)
        columns = cursor.execute(_COLUMNS, [sql_name]).fetchall()
        self.shared = [column for column, is_own, _ in columns if not is_own]
        self.guarded = {column for column, _, is_guarded in columns if is_guarded}
        is_owner = "SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = $1::regclass"
        self.is_own = bool(fetch_value(cursor, is_owner, sql_name))

    @property
    def scope(self) -> str:
        """The condition for the rows that have the load's values."""
        return ownership.having(self.values, self._types)

    def _refuse_changes(self, index: dict[str, Any], settings: Settings) -> None:
        settled = {o: index[o] for o in ("fields", "analyzer", "weights", "attributes")}
        settled |= {"passages": self.recipe.passages, "overlap": self.recipe.overlap}
        given = vars(settings) | {"fields": as_columns(settings.fields, self._types)}
        # The index may have more than were asked for: the columns that its policies read.
        if set(as_columns(settings.attributes, self._types) or ()) <= set(settled["attributes"]):
            del settled["attributes"]
        for option in settled:
            if given[option] not in (None, settled[option]):
                raise InputError(
                    f'"{self._name}" was loaded with other {option} settings: {settled[option]}',
                    f"Leave --{option} out, or load everything again with --replace.",
                )

    def recipe_for(self, first: list[Record], key: str | None) -> Recipe:
        names, recipe = column_names(first), self.recipe
        own = recipe.key if recipe.passages else recipe.document
        usual = (key,) if key else (recipe.source_key, own)
        source_key = next(filter(None, (find_column(n, names) for n in usual if n)), None)
        if source_key is None and (wanted := key or recipe.source_key):
            require_column(wanted, names)
        if key and source_key != own and own in names:
            raise InputError(f'the key of "{self._name}" is "{own}"', "Leave --key out.")
        split = recipe.split and (find_column(recipe.split, names) or recipe.split)
        if not any(find_column(field, names) for field in self.fields):
            raise InputError(
                f'the documents have no field of "{self._name}": {", ".join(self.fields)}',
                f"Their columns are: {', '.join(map(str, names))}.",
            )
        return replace(recipe, source_key=source_key, split=split)

    def type_of(self, name: str) -> str | None:
        return self._types.get(find_column(name, self._types) or "")

    def may_convert(self, name: str, is_untyped: bool) -> bool:
        """Whether a staged column's text may stand for numbers or dates."""
        held = self.type_of(name) or (None if is_untyped else "text")
        return name not in self.values and held not in _HOLD_ANY_TEXT

    def make_room(self, staged: Table) -> list[str]:
        """Add and widen columns, and make the view `NEW`. Returns its columns."""
        known, sources = set(self._types), {}
        for name in staged.types:
            column = find_column(name, self._types) or name
            if column in sources:
                raise InputError(f'two columns of the documents would go into "{column}"')
            sources[column] = self._fit(staged, name, column)
        self._refuse_other_loads_rows()
        recipe = self._stored
        # A column that has gone from the source is emptied, unless that could open its rows.
        for column in recipe.columns if self._sync else ():
            if column in self.shared and column not in self.guarded:
                sources.setdefault(column, f"NULL::{self._types[column]}")
        added = [column for column in self._types if recipe.columns and column not in known]
        named = [column for column in self.values if column not in recipe.values]
        if (added or named) and self.is_own:
            recipe = replace(recipe, columns=recipe.columns + added, values=recipe.values + named)
            ownership.mark(self._cursor, self.sql_name, recipe)
        selected = ", ".join(f"{source} AS {quote_name(c)}" for c, source in sources.items())
        self._cursor.execute(f"CREATE VIEW {NEW} AS SELECT {selected} FROM {STAGING}")
        return list(sources)

    def _refuse_other_loads_rows(self) -> None:
        """A forgotten --value must not make every tenant's rows this load's."""
        for column in set(self.recipe.values) & self._types.keys() - self.values.keys():
            rows = f"{self.sql_name} WHERE {self.scope} AND {quote_name(column)} IS NOT NULL"
            if fetch_value(self._cursor, f"SELECT true FROM {rows} LIMIT 1"):
                raise InputError(
                    f'earlier loads gave their rows a value for "{column}", and this one does not',
                    f"Pass --value {column}=VALUE, or --value {column}= for the rows with none.",
                )

    def _fit(self, staged: Table, name: str, column: str) -> str:
        """The SQL for a staged column's values, once the table has room for them."""
        source, kind, held = quote_name(name), staged.types[name], self._types.get(column)
        if held is None:
            held = self._types[column] = types.sql_type(kind)
            self._alter(f"ADD {quote_name(column)} {held}")
        if column in self.values:
            return ownership.literal(self.values[column], held)
        if kind == types.UNKNOWN:
            return f"NULL::{held}"
        wider = types.widen(held, kind)
        is_foreign = held.removesuffix("[]") not in types.LOADABLE
        if wider == held or is_foreign or (kind, held) == ("text", "uuid"):
            return types.conversion(source, kind, held)
        if wider in (*types.NUMBERS, "timestamp") and column != self.recipe.document:
            self._types[column] = wider
            self._alter(f"ALTER {quote_name(column)} TYPE {wider}")
            return f"{source}::{wider}"
        raise InputError(
            f'column "{column}" of "{self._name}" is {held}, but the new values are {kind}',
            "Correct them, or load everything again with --replace.",
        )

    def _alter(self, change: str) -> None:
        self._cursor.execute(f"ALTER TABLE {self.sql_name} {change}")
