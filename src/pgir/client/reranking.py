"""Reordering the top of a ranking by a model that reads the query and each text together."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pgir.client.arguments import as_list
from pgir.client.results import Hit
from pgir.client.rows import RowCalls, text_of
from pgir.client.steps import Steps
from pgir.encoders import Reranker, checked_scores, open_reranker
from pgir.errors import InputError

_Hit = TypeVar("_Hit", bound=Hit)
DEFAULT_K = 10
_DEFAULT_DEPTH = 100


def reranked(
    index: RowCalls,
    query: str,
    first_stage: Callable[[int, Sequence[str]], Any],
    reranker: Reranker,
    depth: int | None,
    k: int | None,
    skip: int | None,
    columns: Sequence[str] | None,
) -> Steps[list[Any]]:
    """`first_stage(k, columns)` ranks. Every page reorders the same top, so pages never overlap."""
    depth = _whole_number("rerank_depth", depth, _DEFAULT_DEPTH, least=1)
    skip = _whole_number("skip", skip, 0, least=0)
    end = skip + _whole_number("k", k, DEFAULT_K, least=0)
    score = yield index._link.compute(open_reranker, reranker)
    wanted = index.columns if columns is None else as_list("columns", columns)
    hits = yield first_stage(max(depth, end), list(dict.fromkeys([*wanted, *index.fields])))
    if not hits:
        return []
    texts = [text_of([hit.row[field] for field in index.fields]) for hit in hits[:depth]]
    scores = checked_scores((yield index._link.compute(score, query, texts)), len(texts))
    return _in_order(hits, scores, wanted)[skip:end]


def _in_order(hits: list[_Hit], scores: list[float], columns: Sequence[str]) -> list[_Hit]:
    """Hits below the reranked ones keep their order, each scoring 1 less than the one before."""
    lowest = min(scores)
    scores = scores + [lowest - step for step in range(1, len(hits) - len(scores) + 1)]
    best_first = sorted(zip(hits, scores, strict=True), key=lambda pair: -pair[1])
    return [
        replace(hit, rank=rank, score=score, row={name: hit.row[name] for name in columns})
        for rank, (hit, score) in enumerate(best_first, 1)
    ]


def _whole_number(name: str, value: Any, default: int, least: int) -> int:
    if value is None:
        return default
    if not hasattr(value, "__index__") or value < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}")
    return int(value)
