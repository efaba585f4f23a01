"""Anything that ranks, as one kind of thing, and running one over a set of queries."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any, TypeAlias

from pgir.client.connections import cursor_on, fetch_all, fetch_value, quote_name
from pgir.client.handle import IndexHandle
from pgir.client.systems import read_system
from pgir.evaluation.test_sets import TestSet
from pgir.loading.formats.runs import Run, ranking_from
from pgir.vectors.attachment import require_attachment

# Text such as "bm25+rm3", or a function from a query to its results.
Model: TypeAlias = str | Callable[..., Any]

# Each lexical model's arguments, and where its value in SQL keeps them.
_PARAMETERS = {
    "bm25": {name: name for name in ("variant", "k1", "b", "k3")},
    "tfidf": {"scheme": "variant"},
    "dirichlet": {"mu": "smoothing"},
    "jelinek_mercer": {"lambda": "smoothing"},
}


@dataclass(frozen=True)
class Ranker:
    """`search(text, k)` gives scores by key, best first: at least the top k, if there are k.

    `model` is the lexical model to explain a score with, if any.
    """

    name: str
    search: Callable[[str, int], dict[str, float]]
    model: str | None
    settings: dict[str, Any]
    notes: Sequence[str] = ()


def name_of(model: Model) -> str:
    if isinstance(model, str):
        return model
    function = getattr(model, "func", model)  # that of a functools.partial
    name = getattr(model, "__name__", getattr(function, "__name__", type(function).__name__))
    given = getattr(model, "keywords", None) if not hasattr(model, "__name__") else None
    return f"{name}({', '.join(f'{k}={v}' for k, v in given.items())})" if given else str(name)


def open_ranker(index: IndexHandle, model: Model, name: str, mode: str | None) -> Ranker:
    if isinstance(model, str):
        return _from_text(index, model, name, mode)
    last: dict[str, dict[str, float]] = {}

    def search(text: str, k: int) -> dict[str, float]:
        # A function gives all that it has, so asking for more need not call it again.
        if text not in last:
            last.clear()
            last[text] = ranking_from(f"{name}({text[:60]!r})", model(text))
        return last[text]

    return Ranker(name, search, None, {"function": name_of(model)})


def _from_text(index: IndexHandle, text: str, name: str, mode: str | None) -> Ranker:
    system = read_system(index, text)
    method, options = system.method, dict(system.options)
    settings: dict[str, Any] = {}
    model, notes = None, []
    if method in ("search", "feedback", "hybrid"):
        model = options.pop("model", "bm25")
        settings = {"model": _parameters(index, model), "mode": mode or "any"}
    else:
        mode = None
    if method != "search":
        settings["dense" if method == "nearest" else method] = options
    if system.rerank is not None:
        settings["rerank"] = system.rerank
    if method in ("nearest", "hybrid"):
        with cursor_on(index.connection) as cursor:
            settings["vectors"] = asdict(require_attachment(cursor, index.name))
            if fetch_value(cursor, f"SELECT true FROM {quote_name(index.name)}.unembedded(1)"):
                notes = ['Some rows have no embedding; "pgir embed" makes them.']

    def search(query: str, k: int) -> dict[str, float]:
        hits = system.search(query, k, columns=[], mode=mode)
        return ranking_from(f"{name}, for {query[:60]!r}", hits)

    search("", 1)  # a mistake in the last model should not wait for the others to finish
    # A fused or reranked score is no sum over words, so there is no model to explain it with.
    is_a_sum = method != "hybrid" and system.rerank is None
    return Ranker(name, search, model if is_a_sum else None, settings, notes)


def _parameters(index: IndexHandle, model: str) -> dict[str, Any]:
    ((ranking,),) = fetch_all(index.connection, "SELECT to_jsonb(pgir.model($1))", [model])
    kept = _PARAMETERS.get(ranking["name"], {})
    return {"name": ranking["name"]} | {name: ranking[place] for name, place in kept.items()}


def describe_index(index: IndexHandle) -> dict[str, Any]:
    """What a run's scores depend on, apart from the system."""
    with cursor_on(index.connection) as cursor:
        definition: dict[str, Any] = fetch_value(
            cursor,
            "SELECT jsonb_build_object('analyzer', analyzer, 'fields', fields, 'weights', weights)"
            " FROM pgir.indexes WHERE name = $1",
            index.name,
        )
    return definition | asdict(index.stats())


def run_ranker(
    ranker: Ranker, test_set: TestSet, depth: int, queries: Iterable[str] | None = None
) -> Run:
    from tqdm import tqdm

    chosen = list(test_set.queries if queries is None else queries)
    shown = tqdm(chosen, ranker.name, leave=False, disable=not sys.stderr.isatty())
    scores = {query: _top_documents(ranker, test_set, query, depth) for query in shown}
    return Run(ranker.name, scores, ranker.settings | {"depth": depth})


def _top_documents(ranker: Ranker, test_set: TestSet, query: str, depth: int) -> dict[str, float]:
    """Asks for more rows until they make enough documents: several may be passages of one."""
    collection, excluded = test_set.collection, test_set.excluded[query]
    k = (depth + len(excluded)) * (4 if collection.has_passages else 1)
    while True:
        rows = ranker.search(test_set.queries[query], k)
        kept = [item for item in collection.best_passages(rows).items() if item[0] not in excluded]
        if len(kept) >= depth or len(rows) < k:
            return dict(islice(kept, depth))
        k *= 4
