"""Choosing a model's parameters on some queries, and measuring the choice on others."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.experiment import (
    DEFAULT_METRICS,
    FULL_DEPTH,
    Experiment,
    open_entries,
    warn,
    with_depth,
)
from pgir.evaluation.grids import settings_of, with_parameters
from pgir.evaluation.metric_names import parse_metric
from pgir.evaluation.systems import Model, describe_index, name_of, open_ranker, run_ranker
from pgir.evaluation.test_sets import TestSet, some
from pgir.loading.formats.runs import Run

_FOLDS = 5


@dataclass(repr=False)
class Tuning:
    """`train` has a row per setting, best first. `test` compares the choice with the untuned model.

    Under cross-validation, `folds` has the setting that the other folds chose for each.
    """

    best: str
    parameters: dict[str, Any]
    train: Table
    test: Evaluation
    folds: Table = field(default_factory=Table)

    def __repr__(self) -> str:
        return "\n\n".join(f"{title}\n{part or ''}".strip() for title, part in self._parts())

    def _repr_html_(self) -> str:
        return "".join(f"<p>{t}</p>{part._repr_html_()}" for t, part in self._parts() if part)

    def _parts(self) -> list[tuple[str, Table | Evaluation | None]]:
        best = (f"Best: {self.best}", None)
        if not self.folds:
            return [
                ("On the training queries:", self.train),
                best,
                ("On the test queries:", self.test),
            ]
        return [
            ("On all the queries:", self.train),
            best,
            ("Chosen for each fold on the others:", self.folds),
            ("Each query under its fold's choice:", self.test),
        ]


def tune(
    training: TestSet,
    testing: TestSet | None,
    model: Model,
    grid: Mapping[str, Sequence[Any]],
    label: Any,
    *,
    runs: Any,
    folds: int | None,
    depth: int | None,
    mode: str | None,
    encoding: str | None,
    store: bool,
) -> Tuning:
    """Without `testing`, it cross-validates."""
    label = label or DEFAULT_METRICS[0]
    metric = with_depth(parse_metric(label), depth)
    # The choice needs only what the metric reads, but its run will be measured by others too.
    depth = depth or max(FULL_DEPTH, metric.depth or 0)
    training.judge.check(metric)
    groups = _held_out(training, testing, folds)
    settings = settings_of(grid)
    models = [with_parameters(model, setting) for setting in settings]
    entries = open_entries(training, None, runs, encoding, [])
    rankers = [open_ranker(training, each, name_of(each), mode, entries) for each in models]
    values = [
        training.judge.measure(metric, run_ranker(ranker, training, metric.depth or 0).rankings())
        for ranker in rankers
    ]

    def mean(choice: int, but: Iterable[str] = ()) -> float:
        left_out = set(but)
        return fmean([v for query, v in values[choice].items() if query not in left_out] or [0])

    order = sorted(range(len(settings)), key=lambda choice: -mean(choice))
    train = Table(settings[choice] | {metric.label: mean(choice)} for choice in order)
    best, chosen = rankers[order[0]].name, Table()
    rivals: dict[str, Any] = {name_of(model): model}
    if testing:
        warn(training.notes)
        rivals[best] = models[order[0]]
    else:
        scores: dict[str, dict[str, float]] = {}
        for number, queries in enumerate(groups, 1):
            choice = max(range(len(settings)), key=lambda choice: mean(choice, but=queries))
            scores |= run_ranker(rankers[choice], training, depth, queries).scores
            chosen.append({"fold": number, "queries": len(queries), **settings[choice]})
        name = f"{name_of(model)}, tuned"
        rivals[name] = Run(
            name,
            scores,
            describe_index(training.collection.index) | {"depth": depth, "folds": chosen},
        )
    test = Experiment(
        testing or training,
        rivals,
        [label],
        runs=runs,
        depth=depth,
        mode=mode,
        encoding=encoding,
        store=store,
    ).run()
    return Tuning(best, settings[order[0]], train, test, chosen)


def _held_out(training: TestSet, testing: TestSet | None, folds: int | None) -> list[list[str]]:
    """The queries of each fold, which are the same every time. Test judgments need none."""
    if testing:
        if folds is not None:
            raise InputError("folds are for one set of judgments", "Leave out --test or --folds.")
        if shared := [id for id in training.queries if id in testing.queries]:
            raise InputError(
                f"queries are in both the training and the test judgments: {some(shared)}",
                "A setting chosen on a query looks better on it than it is. Split the judgments,"
                " or give one set to cross-validate on.",
            )
        return []
    queries = sorted(training.queries)
    folds = min(_FOLDS, len(queries)) if folds is None else folds
    if not 2 <= folds <= len(queries):
        raise InputError(f"cannot cross-validate with {folds} fold(s) on {len(queries)} queries")
    random.Random(0).shuffle(queries)
    return [queries[start::folds] for start in range(folds)]
