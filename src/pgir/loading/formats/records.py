"""What every reader of documents takes and gives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

# Columns that are taken for the key, in order of preference and in any letter case.
KEY_NAMES = ("id", "_id", "doc_id", "docid", "docno", "document_id", "pid")
# The types of file that are a document each.
PAGE_TYPES = ("text", "html")
CHOICES = {"decimal": ("point", "comma"), "dates": ("dmy", "mdy")}

# A document's values; where it stands, such as "a.csv, line" and 7; and about how long it is.
# A plain tuple, because making millions of named ones shows in the time of a load.
Record: TypeAlias = tuple[dict[str, Any], str, int, int]


class Section(NamedTuple):
    """Text that starts with a heading of that level or, at level 0, continues under the last."""

    text: str
    level: int = 0
    heading: str = ""
    page: int | None = None


class SectionedText(str):
    """A file's whole text, which knows its sections."""

    sections: list[Section]


def place(record: Record) -> str:
    return f"{record[1]} {record[2]}"


@dataclass(frozen=True)
class Reading:
    """What the user says of a file, and then what its reader reports in return."""

    file_type: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    skip_lines: int | None = None
    header: bool = False
    columns: Sequence[str] | None = None
    sheet: str | None = None
    skip_footer: int | None = None
    decimal: str | None = None
    dates: str | None = None
    notes: list[str] = field(default_factory=list)
    delimiters: set[str] = field(default_factory=set)
    # The keys of the files that could not be read.
    unread: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Documents:
    """A stream of records, which is empty the second time if it comes from a generator."""

    read: Callable[[], Iterator[Record]]
    name: str = "the collection"
    size: int | None = None
    file_type: str | None = None
    reading: Reading = field(default_factory=Reading)

    @property
    def untyped(self) -> bool:
        """Whether the records spell their numbers and dates as text."""
        return self.file_type in ("csv", "tsv", "excel")
