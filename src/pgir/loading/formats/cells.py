"""What the readers of queries, judgments and runs share: text, rows and named columns."""

import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.delimited import split_rows, trimmed
from pgir.loading.formats.json_text import json_values, skip_comments

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | Mapping[Any, Any] | Iterable[Any]
# Where a row stands, for messages, and its cells.
Row: TypeAlias = tuple[str, Sequence[Any]]
# The headers by which each wanted column is known, best first.
Columns: TypeAlias = tuple[tuple[str, ...], ...]

QUERY_ID = ("query_id", "qid", "topic_id", "question_id")
DOCUMENT_ID = ("doc_id", "corpus_id", "docno", "document_id", "pid", "document", "doc")
_LINES_ABOVE_HEADER = 20


def resolve(source: FilePath, in_folder: str) -> Path:
    path = Path(source).expanduser()
    return path / in_folder if os.path.isdir(path) else path


def read_text(path: Path, encoding: str | None) -> str:
    """A whole file that is not empty, with its lines ending in a line feed."""
    text = files.whole_text(files.on_disk(path), encoding)
    if not text.strip():
        raise InputError(f"{path} is empty")
    return text


def lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    """The place and text of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", line


def split_on_spaces(path: Path, text: str) -> Iterator[Row]:
    """Rows as trec_eval reads them: a line that starts with # is a comment."""
    return ((place, line.split()) for place, line in lines(path, text) if not line.startswith("#"))


def split_on(delimiter: str, path: Path, text: str) -> list[Row]:
    """Rows that are not blank, with a spreadsheet's quoting undone."""
    rows = split_rows(str(path), io.StringIO(text), delimiter)
    return [(f"{path}, line {number}", kept) for number, cells in rows if (kept := trimmed(cells))]


def under_header(path: Path, text: str, columns: Columns, notes: list[str]) -> list[Row] | None:
    """The wanted cells of each row, or None if no line near the top names the columns."""
    top = text.split("\n", _LINES_ABOVE_HEADER)[:_LINES_ABOVE_HEADER]
    for number, line in enumerate(top):
        for delimiter in "\t;,| ":
            names = line.split() if delimiter == " " else line.split(delimiter)
            # A query such as "7 <tab> find a query by id" has the words of a header, too.
            is_prose = delimiter == " " and (
                len(names) > len(columns) + 1 or re.search(r"\d", line)
            )
            if is_prose or any(len(name) > 100 for name in names) or not _positions(names, columns):
                continue
            if any(above.strip(f" \t{delimiter}") for above in top[:number]):
                notes.append(f"{path}: skipped what stands above the header on line {number + 1}.")
            body = "\n" * number + text.split("\n", number)[-1]
            if delimiter == " ":
                return _pick(list(split_on_spaces(path, body)), columns)
            return _pick(split_on(delimiter, path, body), columns)
    return None


def is_json(text: str) -> bool:
    return text.startswith(("{", "["), skip_comments(text))


def from_json(path: Path, text: str) -> list[tuple[str, Any]]:
    """The place and value of each JSON document in a file, be it one or one a line."""
    return [(f"{path}, line {line}", value) for line, value, _ in json_values(str(path), text)]


def from_objects(items: Any, name: str, *layouts: Columns) -> Iterator[Row]:
    """Rows from dicts, tuples or a DataFrame."""
    if hasattr(items, "to_dicts"):  # Polars
        items = items.to_dicts()
    elif hasattr(items, "itertuples"):
        items = (items.reset_index() if any(items.index.names) else items).to_dict("records")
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
        if (positions := _positions(item, columns)) is not None:
            values = list(item.values())
            return place, [values[position] for position in positions]
    raise InputError(f"{place}: expected {' and '.join(names[0] for names in layouts[-1])}")


def is_record(value: Any, columns: Columns) -> bool:
    return isinstance(value, Mapping) and _positions(value, columns) is not None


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


def _pick(rows: list[Row], columns: Columns) -> list[Row]:
    (header_place, header), *body = rows
    positions = _positions(header, columns)
    if positions is None:
        raise InputError(f"{header_place}: cannot read the header")
    picked: list[Row] = []
    for place, cells in body:
        if len(cells) > len(header):
            raise InputError(f"{place}: found {len(cells)} columns under a header of {len(header)}")
        if cells != header:  # files joined end to end repeat it
            picked.append((place, [cells[at] if at < len(cells) else "" for at in positions]))
    return picked


def _positions(header: Iterable[object], columns: Columns) -> list[int] | None:
    return _positions_in(tuple(map(str, header)), columns)


@lru_cache(maxsize=16)
def _positions_in(header: tuple[str, ...], columns: Columns) -> list[int] | None:
    names = list(map(_bare, header))
    positions = [[names.index(n) for n in map(_bare, known) if n in names] for known in columns]
    return [found[0] for found in positions] if all(positions) else None


def _bare(name: str) -> str:
    return "".join(filter(str.isalnum, name)).lower()
