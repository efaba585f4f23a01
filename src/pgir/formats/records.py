"""What every reader gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

# Columns that are taken for the key, in order of preference and in any letter case.
KEY_NAMES = ("id", "_id", "doc_id", "docid")


class Record(NamedTuple):
    """One document: its values, its line or ordinal, and about how many bytes it took."""

    values: dict[str, Any]
    number: int
    size: int


@dataclass(frozen=True)
class Documents:
    """A stream of records, and what a progress bar or an error message needs to know of it."""

    read: Callable[[], Iterator[Record]]
    path: Path | None = None
    size: int | None = None
    repeatable: bool = False

    def place(self, record: Record) -> str:
        return f"{self.path}, line {record.number}" if self.path else f"document {record.number}"
