"""The rows that an index returns."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeAlias
from uuid import UUID

Key: TypeAlias = int | str | UUID | tuple[Any, ...]


def read_key(value: Any) -> Key:
    """A composite key arrives as a JSON array. As a tuple, it can key a dictionary."""
    key: Key = tuple(value) if isinstance(value, list) else value
    return key


@dataclass(slots=True)
class Hit:
    """A search result. `row` holds the columns of its table row that the caller may read."""

    rank: int
    id: Key
    score: float
    row: dict[str, Any]


@dataclass(slots=True)
class HybridHit(Hit):
    """A fused result, with its rank in each list, or None where a list lacks it."""

    lexical_rank: int | None
    dense_rank: int | None


@dataclass(slots=True)
class PageHit(Hit):
    """A search result with a passage of each highlighted field, and the best of those."""

    snippet: str | None
    snippets: dict[str, str | None] = field(default_factory=dict)


@dataclass(slots=True)
class Range:
    """A column's least and greatest value among the matches, and a count for each interval."""

    min: Any
    max: Any
    counts: list[int]


@dataclass(slots=True)
class Page:
    """Some of the hits, figures on all the matches, and how the query was read."""

    hits: list[PageHit]
    total: int
    facets: dict[str, dict[str | None, int]]
    ranges: dict[str, Range] = field(default_factory=dict)
    corrected: dict[str, str] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Neighbour:
    """A row near a vector."""

    rank: int
    id: Key
    distance: float
    row: dict[str, Any]

    @property
    def score(self) -> float:
        """Higher is better, as in a `Hit`."""
        return 0.0 - self.distance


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
class Suggestion:
    """Another spelling of a query, its edit distance, and how many documents have all its words."""

    suggestion: str
    distance: int
    df: int


@dataclass(slots=True)
class TopTerm:
    """A term, in how many of the chosen documents it occurs, and in how many of all."""

    term: str
    word: str
    documents: int
    df: int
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


@dataclass(slots=True)
class Attachment:
    """A row of the view `pgir.vectors`."""

    source: str
    embedding: str
    type: str
    dimensions: int | None
    metric: str
    method: str
    index: str | None
    model: str | None
    query_prefix: str | None
    passage_prefix: str | None
    clear_on_change: bool


@dataclass(slots=True)
class IndexInfo:
    """A row of the view `pgir.indexes`."""

    name: str
    source: str
    key: str
    fields: list[str]
    weights: list[int]
    analyzer: str
    documents: int | None
    size: int
    pending: int | None
    attributes: list[str] = field(default_factory=list)
    key_columns: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Progress:
    """A row of the view `pgir.progress`: a build that is under way."""

    name: str
    phase: str
    since: datetime


@dataclass(slots=True)
class Token:
    position: int
    term: str


Ranked: TypeAlias = Hit | Neighbour
