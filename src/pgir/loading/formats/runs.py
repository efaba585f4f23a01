"""Runs, and TREC's files of them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.loading.formats import cells
from pgir.loading.formats.cells import FilePath


@dataclass
class Run:
    """Scores by query and document, best first. `id` is its number in the tables, once stored."""

    name: str
    scores: dict[str, dict[str, float]] = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict)
    id: int | None = None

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
    """Read a TREC run in trec_eval's order: by score, then by descending id, ignoring the ranks."""
    path = Path(source).expanduser()
    queries: dict[str, dict[str, float]] = {}
    for place, row in cells.split_on_spaces(path, cells.read_text(path, encoding)):
        if len(row) < 6:
            raise InputError(f'{place}: expected "query Q0 document rank score name"')
        query, _, id, _, written, *_ = row
        try:
            score = float(written)
        except ValueError:
            score = math.nan
        if not math.isfinite(score):
            raise InputError(f"{place}: the score {written!r} is not a number")
        if id in queries.setdefault(query, {}):
            raise InputError(f'{place}: document "{id}" is listed twice for query "{query}"')
        queries[query][id] = score
    if not queries:
        raise InputError(f"there are no results in {path}")
    ordered = {
        query: dict(sorted(scores.items(), key=lambda item: item[::-1], reverse=True))
        for query, scores in queries.items()
    }
    return Run(str(source), ordered, {"file": str(source)})


def write_text(path: FilePath, text: str) -> None:
    try:
        Path(path).expanduser().write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
