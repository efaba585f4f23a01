"""Measuring and comparing rankings. `Index.evaluate` and `Index.tune` are the way in."""

from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.experiment import evaluate
from pgir.evaluation.store import RunStore
from pgir.evaluation.test_sets import TestSetOptions, read_test_set
from pgir.evaluation.tuning import Tuning, tune
from pgir.loading.formats.runs import Run, read_run

__all__ = [
    "Evaluation",
    "Run",
    "RunStore",
    "TestSetOptions",
    "Tuning",
    "evaluate",
    "read_run",
    "read_test_set",
    "tune",
]
