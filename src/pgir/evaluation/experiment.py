"""One evaluation from start to end: check everything, search, measure, store."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pgir.client.arguments import as_list
from pgir.client.handle import IndexHandle
from pgir.client.tables import printable
from pgir.errors import InputError
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.given_runs import fit_run, open_run
from pgir.evaluation.metric_names import Metric, parse_metrics
from pgir.evaluation.store import RunStore
from pgir.evaluation.systems import describe_index, name_of, open_ranker, run_ranker
from pgir.evaluation.test_sets import TestSet, some
from pgir.loading.formats.runs import Run

DEFAULT_METRICS = ["nDCG@10", "RR@10", "R@100", "AP@100"]
_FULL_DEPTH = 1000
_LEAST_DEPTH = 100


def evaluate(
    index: IndexHandle,
    test_set: TestSet,
    models: Iterable[Any] | None = None,
    metrics: Sequence[Any] | None = None,
    *,
    runs: Iterable[Any] = (),
    baseline: str | None = None,
    depth: int | None = None,
    mode: str | None = None,
    encoding: str | None = None,
    store: bool = True,
) -> Evaluation:
    notes = list(test_set.notes)
    measures = [with_depth(metric, depth) for metric in parse_metrics(metrics or DEFAULT_METRICS)]
    depth = depth or max(_LEAST_DEPTH, *(metric.depth or 0 for metric in measures))
    for metric in measures:
        test_set.judge.check(metric)

    entries: list[tuple[str, Any]] = []
    count = 0
    for argument, given in (("models", models), ("runs", runs)):
        for name, entry in _named(argument, given):
            if argument == "models" and (isinstance(entry, str) or callable(entry)):
                entries.append((name or name_of(entry), entry))
            else:
                run = open_run(entry, name, count := count + 1, encoding)
                entries.append((run.name, fit_run(run, test_set, depth, notes)))
    entries = entries or [("bm25", "bm25")]
    names = [name for name, _ in entries]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(
            f"each model or run must be named once, but {some(repeated)} is repeated",
            'From Python, you can name them yourself: models={"mine": ..., "theirs": ...}.',
        )
    if baseline is not None and baseline not in names:
        raise InputError(f'the baseline "{baseline}" is not among {some(names)}')
    rankers = {n: open_ranker(index, e, n, mode) for n, e in entries if not isinstance(e, Run)}
    notes += dict.fromkeys(text for ranker in rankers.values() for text in ranker.notes)

    state = describe_index(index)
    made = {name: run_ranker(ranker, test_set, depth) for name, ranker in rankers.items()}
    for run in made.values():
        run.settings |= state
    if describe_index(index) != state:
        notes.append("The table changed during the evaluation, so not all queries saw the same.")
    every_run = [made.get(name, entry) for name, entry in entries]
    evaluation = Evaluation(test_set, rankers, every_run, measures, baseline or names[0], notes)
    if store and (obstacle := RunStore(index.connection).save(evaluation)):
        notes.append(f"Nothing was stored: {obstacle}.")
    warn(notes)
    return evaluation


def warn(notes: Sequence[str]) -> None:
    for text in notes:
        logging.getLogger("pgir").warning("Note: %s", printable(text))


def with_depth(metric: Metric, depth: int | None) -> Metric:
    """How far a metric reads depends on it alone, so that adding another does not change it."""
    if depth is not None and depth < 1:
        raise InputError(f"the depth must be 1 or more, not {depth}")
    if depth is not None and depth < (metric.cutoff or 0):
        raise InputError(f"{metric.label} needs more results than the depth of {depth}")
    if metric.cutoff and not metric.judged_only:
        return replace(metric, depth=metric.cutoff)
    return replace(metric, depth=depth or max(_FULL_DEPTH, metric.cutoff or 0))


def _named(argument: str, given: Any) -> list[tuple[str | None, Any]]:
    if given is None:
        return []
    is_one_run = isinstance(given, Mapping) and any(
        isinstance(by_query, Mapping)
        and any(isinstance(value, int | float) for value in by_query.values())
        for by_query in given.values()
    )
    if is_one_run or callable(given) or isinstance(given, Run) or hasattr(given, "columns"):
        return [(None, given)]
    if isinstance(given, Mapping):
        return [(str(name), entry) for name, entry in given.items()]
    return [(None, entry) for entry in as_list(argument, given)]
