"""What every reader of documents takes and gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

# Columns that are taken for the key, in order of preference and in any letter case.
KEY_NAMES = ("id", "_id", "doc_id", "docid", "docno", "document_id", "pid")

# A document's values; where it stands, such as "a.csv, line" and 7; and about how long it is.
# A plain tuple, because making millions of named ones shows in the time of a load.
Record: TypeAlias = tuple[dict[str, Any], str, int, int]


@dataclass(frozen=True)
class Literal:
    """A value that Python cannot hold, as PostgreSQL writes it."""

    sql_type: str
    text: str

    def __str__(self) -> str:
        return self.text


class StoredNumber(str):
    """The text of a number that a workbook holds as one, so that its point is a decimal point."""


def place(record: Record) -> str:
    return f"{record[1]} {record[2]}"


@dataclass(frozen=True)
class Reading:
    """What the user says of a file, and the notes that its reader makes in return."""

    file_type: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    skip_lines: int | None = None
    header: bool = False
    columns: Sequence[str] | None = None
    sheet: str | None = None
    skip_footer: int | None = None
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Documents:
    """A stream of records. `untyped` ones spell their numbers and dates as text."""

    read: Callable[[], Iterator[Record]]
    name: str = "the collection"
    size: int | None = None
    repeatable: bool = False
    untyped: bool = False
    title_and_text: bool = False
    not_searched: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
