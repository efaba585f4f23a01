"""An evaluation as one HTML page: what goes into report.html."""

import math
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
import numpy

from pgir.evaluation.documents import find_documents
from pgir.evaluation.evaluation import Evaluation
from pgir.evaluation.metrics import RECALL_LEVELS, Outcome

_WORST_QUERIES = 5
_TOP_RESULTS = 3
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]

_Curve = list[tuple[float, float]]


def render(evaluation: Evaluation) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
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
    return environment.get_template("report.html").render(
        evaluation=evaluation,
        metric=evaluation.metrics[0],
        colours=_COLOURS,
        precision_recall=[_precision_recall(each) for each in outcomes.values()],
        roc=[_roc(each, decades) for each in outcomes.values()],
        roc_ticks=[(n / decades, f"{10.0 ** (n - decades):g}") for n in range(decades + 1)],
        differences={model: list(evaluation.differences(model).items()) for model in rivals},
        worst={model: _worst_queries(evaluation, model) for model in evaluation},
    )


def _precision_recall(outcomes: list[Outcome]) -> _Curve:
    means = numpy.mean([each.interpolated_precisions(RECALL_LEVELS) for each in outcomes], axis=0)
    return list(zip(RECALL_LEVELS, means, strict=True))


def _roc(outcomes: list[Outcome], decades: int) -> _Curve:
    """The mean true positive rate along the axis, which runs from 0 to 1."""
    rates = numpy.logspace(-decades, 0, 120)
    means = numpy.mean([numpy.interp(rates, *numpy.array(o.roc()).T) for o in outcomes], axis=0)
    return list(zip(numpy.linspace(0, 1, len(rates)), means, strict=True))


def _worst_queries(evaluation: Evaluation, model: str) -> list[dict[str, Any]]:
    values = evaluation.measurements[model][evaluation.metrics[0]]
    return [
        {"id": query, "value": values[query], "results": _results(evaluation, model, query)}
        for query in sorted(values, key=values.__getitem__)[:_WORST_QUERIES]
    ]


def _results(evaluation: Evaluation, model: str, query: str) -> list[dict[str, Any]]:
    """The top results, then the most relevant document that is not among them."""
    scores = evaluation.runs[model].scores.get(query, {})
    judged = evaluation.judge.judgments[query]
    ranks = {id: rank for rank, id in enumerate(scores, 1)}
    shown = list(islice(scores, _TOP_RESULTS))
    missed = [id for id, grade in judged.items() if grade > 0 and id not in shown]
    shown += sorted(missed, key=lambda id: (-judged[id], ranks.get(id, math.inf)))[:1]
    index, system = evaluation.index, evaluation.systems.get(model)
    texts = find_documents(index, shown, texts=True)
    return [
        {
            "id": id,
            "rank": ranks.get(id),
            "score": scores.get(id),
            "grade": judged.get(id),
            "text": texts.get(id),
            "words": index.explain(evaluation.queries[query], id, model=system.model)
            if system and system.model and id in texts
            else [],
        }
        for id in shown
    ]
