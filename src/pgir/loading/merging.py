"""Making a table's rows equal to new ones, with the fewest changes.

Each new row is first paired with the stored row that it continues. A paired row is updated, even if
its key changes, so it keeps its embedding and what the user stored in it.
"""

import psycopg

from pgir.client.connections import Cursor, fetch_value, quote_name
from pgir.errors import InputError
from pgir.loading.formats.records import PAGE_TYPES, Documents
from pgir.loading.recipe import POSITION
from pgir.loading.target import NEW, Target

# A key, a document, a position and a digest for each stored row in question, and each new one.
_OLDS, _NEWS = "pg_temp.pgir_olds", "pg_temp.pgir_news"
_PAIRS, _ADDED, _VECTORS = "pg_temp.pgir_pairs", "pg_temp.pgir_added", "pg_temp.pgir_vectors"


class Merge:
    """Brings the view `NEW`, which has `columns`, into the rows that have the load's values."""

    def __init__(self, cursor: Cursor, target: Target, columns: list[str]) -> None:
        self._cursor, self._target, self._columns = cursor, target, columns
        self._recipe, self._table = target.recipe, target.sql_name
        self._key, self._document = quote_name(self._recipe.key), quote_name(self._recipe.document)
        self._temporary: list[str] = []

    def run(self, documents: Documents, sync: bool) -> tuple[int, int, int]:
        """Returns how many rows it added, updated and deleted."""
        self._list_rows(sync, unread=[*documents.reading.unread])
        if sync and (documents.file_type in PAGE_TYPES or self._recipe.source_key is None):
            self._follow_renames()
        self._create(_PAIRS, f"SELECT key AS old, key AS new, true AS is_same FROM {_OLDS} LIMIT 0")
        self._pair("document, digest")
        self._pair("document")
        inherited = self._prepare_added_rows(documents.reading.notes)
        self._set_embeddings_aside()
        deleted = self._write(
            f"DELETE FROM {self._table} WHERE {self._key} IN (SELECT key FROM {_unpaired('old')})",
            expected=self._count(_unpaired("old")),
        )
        updated = self._update()
        # A new document's rows take the defaults of the columns that the source lacks.
        added = self._insert(self._columns, "IS NULL") + self._insert(inherited, "IS NOT NULL")
        self._put_embeddings_back()
        self._cursor.execute(f"DROP TABLE {', '.join(self._temporary)}")
        return added, updated, deleted

    def _list_rows(self, sync: bool, unread: list[str]) -> None:
        recipe = self._recipe
        others = [c for c in self._columns if c not in (recipe.key, recipe.document)]
        digest = _digest([c for c in others if c == recipe.split] or others)
        listed = (
            f"SELECT {self._key} AS key, {self._document} AS document,"
            f" {POSITION if recipe.passages else 1} AS position, {digest} AS digest"
        )
        self._create(_NEWS, f"{listed} FROM {NEW}")
        wanted = "true" if sync else f"{self._document} IN (SELECT document FROM {_NEWS})"
        self._create(
            _OLDS,
            f"{listed} FROM {self._table} WHERE {self._target.scope} AND {wanted}"
            f" AND {self._document}::text <> ALL ($1::text[])",
            unread,
        )

    def _follow_renames(self) -> None:
        """A document that went continues as one that came, if they have the same content."""

        def lone(rows: str, others: str) -> str:
            # A document's number says nothing of which it is.
            is_known = f"EXISTS (SELECT FROM {others} WHERE document = r.document)"
            return (
                "SELECT *, row_number() OVER (PARTITION BY content ORDER BY document) AS nth FROM ("
                f" SELECT document, sha256(string_agg(digest, '' ORDER BY position)) AS content"
                f" FROM {rows} r WHERE NOT {is_known if self._recipe.source_key else 'false'}"
                " GROUP BY document) documents"
            )

        self._cursor.execute(
            f"UPDATE {_OLDS} r SET document = came.document FROM ({lone(_OLDS, _NEWS)}) went"
            f" LEFT JOIN ({lone(_NEWS, _OLDS)}) came USING (content, nth)"
            " WHERE r.document = went.document"
        )

    def _pair(self, alike: str) -> None:
        """Of the rows that are left and alike in those columns, the nth old with the nth new."""
        numbered = f"SELECT *, row_number() OVER (PARTITION BY {alike} ORDER BY position) AS nth"
        self._cursor.execute(
            f"INSERT INTO {_PAIRS} SELECT o.key, n.key, o.digest = n.digest"
            f" FROM ({numbered} FROM {_unpaired('old')}) o"
            f" JOIN ({numbered} FROM {_unpaired('new')}) n USING ({alike}, nth); ANALYZE {_PAIRS}"
        )

    def _prepare_added_rows(self, notes: list[str]) -> list[str]:
        """A known document's new passages take what its stored ones have in the other columns."""
        others = [column for column in self._target.shared if column not in self._columns]
        # The stored rows of the documents that have new text.
        stored = (
            f"FROM {_OLDS} o JOIN {self._table} r ON r.{self._key} = o.key WHERE o.document IN"
            f" (SELECT document FROM {_NEWS} JOIN {_PAIRS} ON new = key WHERE NOT is_same"
            f"  UNION SELECT document FROM {_unpaired('new')})"
        )
        inherited = "o.document AS pgir_continued"
        for name in others:
            column = quote_name(name)
            differ = f"count(DISTINCT ROW(r.{column})::text) > 1"
            mixed = f"SELECT o.document {stored} GROUP BY 1 HAVING {differ}"
            if (document := fetch_value(self._cursor, f"{mixed} LIMIT 1")) is not None:
                cause = f'the passages of "{document}" differ in column "{name}"'
                if name in self._target.guarded:
                    raise InputError(
                        f"{cause}, so pgir cannot tell what its changed ones should have",
                        "Give them one value, or delete them, and load again.",
                    )
                notes.append(f"Any new passage has NULL where {cause}.")
            inherited += f", CASE WHEN o.document NOT IN ({mixed}) THEN r.{column} END AS {column}"
        self._create(
            _ADDED,
            f"SELECT n.*, i.* FROM {_unpaired('new')} JOIN {NEW} n ON n.{self._key} = listed.key"
            f" LEFT JOIN (SELECT DISTINCT ON (o.document) {inherited} {stored}) i"
            " ON i.pgir_continued = listed.document",
        )
        return self._columns + others

    def _update(self) -> int:
        key, columns = self._key, list(map(quote_name, self._columns))
        new, old = (", ".join(f"{row}.{c}" for c in columns) for row in ("n", "r"))
        joined = f"{NEW} n WHERE n.{key} = p.new AND r.{key} = p.old"
        self._cursor.execute(
            f"DELETE FROM {_PAIRS} p USING {self._table} r, {joined}"
            f" AND ROW({new})::text = ROW({old})::text"
        )
        # Keys must be unique after each row, so one that another row will take is first put aside.
        if self._count(f"{_PAIRS} WHERE old <> new"):
            is_text = self._target.type_of(self._recipe.key) == "text"
            self._cursor.execute(
                f"WITH moved AS (UPDATE {_PAIRS} p"
                f"  SET old = {'gen_random_uuid()::text' if is_text else '-p.old'} FROM {_PAIRS} q"
                "  WHERE q.new = p.old AND q.old <> p.old RETURNING q.new AS was, p.old AS now)"
                f" UPDATE {self._table} SET {key} = moved.now FROM moved WHERE {key} = moved.was"
            )
        return self._write(
            f"UPDATE {self._table} r SET ({', '.join(columns)}) = ROW({new})"
            f" FROM {_PAIRS} p, {joined}",
            expected=self._count(_PAIRS),
        )

    def _insert(self, columns: list[str], continued: str) -> int:
        names = ", ".join(map(quote_name, columns))
        rows = f"{_ADDED} WHERE pgir_continued {continued}"
        statement = f"INSERT INTO {self._table} ({names}) SELECT {names} FROM {rows}"
        return self._write(statement, expected=self._count(rows))

    def _set_embeddings_aside(self) -> None:
        """Text that moves to another document is in a new row, but needs no new embedding."""
        if column := self._target.embedding:
            self._create(
                _VECTORS,
                f"SELECT {_digest(self._target.fields)} AS pgir_digest, {column} AS pgir_vector"
                f" FROM {self._table} WHERE {column} IS NOT NULL AND {self._key} IN (SELECT key"
                f" FROM {_OLDS} EXCEPT SELECT old FROM {_PAIRS} WHERE is_same)",
            )

    def _put_embeddings_back(self) -> None:
        if (column := self._target.embedding) and self._count(_VECTORS):
            self._cursor.execute(
                f"UPDATE {self._table} SET {column} = pgir_vector FROM {_VECTORS}"
                f" WHERE {column} IS NULL AND {self._key} IN (SELECT key FROM {_NEWS})"
                f" AND {_digest(self._target.fields)} = pgir_digest"
            )

    def _write(self, statement: str, expected: int) -> int:
        try:
            written = self._cursor.execute(statement).rowcount if expected else 0
        except psycopg.errors.UniqueViolation as error:
            raise InputError(
                f"a row that this load may not change is in its way: {error.diag.message_primary}."
                f" {error.diag.message_detail or ''}".strip(),
                "That row has other values than this load, or a policy hides it.",
            ) from None
        # A policy passes over the rows that it protects without a word.
        if written != expected:
            raise InputError(
                f"a policy or trigger keeps this role from changing {expected - written:,} row(s)",
                "Load as a role that may change them, or narrow the load with --value.",
            )
        return written

    def _create(self, name: str, query: str, *values: object) -> None:
        self._cursor.execute(f"CREATE TABLE {name} AS {query}", values or None)
        self._cursor.execute(f"ANALYZE {name}")
        self._temporary.append(name)

    def _count(self, rows: str) -> int:
        return int(fetch_value(self._cursor, f"SELECT count(*) FROM {rows}"))


def _unpaired(side: str) -> str:
    rows = _OLDS if side == "old" else _NEWS
    is_paired = f"EXISTS (SELECT FROM {_PAIRS} WHERE {side} = key)"
    return f"(SELECT * FROM {rows} WHERE NOT {is_paired}) listed"


def _digest(columns: list[str]) -> str:
    return f"sha256(convert_to(ROW({', '.join(map(quote_name, columns))})::text, 'UTF8'))"
