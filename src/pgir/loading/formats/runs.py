"""Runs: from TREC's files, from DataFrames and from dicts."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.extras import require
from pgir.loading.formats import cells
from pgir.loading.formats.cells import FilePath

_IDS = ((*cells.QUERY_ID, "topic"), (*cells.DOCUMENT_ID, "id"))
_SCORE, _RANK = ("score",), ("rank",)


@dataclass
class Run:
    """Scores by query and document, best first. `id` is its number in the tables, once stored."""

    name: str
    scores: dict[str, dict[str, float]] = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict)
    id: int | None = None

    @property
    def longest(self) -> int:
        """The most results that it has for a query."""
        return max(map(len, self.scores.values()), default=0)

    def rankings(self) -> dict[str, list[str]]:
        return {query: list(scores) for query, scores in self.scores.items()}

    def results(self) -> Table:
        return Table(
            {"query_id": query, "rank": rank, "doc_id": id, "score": score}
            for query, scores in self.scores.items()
            for rank, (id, score) in enumerate(scores.items(), 1)
        )

    def to_trec(self) -> str:
        return "".join(self._trec_lines())

    def write_trec(self, path: FilePath) -> None:
        write_text(path, self.to_trec())

    def _trec_lines(self) -> Iterator[str]:
        require("eval")
        from numpy import float32, nextafter

        tag = "".join(self.name.split())
        for query, scores in self.scores.items():
            above = float32("inf")
            for rank, (id, score) in enumerate(scores.items(), 1):
                if re.search(r"^#|\s", query + id):
                    raise InputError(
                        f"a TREC file cannot hold query {query!r} with document {id!r}",
                        "Its ids have no spaces, and a query's does not start with #.",
                    )
                # trec_eval sorts by score in single precision, so a tie is lowered by one step.
                if float32(score) >= above:
                    score = float(nextafter(above, float32("-inf")))
                above = float32(score)
                yield f"{query} Q0 {id} {rank} {score!r} {tag}\n"


def read_run(source: FilePath, encoding: str | None = None) -> Run:
    """Read a run in trec_eval's order: by score, then by descending id."""
    file = cells.TextFile(source, "", encoding, [])
    if file.is_json:
        queries = run_from_python(file.name, file.json(_IDS[0])).scores
    else:
        queries = _from_rows(file.name, [(place, line.split()) for place, line in file.lines()])
    ordered = {
        query: dict(sorted(scores.items(), key=lambda item: item[::-1], reverse=True))
        for query, scores in queries.items()
    }
    return Run(str(source), ordered, {"file": str(source)})


def _from_rows(name: str, rows: list[cells.Row]) -> dict[str, dict[str, float]]:
    """TREC's six columns, or MS MARCO's three, the last of which is a rank or a score."""
    if not rows:
        raise InputError(f"there are no results in {name}")
    is_short = len(rows[0][1]) == 3
    queries: dict[str, dict[str, float]] = {}
    for place, row in rows:
        if len(row) != 3 if is_short else len(row) < 6:
            layouts = '"query Q0 document rank score name", or "query document rank"'
            raise InputError(f"{place}: expected {layouts} on every line")
        query, id, written = row if is_short else row[:5:2]
        if id in queries.setdefault(query, {}):
            raise InputError(f'{place}: document "{id}" is listed twice for query "{query}"')
        queries[query][id] = _score(place, written)
    if not (is_short and all(row[2].isdigit() for _, row in rows)):
        return queries
    if any(min(r.values()) > 1 or len(set(r.values())) < len(r) for r in queries.values()):
        raise InputError(
            f"{name}: cannot tell whether the third column is a rank or a score",
            "Count each query's ranks from 1, or write scores with a decimal point.",
        )
    return {query: {id: -rank for id, rank in ranks.items()} for query, ranks in queries.items()}


def run_from_python(name: str, source: Any) -> Run:
    """From {query: ranking}, or from a DataFrame or rows of a query, a document and a score."""
    if not isinstance(source, Mapping):
        source = _by_query(name, source)
    if not source:
        raise InputError(f"there are no results in {name}")
    places = {query: f"{name}[{query!r}]" for query in source}
    return Run(name, {cells.as_id(at, q): ranking_from(at, source[q]) for q, at in places.items()})


def ranking_from(place: str, results: Any) -> dict[str, float]:
    """Best first, from {id: score}, or from hits, pairs or ids. Ties stay in the order given."""
    if hasattr(results, "columns"):
        layouts = (_IDS[1], _SCORE), (_IDS[1],)
        results = [row for _, row in cells.from_objects(results, place, *layouts)]
    elif hasattr(results, "items"):
        results = results.items()
    if isinstance(results, str) or not isinstance(results, Iterable):
        raise InputError(
            f"{place}: expected results, but found {type(results).__name__}",
            "Give {id: score}, or a list of hits, of (id, score) pairs or of ids.",
        )
    scores: dict[str, float] = {}
    are_ranked = False
    for rank, result in enumerate(results, 1):
        if hasattr(result, "id") and hasattr(result, "score"):
            result, are_ranked = (result.id, result.score), hasattr(result, "rank")
        elif isinstance(result, Mapping):
            result = cells.from_object(place, result, (_IDS[1], _SCORE))[1]
        key, *score = result if isinstance(result, tuple | list) else [result]
        if len(score) > 1:
            raise InputError(f"{place}: expected an id and a score, but found {result!r}")
        if (id := cells.as_id(place, key)) in scores:
            raise InputError(f'{place}: document "{id}" is listed twice')
        scores[id] = _score(place, score[0]) if score else 1 / rank
    return scores if are_ranked else dict(sorted(scores.items(), key=lambda item: -item[1]))


def _by_query(name: str, items: Any) -> dict[str, list[tuple[Any, Any]]]:
    """A rank settles ties, and stands in for a missing score."""
    has_only_ranks = hasattr(items, "columns") and not cells.is_record(
        dict.fromkeys(items.columns), (_SCORE,)
    )
    layouts = (*_IDS, _SCORE, _RANK), (*_IDS, _RANK if has_only_ranks else _SCORE)
    rows = []
    for place, row in cells.from_objects(items, name, *layouts):
        if len(row) not in (3, 4):
            raise InputError(f"{place}: expected a query, a document and a score")
        score = _score(place, row[2]) * (-1 if has_only_ranks else 1)
        rank = _score(place, row[3]) if row[3:] else 0
        rows.append((rank, cells.as_id(place, row[0]), row[1], score))
    queries: dict[str, list[tuple[Any, Any]]] = {}
    for _, query, id, score in sorted(rows, key=lambda row: row[0]):
        queries.setdefault(query, []).append((id, score))
    return queries


def _score(place: str, written: Any) -> float:
    try:
        score = float(written)
    except (TypeError, ValueError):
        score = math.nan
    if not math.isfinite(score):
        raise InputError(f"{place}: the score {written!r} is not a number")
    return score


def write_text(path: FilePath, text: str) -> None:
    try:
        Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
        Path(path).expanduser().write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
