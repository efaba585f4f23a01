"""Effectiveness measures: trec_eval's own code where ir_measures has it, and the few it lacks."""

from __future__ import annotations

import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from pgir.errors import InputError
from pgir.evaluation.documents import plain_id
from pgir.evaluation.metric_names import Metric
from pgir.loading.formats.judgments import Judgments

RECALL_LEVELS = [level / 10 for level in range(11)]


@dataclass(frozen=True)
class Outcome:
    """One query's ranking, as relevant or not, and how many of each kind there were to find."""

    found: list[bool]
    relevant: int
    others: int

    def interpolated_precisions(self, levels: Sequence[float]) -> list[float]:
        """The best precision at each recall or beyond."""
        ranks = [rank for rank, hit in enumerate(self.found, 1) if hit]
        precisions = [count / rank for count, rank in enumerate(ranks, 1)]
        # trec_eval 10 rounds a level to the nearest whole document; ir_measures has the older rule.
        needed = [max(int(level * self.relevant + 0.5), 1) for level in levels]
        return [max(precisions[count - 1 :], default=0.0) for count in needed]

    def roc(self) -> list[tuple[float, float]]:
        """False and true positive rates, rank by rank. What was not retrieved ties for last."""
        counts = enumerate(accumulate(self.found, initial=0))
        points = [
            ((rank - hits) / max(self.others, 1), hits / max(self.relevant, 1))
            for rank, hits in counts
        ]
        return [*points, (1.0, float(self.relevant > 0))]


