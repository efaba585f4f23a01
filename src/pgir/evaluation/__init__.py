"""Measuring and comparing rankings. The methods `evaluate` and `tune` are the way in."""

from pgir.evaluation.evaluation import Evaluation, Study
from pgir.evaluation.experiment import Experiment
from pgir.evaluation.store import RunStore
from pgir.evaluation.studies import evaluate_each
from pgir.evaluation.test_sets import TestSetOptions, read_test_set
from pgir.evaluation.tuning import Tuning, tune
from pgir.loading.formats.runs import Run, read_run

__all__ = [
    "Evaluation",
    "Experiment",
    "Run",
    "RunStore",
    "Study",
    "TestSetOptions",
    "Tuning",
    "evaluate_each",
    "read_run",
    "read_test_set",
    "tune",
]
