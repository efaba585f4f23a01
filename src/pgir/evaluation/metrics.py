"""Effectiveness measures: trec_eval's own code where ir_measures has it, and the few it lacks."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean
from typing import Any

from pgir.errors import InputError

RECALL_LEVELS = [level / 10 for level in range(11)]

_SPELLINGS = {
    "P": ["precision", "setp"],
    "R": ["recall", "setr"],
    "F": ["f1", "setf"],
    "Success": ["hitrate", "hit"],
    "RR": ["mrr"],
    "AP": ["map"],
    "Rprec": ["rprecision"],
    "nDCG": [],
    "Bpref": [],
    "IPrec": [],
    "11pt": ["11ptavg"],
    "Specificity": [],
    "AUC": ["roc", "rocauc"],
}
_FAMILIES = {name: usual for usual, rest in _SPELLINGS.items() for name in [usual.lower(), *rest]}
_NAME = re.compile(r"\s*([\w -]+?)\s*(?:\((.*)\))?\s*(?:@\s*([\d.]+))?\s*")


@dataclass(frozen=True)
class Metric:
    """`label` is the name as typed, and `rel` the lowest grade that counts as relevant."""

    label: str
    family: str
    cutoff: int | None = None
    rel: int = 1
    beta: float = 1
    recall: float = 0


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

    def __init__(
        self, judgments: dict[str, dict[str, int]], documents: int, absent: set[str]
    ) -> None:
        self.judgments = judgments
        self._documents = documents
        self._absent = absent

    def measure(self, metric: Metric, rankings: Mapping[str, Sequence[str]]) -> dict[str, float]:
        """A value for every judged query, retrieved or not."""
        top = {query: rankings.get(query, [])[: metric.cutoff] for query in self.judgments}
        if metric.family == "F":
            precisions, recalls = self._standard("P", metric, top), self._standard("R", metric, top)
            return {query: _f(precisions[query], recalls[query], metric.beta) for query in top}
        if metric.family in ("IPrec", "11pt", "Specificity", "AUC"):
            return {q: _from_curve(metric, self.outcome(q, top[q], metric.rel)) for q in top}
        return self._standard(metric.family, metric, top)

    def outcome(self, query: str, ranking: Sequence[str], rel: int = 1) -> Outcome:
        relevant = {id for id, grade in self.judgments[query].items() if grade >= rel}
        found = [id in relevant for id in ranking]
        # An imported run may hold documents that the collection does not.
        others = max(self._documents - len(relevant - self._absent), found.count(False))
        return Outcome(found, len(relevant), others)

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
        # trec_eval sorts again, with ties its own way, so it is given scores that cannot tie.
        run = {q: {id: -float(n) for n, id in enumerate(ids)} for q, ids in top.items() if ids}
        measure = getattr(ir_measures, family)(**options)
        values = ir_measures.pytrec_eval.iter_calc([measure], self.judgments, run)
        return dict.fromkeys(top, 0.0) | {value.query_id: value.value for value in values}


def parse_metric(label: str) -> Metric:
    """Read a name such as nDCG@10, F(beta=2)@5 or AP(rel=2)."""
    found = _NAME.fullmatch(label)
    family = _FAMILIES.get(re.sub(r"[ _-]", "", found[1]).lower()) if found else None
    if not found or not family:
        raise InputError(
            f"unknown metric {label!r}",
            f"Choose one of {', '.join(_SPELLINGS)}, with a cutoff if you like: nDCG@10.",
        )
    allowed = {"nDCG": [], "F": ["rel", "beta"]}.get(family, ["rel"])
    options: dict[str, Any] = {}
    for argument in filter(str.strip, (found[2] or "").split(",")):
        name, _, value = (part.strip() for part in argument.partition("="))
        form = r"[1-9]\d{0,3}" if name == "rel" else r"\d{1,6}\.?\d*|\.\d+"
        if name not in allowed or not re.fullmatch(form, value):
            raise InputError(
                f"cannot read {argument.strip()!r} in metric {label!r}",
                f"{family} takes {' and '.join(allowed) or 'no arguments'}.",
            )
        options[name] = int(value) if name == "rel" else float(value)
    at = found[3]
    if family == "IPrec":
        if not re.fullmatch(r"0|0?\.\d+|1(\.0*)?", at or ""):
            raise InputError(f"{label!r} needs a recall from 0 to 1, as in IPrec@0.5")
        options["recall"] = float(at)
    elif at:
        if not re.fullmatch(r"[1-9]\d{0,8}", at):
            raise InputError(f"the cutoff in {label!r} must be a whole number from 1 to 999999999")
        options["cutoff"] = int(at)
    return Metric(label, family, **options)


def _f(precision: float, recall: float, beta: float) -> float:
    if not precision:
        return 0.0
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall)


def _from_curve(metric: Metric, outcome: Outcome) -> float:
    if metric.family == "Specificity":
        return 1 - outcome.found.count(False) / max(outcome.others, 1)
    if metric.family == "AUC":
        return sum((x2 - x1) * (y1 + y2) / 2 for (x1, y1), (x2, y2) in pairwise(outcome.roc()))
    levels = [metric.recall] if metric.family == "IPrec" else RECALL_LEVELS
    return fmean(outcome.interpolated_precisions(levels))
