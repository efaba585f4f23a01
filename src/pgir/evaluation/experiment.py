"""One evaluation from start to end: check everything, search, measure, store."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pgir.client.arguments import as_list
from pgir.client.tables import printable
from pgir.errors import InputError
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.given_runs import cut_run, fit_run, note_strangers, open_run
from pgir.evaluation.metric_names import Metric, parse_metrics
from pgir.evaluation.store import RunStore
from pgir.evaluation.systems import Model, describe_index, name_of, open_ranker, run_ranker
from pgir.evaluation.test_sets import TestSet, some
from pgir.loading.formats.runs import Run

DEFAULT_METRICS = ["nDCG@10", "RR@10", "R@100", "AP@100"]
FULL_DEPTH = 1000
_LEAST_DEPTH = 100


class Experiment:
    """Making one checks all that can be checked without searching."""

    def __init__(
        self,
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
    ) -> None:
        self._test_set, self._store, self._notes = test_set, store, list(test_set.notes)
        self._metrics = [with_depth(m, depth) for m in parse_metrics(metrics or DEFAULT_METRICS)]
        self._depth = depth or max(_LEAST_DEPTH, *(metric.depth or 0 for metric in self._metrics))
        self.labels = [metric.label for metric in self._metrics]
        for metric in self._metrics:
            test_set.judge.check(metric)

        entries = open_entries(test_set, models, runs, encoding, self._notes) or {"bm25": "bm25"}
        self.names = list(entries)
        self.baseline = self.names[0] if baseline is None else baseline
        if self.baseline not in entries:
            raise InputError(f'the baseline "{baseline}" is not among {some(entries)}')
        self._given = {name: run for name, run in entries.items() if isinstance(run, Run)}
        self._rankers = {
            name: open_ranker(test_set, entry, name, mode, entries)
            for name, entry in entries.items()
            if not isinstance(entry, Run)
        }
        self._notes += dict.fromkeys(text for each in self._rankers.values() for text in each.notes)

    def run(self, prefix: str = "") -> Evaluation:
        """`prefix` starts each note in the log."""
        test_set, notes = self._test_set, self._notes
        index = test_set.collection.index
        state = describe_index(index)
        runs = {name: cut_run(run, self._depth) for name, run in self._given.items()}
        for name, ranker in self._rankers.items():
            runs[name] = run_ranker(ranker, test_set, self._depth)
            runs[name].settings |= state
        if describe_index(index) != state:
            notes.append(
                "The table changed during the evaluation, so not all queries saw the same."
            )
        in_order = [runs[name] for name in self.names]
        for run in in_order:
            note_strangers(run, test_set, notes)
        evaluation = Evaluation(
            test_set, self._rankers, in_order, self._metrics, self.baseline, notes
        )
        if self._store and (obstacle := RunStore(index.connection).save(evaluation)):
            notes.append(f"Nothing was stored: {obstacle}.")
        warn([prefix + text for text in notes])
        return evaluation


def open_entries(
    test_set: TestSet, models: Any, runs: Any, encoding: str | None, notes: list[str]
) -> dict[str, Model | Run]:
    """What is to be measured, by name. Text is a model in `models`, and a file in `runs`."""
    entries: dict[str, Model | Run] = {}
    count = 0
    for argument, given in (("models", models), ("runs", runs)):
        for name, entry in _named(argument, given):
            if callable(entry) or (argument == "models" and isinstance(entry, str)):
                name = name or name_of(entry)
            else:
                entry = fit_run(
                    open_run(entry, name, count := count + 1, encoding), test_set, notes
                )
                name = entry.name
            if name in entries:
                raise InputError(
                    f'each model or run must be named once, but "{name}" is repeated',
                    'From Python, you can name them yourself: models={"mine": ..., "theirs": ...}.',
                )
            entries[name] = entry
    return entries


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
    return replace(metric, depth=depth or max(FULL_DEPTH, metric.cutoff or 0))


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
