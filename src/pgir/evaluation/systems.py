"""Anything that ranks, as one kind of thing, and running one over a set of queries."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias

from pgir.client.connections import cursor_on, fetch_all, fetch_value, quote_name
from pgir.client.handle import IndexHandle
from pgir.client.system_text import LEXICAL_MODELS
from pgir.client.systems import System, read_system
from pgir.errors import InputError
from pgir.evaluation.given_runs import respell
from pgir.evaluation.test_sets import TestSet
from pgir.loading.formats.runs import Run, ranking_from
from pgir.vectors.attachment import require_attachment

# Text such as "bm25+rm3", or a function from a query to its results.
Model: TypeAlias = str | Callable[..., Any]


@dataclass(frozen=True)
class Ranker:
    """`search(query_id, k)` gives scores by key, best first: at least the top k, if there are k.

    `model` is the lexical model to explain a score with, if any. A fusion of runs gives the ids of
    documents, where others give those of rows.
    """

    name: str
    search: Callable[[str, int], dict[str, float]]
    model: str | None
    settings: dict[str, Any]
    notes: Sequence[str] = ()
    gives_documents: bool = False


def name_of(model: Model) -> str:
    if isinstance(model, str):
        return model
    function = getattr(model, "func", model)  # that of a functools.partial
    name = getattr(model, "__name__", getattr(function, "__name__", type(function).__name__))
    given = getattr(model, "keywords", None) if not hasattr(model, "__name__") else None
    return f"{name}({', '.join(f'{k}={v}' for k, v in given.items())})" if given else str(name)


def open_ranker(
    test_set: TestSet, model: Model, name: str, mode: str | None, entries: Mapping[str, Model | Run]
) -> Ranker:
    """The text of a model may use the functions and runs among `entries`, by their names."""
    if isinstance(model, str):
        outside = {key: entry for key, entry in entries.items() if not isinstance(entry, str)}
        system = read_system(test_set.collection.index, model, outside)
        return _from_system(test_set, system, name, mode, outside)
    results = _results_of(test_set, model, name)
    return Ranker(name, lambda query, k: results(query), None, {"function": name_of(model)})


def _results_of(
    test_set: TestSet, source: Callable[..., Any] | Run, name: str
) -> Callable[[str], dict[str, float]]:
    """All that a function or a run has for a query, so asking for more need not call it again."""

    @lru_cache(maxsize=1)
    def results(query: str) -> dict[str, float]:
        if isinstance(source, Run):
            return source.scores.get(query, {})
        text = test_set.queries[query]
        scores = ranking_from(f"{name}({text[:60]!r})", source(text))
        spellings = {} if test_set.collection.has_passages else respell(set(scores), test_set)
        return {spellings.get(id, id): score for id, score in scores.items()}

    return results


def _from_system(
    test_set: TestSet,
    system: System,
    name: str,
    mode: str | None,
    outside: Mapping[str, Callable[..., Any] | Run],
) -> Ranker:
    collection, stages = test_set.collection, list(system.stages())
    used = {each.name: outside[each.name] for each in stages if each.method == "outside"}
    sources = {key: _results_of(test_set, source, key) for key, source in used.items()}
    runs = [key for key, source in used.items() if isinstance(source, Run)]
    fuses_only_runs = all(
        each.method == "fuse" or (each.method == "outside" and each.name in runs) for each in stages
    )
    if runs and collection.has_passages and not fuses_only_runs:
        raise InputError(
            f"in {name}, the run {runs[0]} ranks documents but the index ranks passages",
            "Here a run can only be fused with other runs, such as those of an earlier evaluation.",
        )
    reads_rows = any(each.method in ("feedback", "rerank") for each in stages)
    mode = mode if "mode" in system.takes() else None

    def from_outside(key: str, query: str) -> dict[str, float]:
        scores = sources[key](query)
        if not reads_rows:
            return scores
        keys = collection.keys_among(scores)
        return {id: score for id, score in scores.items() if id in keys}

    def search(query: str, k: int) -> dict[str, float]:
        text = test_set.queries[query]
        hits = system.search(
            text, k, columns=[], mode=mode, outside=lambda key: from_outside(key, query)
        )
        return ranking_from(f"{name}, for {text[:60]!r}", hits)

    settings, notes = _settings(system), []
    if "mode" in system.takes():
        settings["mode"] = mode or "any"
    if any(each.method in ("nearest", "hybrid") for each in stages):
        index = system.index
        with cursor_on(index.connection) as cursor:
            settings["vectors"] = asdict(require_attachment(cursor, index.name))
            if fetch_value(cursor, f"SELECT true FROM {quote_name(index.name)}.unembedded(1)"):
                notes = ['Some rows have no embedding; "pgir embed" makes them.']
    # A mistake in the last model should not wait for the others to finish.
    system.search("", 1, columns=[], mode=mode, outside=lambda key: {})
    # A fused or reranked score is no sum over words, so there is no model to explain it with.
    model = system.options["model"] if system.method in ("search", "feedback") else None
    return Ranker(name, search, model, settings, notes, fuses_only_runs)


def _settings(system: System) -> dict[str, Any]:
    """The arguments of a system's stages."""
    options = dict(system.options)
    if system.method == "outside":
        return {"ranker": system.name}
    if system.method == "fuse":
        return {"fuse": options | {"of": [_settings(each) for each in system.inputs]}}
    own: dict[str, Any] = {}
    if system.method in ("search", "feedback", "hybrid"):
        own["model"] = _parameters(system.index, options.pop("model", "bm25"))
    if system.method != "search":
        own["dense" if system.method == "nearest" else system.method] = options
    earlier = _settings(system.inputs[0]) if system.inputs else {}
    return {"after": earlier} | own if earlier.keys() & own.keys() else earlier | own


def _parameters(index: IndexHandle, model: str) -> dict[str, Any]:
    ((ranking,),) = fetch_all(index.connection, "SELECT to_jsonb(pgir.model($1))", [model])
    kept = LEXICAL_MODELS[ranking["name"]]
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
        rows = ranker.search(query, k)
        documents = rows if ranker.gives_documents else collection.best_passages(rows)
        kept = [item for item in documents.items() if item[0] not in excluded]
        if len(kept) >= depth or len(rows) < k:
            return dict(islice(kept, depth))
        k *= 4
