"""Reading a metric's name: as pgir, ir_measures or trec_eval spells it."""

import io
import re
from collections.abc import Iterable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

from pgir.client.arguments import as_list
from pgir.errors import InputError

# These take a cutoff and a least grade in any combination, which ir_measures' own do not.
_SPELLINGS = {
    "P": ["precision"],
    "R": ["recall"],
    "F": ["f1"],
    "Success": ["hitrate", "hit"],
    "RR": ["mrr"],
    "AP": ["map"],
    "Rprec": ["rprecision"],
    "nDCG": [],
    "Bpref": [],
    "IPrec": [],
    "11pt": ["11ptavg"],
    "Accuracy": [],
    "Specificity": [],
    "AUC": ["roc", "rocauc"],
}
_FAMILIES = {name: usual for usual, rest in _SPELLINGS.items() for name in [usual.lower(), *rest]}
_NAME = re.compile(r"\s*([\w -]+?)\s*(?:\((.*)\))?\s*(?:@\s*([\d.]+))?\s*")


@dataclass(frozen=True)
class Metric:
    """`label` is the name as typed, and `rel` the lowest grade that counts as relevant.

    `measure` is ir_measures' own, for what is not of a family above. `depth` is how many results
    the metric reads, if not all.
    """

    label: str
    family: str
    cutoff: int | None = None
    rel: int = 1
    beta: float = 1
    recall: float = 0
    judged_only: bool = False
    measure: Any = None
    depth: int | None = None


def parse_metrics(names: Iterable[Any]) -> list[Metric]:
    """One of trec_eval's names may stand for several, as P.5,10 does."""
    metrics = [metric for name in as_list("metrics", names) for metric in _parse(name)]
    return list({metric.label: metric for metric in metrics}.values())


def parse_metric(name: Any) -> Metric:
    metric, *others = _parse(name)
    if others:
        raise InputError(f"{name!r} stands for several metrics", f"Name one: {metric.label}.")
    return metric


def _parse(name: Any) -> list[Metric]:
    import ir_measures

    if isinstance(name, ir_measures.Measure):
        return [_from_measure(str(name), name)]
    if not isinstance(name, str):
        raise InputError(f"a metric is a name or a measure of ir_measures, not {name!r}")
    found = _NAME.fullmatch(name)
    bare = _bare(found[1]) if found else ""
    if found and bare in _FAMILIES and not re.search(r"\b(dcg|gains)\b", found[2] or ""):
        return [_from_family(name, _FAMILIES[bare], found[2] or "", found[3])]
    known = {_bare(each): each for each in ir_measures.measures.registry}
    if found and bare in known:
        try:
            measure = ir_measures.parse_measure(known[bare] + name[found.end(1) :].strip())
        except (ValueError, TypeError):
            raise InputError(f"cannot read the arguments of metric {name!r}") from None
        return [_from_measure(name, measure)]
    # It prints the measures of a group, such as "official", that it lacks.
    with suppress(ValueError), redirect_stdout(io.StringIO()):
        measures = ir_measures.parse_trec_measure(name.strip())
        return [_from_measure(str(m) if measures[1:] else name, m) for m in measures]
    raise InputError(
        f"unknown metric {name!r}",
        f"Choose one of {', '.join(_SPELLINGS)}, with a cutoff if you like: nDCG@10. Any other"
        " that ir_measures has will do too.",
    )


def _from_family(label: str, family: str, arguments: str, at: str | None) -> Metric:
    forms = {"rel": r"[1-9]\d{0,3}", "beta": r"\d{1,6}\.?\d*|\.\d+", "judged_only": "true|false"}
    allowed = {"nDCG": [], "F": ["rel", "beta"]}.get(family, ["rel"]) + ["judged_only"]
    options: dict[str, Any] = {}
    for argument in filter(str.strip, arguments.split(",")):
        name, _, value = (part.strip() for part in argument.lower().partition("="))
        if name == ("recall" if family == "IPrec" else "cutoff") and not at:
            at = value
        elif name not in allowed or not re.fullmatch(forms[name], value):
            raise InputError(
                f"cannot read {argument.strip()!r} in metric {label!r}",
                f"{family} takes {' and '.join(allowed)}.",
            )
        else:
            options[name] = {"rel": int, "beta": float}.get(name, "true".__eq__)(value)
    if family == "IPrec":
        if not re.fullmatch(r"0|0?\.\d+|1(\.0*)?", at or ""):
            raise InputError(f"{label!r} needs a recall from 0 to 1, as in IPrec@0.5")
        options["recall"] = float(at or 0)
    elif at:
        options["cutoff"] = _cutoff(label, at)
    return Metric(label, family, **options)


def _from_measure(label: str, measure: Any) -> Metric:
    params = dict(measure.params)
    is_users_own = hasattr(measure, "runtime_impl")
    # Its Accuracy is not the textbook's, but the chance that a relevant result is above another.
    is_ours = measure.NAME in _SPELLINGS and measure.NAME != "Accuracy"
    if is_ours and not is_users_own and not params.keys() & {"dcg", "gains"}:
        arguments = ",".join(f"{name}={value}" for name, value in params.items())
        return _from_family(label, measure.NAME, arguments, None)
    for name, value in params.items():
        if name not in measure.SUPPORTED_PARAMS:
            raise InputError(
                f"cannot read {name!r} in metric {label!r}",
                f"It takes {', '.join(measure.SUPPORTED_PARAMS) or 'no arguments'}.",
            )
        if measure.SUPPORTED_PARAMS[name].dtype is float and isinstance(value, int):
            params[name] = float(value)
    cutoff = _cutoff(label, str(params["cutoff"])) if "cutoff" in params else None
    if measure.NAME == "RBP" and not is_users_own:
        # Its provider takes only yes or no for relevance, and a ranking that is already cut.
        params = {"rel": 1} | {name: value for name, value in params.items() if name != "cutoff"}
    judged_only = bool(params.pop("judged_only", False))
    return Metric(label, "", cutoff, judged_only=judged_only, measure=type(measure)(**params))


def _cutoff(label: str, written: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", written):
        raise InputError(f"the cutoff in {label!r} must be a whole number from 1 to 999999999")
    return int(written)


def _bare(name: str) -> str:
    return re.sub(r"[ _-]", "", name).lower()
