"""An evaluation as one HTML page: what goes into report.html."""

import math
from collections.abc import Mapping
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from pgir.evaluation.comparisons import Comparisons
from pgir.evaluation.measurements import Measurements
from pgir.evaluation.metrics import RECALL_LEVELS, Outcome
from pgir.loading.formats.runs import Run

_STAGES = (
    *("after", "ranker", "fuse", "model", "mode", "feedback", "dense", "hybrid", "vectors"),
    *("sql", "function", "rerank", "folds", "file"),
)
_WORST_QUERIES = 5
_TOP_RESULTS = 3
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]

_Curve = list[tuple[float, float]]


def render(overall: Comparisons, collections: Mapping[str, Measurements]) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        overall=overall,
        sections={name: _section(evaluation) for name, evaluation in collections.items()},
        colours=_COLOURS,
    )


def _section(evaluation: Measurements) -> dict[str, Any]:
    outcomes = {
        model: [
            evaluation.judge.outcome(query, list(run.scores.get(query, ())))
            for query in evaluation.queries
        ]
        for model, run in evaluation.runs.items()
    }
    # A ranking's false positives are a tiny share of a collection, so that axis is logarithmic.
    most_others = max(outcome.others for each in outcomes.values() for outcome in each)
    decades = math.ceil(math.log10(max(most_others, 10)))
    rivals = [model for model in evaluation if model != evaluation.baseline]
    return {
        "evaluation": evaluation,
        "setups": [_setup(run) for run in evaluation.runs.values()],
        "precision_recall": [_precision_recall(each) for each in outcomes.values()],
        "roc": [_roc(each, decades) for each in outcomes.values()],
        "roc_ticks": [(n / decades, f"{10.0 ** (n - decades):g}") for n in range(decades + 1)],
        "differences": {model: list(evaluation.differences(model).items()) for model in rivals},
        "worst": {model: _worst_queries(evaluation, model) for model in evaluation},
    }


def _setup(run: Run) -> dict[str, Any]:
    """What someone needs to know to make the run again."""
    settings = run.settings
    weights = zip(settings.get("fields", []), settings.get("weights") or repeat(1), strict=False)
    return {
        "model": run.name,
        "depth": settings.get("depth", run.longest),
        "analyzer": settings.get("analyzer"),
        "fields": ", ".join(f if weight == 1 else f"{f} × {weight}" for f, weight in weights),
        "documents": settings.get("documents"),
        "parameters": "; ".join(
            f"{name}: {_in_words(settings[name])}" for name in _STAGES if name in settings
        ),
    }


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{name}={_bracketed(each)}" for name, each in value.items() if each not in (None, "")
        )
    return " | ".join(map(_in_words, value)) if isinstance(value, list) else str(value)


def _bracketed(value: Any) -> str:
    return f"({_in_words(value)})" if isinstance(value, dict | list) else str(value)


def _precision_recall(outcomes: list[Outcome]) -> _Curve:
    import numpy

    means = numpy.mean([each.interpolated_precisions(RECALL_LEVELS) for each in outcomes], axis=0)
    return list(zip(RECALL_LEVELS, means, strict=True))


def _roc(outcomes: list[Outcome], decades: int) -> _Curve:
    """The mean true positive rate along the axis, which runs from 0 to 1."""
    import numpy

    rates = numpy.logspace(-decades, 0, 120)
    means = numpy.mean([numpy.interp(rates, *numpy.array(o.roc()).T) for o in outcomes], axis=0)
    return list(zip(numpy.linspace(0, 1, len(rates)), means, strict=True))


def _worst_queries(evaluation: Measurements, model: str) -> list[dict[str, Any]]:
    return [
        {"id": query, "value": value, "results": _results(evaluation, model, query)}
        for query, value in islice(evaluation.shortfalls(model).items(), _WORST_QUERIES)
    ]


def _results(evaluation: Measurements, model: str, query: str) -> list[dict[str, Any]]:
    """The top results, then the most relevant document that is not among them."""
    scores = evaluation.runs[model].scores.get(query, {})
    judged = evaluation.judge.judgments[query]
    ranks = {id: rank for rank, id in enumerate(scores, 1)}
    shown = list(islice(scores, _TOP_RESULTS))
    missed = [id for id, grade in judged.items() if grade > 0 and id not in shown]
    shown += sorted(missed, key=lambda id: (-judged[id], ranks.get(id, math.inf)))[:1]
    index, ranker = evaluation.index, evaluation.rankers.get(model)
    texts = evaluation.collection.texts(shown)
    are_keys = not evaluation.collection.has_passages and len(index._table.key_columns) == 1
    explained = ranker.model if ranker and are_keys else None
    return [
        {
            "id": id,
            "rank": ranks.get(id),
            "score": scores.get(id),
            "grade": judged.get(id),
            "text": texts.get(id),
            "words": index.explain(evaluation.queries[query], id, model=explained)
            if explained and id in texts
            else [],
        }
        for id in shown
    ]
