"""One evaluation from start to end: check everything, search, measure, store."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from pgir.client.arguments import as_list
from pgir.client.tables import printable
from pgir.errors import InputError
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.metrics import Metric, parse_metric
from pgir.evaluation.store import RunStore
from pgir.evaluation.systems import describe_index, open_system, run_system
from pgir.evaluation.test_sets import TestSet, note, some
from pgir.index import Index
from pgir.loading.formats.cells import FilePath
from pgir.loading.formats.runs import Run, read_run

DEFAULT_METRICS = ["nDCG@10", "RR@10", "R@100", "AP@100"]
FULL_DEPTH = 1000
_LEAST_DEPTH = 100


def evaluate(
    index: Index,
    test_set: TestSet,
    models: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    *,
    runs: Sequence[FilePath | Run] = (),
    baseline: str | None = None,
    depth: int | None = None,
    mode: str | None = None,
    encoding: str | None = None,
    store: bool = True,
) -> Evaluation:
    notes = list(test_set.notes)
    measures = [parse_metric(label) for label in as_list("metrics", metrics or DEFAULT_METRICS)]
    depth = _depth(depth, measures)
    given = [
        _fit(run if isinstance(run, Run) else read_run(run, encoding), test_set, notes)
        for run in as_list("runs", runs)
    ]
    models = as_list("models", models or ([] if given else ["bm25"]))
    names = [*models, *(run.name for run in given)]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise InputError(f"each model or run must be named once, but {some(repeated)} is repeated")
    if baseline is not None and baseline not in names:
        raise InputError(f'the baseline "{baseline}" is not among {some(names)}')
    systems = [open_system(index, name, mode) for name in models]
    for system in systems:  # a mistake in the last should not wait for the first to finish
        system.search("", k=1, columns=[])
    notes += dict.fromkeys(text for system in systems for text in system.notes)

    state = describe_index(index)
    made = [run_system(system, test_set.queries, depth, state) for system in systems]
    if describe_index(index) != state:
        notes.append("The table changed during the evaluation, so not all queries saw the same.")
    evaluation = Evaluation(
        index, test_set, systems, [*made, *given], measures, baseline or names[0], notes
    )
    if store and (obstacle := RunStore(index.connection).save(evaluation)):
        notes.append(f"Nothing was stored: {obstacle}.")
    warn(notes)
    return evaluation


def warn(notes: Sequence[str]) -> None:
    for text in notes:
        logging.getLogger("pgir").warning("Note: %s", printable(text))


def _depth(depth: int | None, metrics: list[Metric]) -> int:
    if depth is None:
        return max(_LEAST_DEPTH, *(metric.cutoff or FULL_DEPTH for metric in metrics))
    if depth < 1:
        raise InputError(f"the depth must be 1 or more, not {depth}")
    for metric in metrics:
        if depth < (metric.cutoff or 0):
            raise InputError(f"{metric.label} needs more results than the depth of {depth}")
    return depth


def _fit(run: Run, test_set: TestSet, notes: list[str]) -> Run:
    """A run made elsewhere, cut down to the queries that count."""
    queries = test_set.queries
    scores = {id: run.scores[id] for id in queries if id in run.scores}
    if not scores:
        raise InputError(f"{run.name} has none of the judged queries, only {some(run.scores)}")
    known = test_set.left_out | queries.keys()
    note(notes, f"Unknown queries in {run.name} are left out", run.scores, known)
    note(notes, f"Queries missing from {run.name} count as finding nothing", queries, scores)
    return replace(run, scores=scores, id=None)
