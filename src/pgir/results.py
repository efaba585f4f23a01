"""The rows that an index returns."""

from dataclasses import dataclass
from typing import Any, TypeAlias
from uuid import UUID

Key: TypeAlias = int | str | UUID


@dataclass(slots=True)
class Hit:
    """A search result. `row` holds the columns of its table row that the caller may read."""

    rank: int
    id: Key
    score: float
    row: dict[str, Any]


@dataclass(slots=True)
class TermScore:
    """What one word of a query adds to a document's score."""

    word: str
    term: str | None
    tf: int | None
    df: int | None
    length: int | None
    idf: float | None
    score: float


@dataclass(slots=True)
class Problem:
    """A disagreement between an index and its table."""

    problem: str
    id: str | None
    term: str | None
    detail: str | None


@dataclass(slots=True)
class Stats:
    documents: int
    tokens: int
    avg_length: float | None
