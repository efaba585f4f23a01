"""Ranking models, spelled as the text that `pgir.model()` reads and checks in SQL."""

import re
from typing import Any

from pgir.errors import InputError

# The plus sign must stand outside the model's brackets: bm25(variant=bm25+) has no feedback.
_WITH_FEEDBACK = re.compile(r"\s*(\w+\s*(?:\([^()]*\))?)\s*\+\s*(\w+)\s*(?:\(([^()]*)\))?\s*")
_FEEDBACK_OPTIONS = {"documents": int, "terms": int, "query_weight": float}


def bm25(k1: float | None = None, b: float | None = None, variant: str | None = None) -> str:
    """A value for `model=`, such as "bm25(k1=0.9)". What is left out keeps its default."""
    return _spell("bm25", {"k1": k1, "b": b, "variant": variant})


def tfidf(notation: str | None = None) -> str:
    """The vector space model, in SMART notation: the document's weighting, then the query's."""
    return f"tfidf({notation or ''})"


def bim() -> str:
    """The binary independence model."""
    return "bim()"


def dirichlet(mu: float | None = None) -> str:
    """Query likelihood with Dirichlet smoothing."""
    return _spell("dirichlet", {"mu": mu})


def jelinek_mercer(lambda_: float | None = None) -> str:
    """Query likelihood with Jelinek-Mercer smoothing."""
    return _spell("jelinek_mercer", {"lambda": lambda_})


def split_feedback(text: str) -> tuple[str, dict[str, Any]]:
    """The model in "bm25+rm3(terms=20)", and the arguments for `feedback`: none without a plus."""
    found = _WITH_FEEDBACK.fullmatch(text)
    if not found:
        return text, {}
    model, method, written = found.groups("")
    options: dict[str, Any] = {"method": method.lower()}
    for argument in filter(str.strip, written.split(",")):
        name, _, value = (part.strip() for part in argument.lower().partition("="))
        try:
            options[name] = _FEEDBACK_OPTIONS[name](value)
        except (KeyError, ValueError):
            raise InputError(
                f"cannot read {argument.strip()!r} in model {text!r}",
                f"Write it like this: {method}(documents=10, terms=20, query_weight=0.5).",
            ) from None
    return model.strip(), options


def _spell(model: str, given: dict[str, object]) -> str:
    arguments = ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)
    return f"{model}({arguments})"
