"""Choosing BM25's parameters on some queries, and measuring the choice on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from pgir.client.models import bm25
from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.experiment import DEFAULT_METRICS, FULL_DEPTH, evaluate, warn
from pgir.evaluation.metrics import parse_metric
from pgir.evaluation.systems import open_system, run_system
from pgir.evaluation.test_sets import TestSet, some
from pgir.index import Index

_K1 = (0.6, 0.9, 1.2, 1.5, 2.0)
_B = (0.3, 0.5, 0.75, 0.9)


@dataclass(repr=False)
class Tuning:
    """`train` has a row per setting, best first. `test` compares the best with the defaults."""

    best: str
    train: Table
    test: Evaluation

    def __repr__(self) -> str:
        return (
            f"On the training queries:\n{self.train}\n\nBest: {self.best}\n\n"
            f"On the test queries:\n{self.test}"
        )

    def _repr_html_(self) -> str:
        return (
            f"<p>On the training queries:</p>{self.train._repr_html_()}"
            f"<p>On the test queries:</p>{self.test._repr_html_()}"
        )


def tune(
    index: Index,
    training: TestSet,
    testing: TestSet,
    label: str | None,
    k1_values: Sequence[float] | None,
    b_values: Sequence[float] | None,
    variant: str | None,
    store: bool,
) -> Tuning:
    metric = parse_metric(label or DEFAULT_METRICS[0])
    if shared := [id for id in training.queries if id in testing.queries]:
        raise InputError(
            f"queries are in both the training and the test judgments: {some(shared)}",
            "A setting chosen on a query looks better on it than it is. Split the judgments.",
        )
    grid = {
        (k1, b): open_system(index, bm25(k1, b, variant), None)
        for k1, b in product(k1_values or _K1, b_values or _B)
    }
    warn(training.notes)
    train = Table()
    for (k1, b), system in grid.items():
        run = run_system(system, training.queries, metric.cutoff or FULL_DEPTH, {})
        mean = fmean(training.judge.measure(metric, run.rankings()).values())
        train.append({"k1": k1, "b": b, metric.label: mean})
    train.sort(key=lambda row: -row[metric.label])
    best = grid[train[0]["k1"], train[0]["b"]].name
    models = [bm25(variant=variant) if variant else "bm25", best]
    return Tuning(best, train, evaluate(index, testing, models, [metric.label], store=store))
