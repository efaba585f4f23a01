"""Evaluating the same models on several collections."""

import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from pgir.client.handle import IndexHandle
from pgir.errors import InputError
from pgir.evaluation.evaluation import MEAN, Study
from pgir.evaluation.experiment import Experiment
from pgir.evaluation.test_sets import TestSetOptions, read_test_set, some

_READING = [field.name for field in fields(TestSetOptions)]
_OPTIONS = {*_READING, "only", "models", "metrics", "runs", "baseline", "depth", "mode", "store"}
_FORMS = (
    'Give {"scifact": FOLDER}, {"scifact": (QUERIES, QRELS)}, or a dict of arguments such as'
    ' {"scifact": {"queries": ..., "qrels": ...}}.'
)


def evaluate_each(
    open_index: Callable[[str], IndexHandle], collections: Mapping[str, Any], **shared: Any
) -> Study:
    """A mistake in the last collection is found before the first is searched."""
    if not isinstance(collections, Mapping) or not collections:
        raise InputError("there are no collections to evaluate on", _FORMS)
    if MEAN in collections:
        raise InputError(
            f'"{MEAN}" heads the last columns, so it cannot name a collection',
            f'Choose another name, and give it {{"index": "{MEAN}", ...}}.',
        )
    experiments = {}
    for name, given in collections.items():
        try:
            experiments[name] = _prepare(open_index, {"index": name} | shared | _arguments(given))
        except InputError as error:
            raise InputError(f"{name}: {error.message}", error.hint) from None
    (first_name, first), *others = experiments.items()
    for name, other in others:
        for what, ours, theirs in [
            ("models and runs", first.names, other.names),
            ("metrics", first.labels, other.labels),
            ("baseline", [first.baseline], [other.baseline]),
        ]:
            if set(ours) != set(theirs):
                raise InputError(
                    f"one table needs the same {what} for every collection, but {first_name} has"
                    f" {some(ours)} and {name} has {some(theirs)}"
                )
    return Study({name: each.run(f"{name}: ") for name, each in experiments.items()})


def _arguments(given: Any) -> dict[str, Any]:
    if isinstance(given, str | os.PathLike):
        return {"queries": given, "qrels": given}
    if isinstance(given, tuple | list) and len(given) == 2:
        return {"queries": given[0], "qrels": given[1]}
    if isinstance(given, Mapping) and given.keys() >= {"queries", "qrels"}:
        return dict(given)
    raise InputError("it needs queries and judgments", _FORMS)


def _prepare(open_index: Callable[[str], IndexHandle], arguments: dict[str, Any]) -> Experiment:
    index, queries, qrels = (arguments.pop(name) for name in ("index", "queries", "qrels"))
    if unknown := sorted(arguments.keys() - _OPTIONS):
        raise InputError(f"unknown option {unknown[0]!r}", "The options are those of evaluate.")
    reading = TestSetOptions(*(arguments.pop(name, None) for name in _READING))
    only = arguments.pop("only", None)
    test_set = read_test_set(open_index(index), queries, qrels, reading, only)
    return Experiment(test_set, encoding=reading.encoding, **arguments)