class Judge:
    """Measures rankings. `absent` holds the judged documents that the collection lacks."""

    def __init__(self, judgments: Judgments, documents: int, absent: set[str]) -> None:
        self.judgments = judgments
        self.judged = {id for by_document in judgments.values() for id in by_document}
        self.plain_forms = set(map(plain_id, self.judged))
        self._documents = documents
        self._absent = absent

    def check(self, metric: Metric) -> None:
        """Refuse, before any search, a measure that ir_measures cannot work out here."""
        if metric.measure is not None:
            self._evaluator(metric, self._qrels())

    def measure(self, metric: Metric, rankings: Mapping[str, Sequence[str]]) -> dict[str, float]:
        """A value for every judged query, retrieved or not, for which the metric is defined."""
        top = {
            query: self._read(metric, query, rankings.get(query, [])) for query in self.judgments
        }
        if metric.measure is not None:
            return self._other(metric, top)
        if metric.family == "F":
            precisions, recalls = self._standard("P", metric, top), self._standard("R", metric, top)
            return {query: _f(precisions[query], recalls[query], metric.beta) for query in top}
        if metric.family in ("IPrec", "11pt", "Accuracy", "Specificity", "AUC"):
            return {q: _from_curve(metric, self.outcome(q, top[q], metric.rel)) for q in top}
        return self._standard(metric.family, metric, top)

    def outcome(self, query: str, ranking: Sequence[str], rel: int = 1) -> Outcome:
        relevant = {id for id, grade in self.judgments[query].items() if grade >= rel}
        found = [id in relevant for id in ranking]
        # An imported run may hold documents that the collection does not.
        others = max(self._documents - len(relevant - self._absent), found.count(False))
        return Outcome(found, len(relevant), others)

    def best_possible(self, metric: Metric) -> dict[str, float]:
        """What each query scores when its relevant documents come first, the best at the top."""
        ideal = {
            query: sorted((id for id in grades if grades[id] > 0), key=lambda id: -grades[id])
            for query, grades in self.judgments.items()
        }
        return self.measure(metric, ideal)

    def _read(self, metric: Metric, query: str, ranking: Sequence[str]) -> Sequence[str]:
        ranking = ranking[: metric.depth]
        if metric.judged_only:
            ranking = [id for id in ranking if self.judgments[query].get(id, -1) >= 0]
        return ranking[: metric.cutoff]

    def _qrels(self) -> list[Any]:
        import ir_measures

        # Measures that know no subtopics keep a document's last grade, which must be its best.
        return [
            ir_measures.Qrel(query, id, grade, subtopic)
            for query, judged in self.judgments.items()
            for id in judged
            for subtopic, grade in sorted(
                self.judgments.by_subtopic(query, id).items(), key=lambda item: item[1]
            )
        ]

    def _evaluator(self, metric: Metric, qrels: list[Any]) -> Any:
        import ir_measures

        measure = metric.measure
        if "max_rel" in measure.SUPPORTED_PARAMS and "max_rel" not in measure.params:
            measure = measure(max_rel=max(1, *(qrel.relevance for qrel in qrels)))
        try:
            return ir_measures.evaluator([measure], qrels)
        except (AssertionError, ValueError, KeyError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"ir_measures cannot work out {metric.label}: {cause}") from None

    def _other(self, metric: Metric, top: dict[str, Sequence[str]]) -> dict[str, float]:
        measure, qrels = metric.measure, self._qrels()
        if measure.NAME in ("NumQ", "NumRel"):  # trec_eval passes over a query with no results
            top = {query: ["any"] for query in top}
        ids = {id: id for query, ranking in top.items() for id in (query, *ranking)}
        ids |= {qrel.doc_id: qrel.doc_id for qrel in qrels}
        if measure.NAME in ("ERR", "nDCG"):
            # These may go to a Perl script, which takes only numbers for ids.
            ids = {id: str(number) for number, id in enumerate(ids, 1)}
            best = {(ids[qrel.query_id], ids[qrel.doc_id]): qrel for qrel in qrels}
            qrels = [qrel._replace(query_id=q, doc_id=d) for (q, d), qrel in best.items()]
        run = {
            ids[q]: _untied([ids[id] for id in ranking]) for q, ranking in top.items() if ranking
        }
        try:
            values = {v.query_id: v.value for v in self._evaluator(metric, qrels).iter_calc(run)}
        except (ArithmeticError, subprocess.CalledProcessError) as error:
            raise InputError(f"ir_measures cannot work out {metric.label}: {error}") from None
        return {query: float(values[ids[query]]) for query in top if ids[query] in values}

    def _standard(
        self, family: str, metric: Metric, top: dict[str, Sequence[str]]
    ) -> dict[str, float]:
        import ir_measures

        options: dict[str, Any] = {} if family == "nDCG" else {"rel": metric.rel}
        if family == "R" or (family == "P" and not metric.cutoff):
            family = f"Set{family}"
        elif family == "Success":
            options["cutoff"] = max(1, *map(len, top.values()))
        elif family in ("P", "nDCG") and metric.cutoff:
            options["cutoff"] = metric.cutoff
        run = {query: _untied(ranking) for query, ranking in top.items() if ranking}
        measure = getattr(ir_measures, family)(**options)
        values = ir_measures.pytrec_eval.iter_calc([measure], dict(self.judgments), run)
        return dict.fromkeys(top, 0.0) | {value.query_id: value.value for value in values}


def summarise(metric: Metric, values: Iterable[float]) -> float:
    """The mean over the queries or, for a count such as NumRet, the sum."""
    if metric.measure is None:
        return fmean(values)
    total = metric.measure.aggregator()
    for value in values:
        total.add(value)
    return float(total.result())


def _untied(ranking: Sequence[str]) -> dict[str, float]:
    """trec_eval sorts again, with ties its own way, so it is given scores that cannot tie."""
    return {id: float(len(ranking) - above) for above, id in enumerate(ranking)}


def _f(precision: float, recall: float, beta: float) -> float:
    if not precision:
        return 0.0
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def _from_curve(metric: Metric, outcome: Outcome) -> float:
    if metric.family == "Accuracy":
        right = outcome.found.count(True) + outcome.others - outcome.found.count(False)
        return right / (outcome.relevant + outcome.others)
    if metric.family == "Specificity":
        return 1 - outcome.found.count(False) / max(outcome.others, 1)
    if metric.family == "AUC":
        return sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(outcome.roc()))
    levels = [metric.recall] if metric.family == "IPrec" else RECALL_LEVELS
    return fmean(outcome.interpolated_precisions(levels))
