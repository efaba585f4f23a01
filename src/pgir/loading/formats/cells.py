"""What the readers of queries, judgments and runs share: text, rows and named columns."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, TypeAlias

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.json_text import json_values, skip_comments
from pgir.loading.formats.objects import rows_of
from pgir.loading.formats.records import Reading, Record
from pgir.loading.formats.tabular import read_delimited

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | Mapping[Any, Any] | Iterable[Any]
# Where a row stands, for messages, and its cells.
Row: TypeAlias = tuple[str, Sequence[Any]]
# The headers by which each wanted column is known, best first.
Columns: TypeAlias = tuple[tuple[str, ...], ...]

QUERY_ID = ("query_id", "qid", "topic_id", "question_id")
DOCUMENT_ID = ("doc_id", "corpus_id", "docno", "document_id", "pid", "document", "doc")
_LINES_ABOVE_HEADER = 20


class TextFile:
    """A whole file that is not empty, or the one that is called `in_folder` in a folder."""

    def __init__(
        self, source: FilePath, in_folder: str, encoding: str | None, notes: list[str]
    ) -> None:
        path = Path(source).expanduser()
        self._file = files.on_disk(path / in_folder if os.path.isdir(path) else path)
        self._encoding, self._notes = encoding, notes
        self.name, self.text = self._file.name, files.whole_text(self._file, encoding)
        if not self.text.strip():
            raise InputError(f"{self.name} is empty")
        self.is_json = self.text.startswith(("{", "["), skip_comments(self.text))

    def json(self, id_names: tuple[str, ...]) -> Any:
        """As Python would give it: a mapping by id, or a list of records."""
        values = [value for _, value, _ in json_values(self.name, self.text)]
        return values[0] if len(values) == 1 and not is_record(values[0], (id_names,)) else values

    def lines(self, after: int = 0) -> Iterator[tuple[str, str]]:
        """The place and text of each line. As in trec_eval, one that starts with # is a comment."""
        for number, line in enumerate(self.text.split("\n"), 1):
            if number > after and line.strip() and not line.startswith("#"):
                yield f"{self.name}, line {number}", line

    def records(
        self, read: Callable[[files.File, Reading], Iterator[Record]], **layout: Any
    ) -> list[tuple[str, dict[str, Any]]]:
        """The place and values of each, by one of the readers of documents."""
        reading = Reading(encoding=self._encoding, skip_footer=0, notes=self._notes, **layout)
        return [(f"{origin} {at}", values) for values, origin, at, _ in read(self._file, reading)]

    def under_header(self, columns: Columns) -> list[tuple[str, dict[str, Any]]] | None:
        """The table's records, or None if no line near the top names the columns."""
        top = self.text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]
        for number, line in enumerate(top):
            for mark in "\t;,| ":
                names = tuple(line.split(None if mark == " " else mark))
                # A query such as "7 <tab> find a query by id" has the words of a header, too.
                is_prose = mark == " " and (names[len(columns) + 2 :] or re.search(r"\d", line))
                if is_prose or not _positions(names, columns):
                    continue
                if "".join(top[:number]).strip(f" \t{mark}"):
                    self._notes.append(f"{self.name}: skipped the lines above line {number + 1}.")
                if mark == " ":
                    rows, cuts = self.lines(after=number + 1), len(names) - 1
                    return [(at, dict(zip_longest(names, r.split(None, cuts)))) for at, r in rows]
                return self.records(read_delimited, delimiter=mark, skip_lines=number, header=True)
        return None


def from_objects(items: Any, name: str, *layouts: Columns) -> Iterator[Row]:
    """Rows from dicts, tuples or a DataFrame."""
    items = rows_of(items)
    if not isinstance(items, Iterable):
        raise InputError(f"cannot read {name} from a {type(items).__name__}")
    for number, item in enumerate(items, 1):
        yield from_object(f"{name}, item {number}", item, *layouts)


def from_object(place: str, item: Any, *layouts: Columns) -> Row:
    """The cells of the first layout that the item has all the columns of."""
    item = item._asdict() if hasattr(item, "_asdict") else item
    if isinstance(item, tuple | list):
        return place, item
    for columns in layouts if isinstance(item, Mapping) else ():
        if (positions := _positions(tuple(item), columns)) is not None:
            values = list(item.values())
            return place, [values[position] for position in positions]
    raise InputError(f"{place}: expected {' and '.join(names[0] for names in layouts[-1])}")


def is_record(value: Any, columns: Columns) -> bool:
    return isinstance(value, Mapping) and _positions(tuple(value), columns) is not None


def as_id(place: str, value: object) -> str:
    """Ids are compared as text, whatever their type in Python or in the table."""
    if isinstance(value, float):  # pandas' whole numbers, in a column with a gap
        value = int(value) if value.is_integer() else None
    if isinstance(value, tuple):  # a composite key, as PostgreSQL prints it
        value = json.dumps(value, ensure_ascii=False, default=str)
    if value is None or isinstance(value, Mapping | list) or not str(value).strip():
        raise InputError(f"{place}: an id is missing")
    return as_text(place, str(value))


def as_text(place: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{place}: expected text, found {type(value).__name__}")
    if re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"{place}: the text has a NUL or is not valid Unicode")
    return value.strip()


@lru_cache(maxsize=16)
def _positions(header: tuple[object, ...], columns: Columns) -> list[int] | None:
    names = list(map(_bare, header))
    positions = [[names.index(n) for n in map(_bare, known) if n in names] for known in columns]
    return [found[0] for found in positions] if all(positions) else None


def _bare(name: object) -> str:
    return "".join(filter(str.isalnum, str(name))).lower()
