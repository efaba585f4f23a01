"""Ranking models, spelled as the text that `pgir.model()` reads and checks in SQL."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pgir.errors import InputError

# The plus sign must stand outside the model's brackets: bm25(variant=bm25+) has no feedback.
_WITH_FEEDBACK = re.compile(r"\s*(\w+\s*(?:\([^()]*\))?)\s*\+\s*(\w+)\s*(?:\(([^()]*)\))?\s*")
_WITH_VECTORS = re.compile(r"\s*(dense|hybrid)\s*(?:\((.*)\))?\s*", re.IGNORECASE | re.DOTALL)
_OUTER_COMMA = re.compile(r",(?![^()]*\))")

_Readers = Mapping[str, Callable[[str], object]]
_FEEDBACK_OPTIONS: _Readers = {"documents": int, "terms": int, "query_weight": float}
_DENSE_OPTIONS: _Readers = {
    "exact": {"true": True, "false": False}.__getitem__,
    "ef_search": int,
    "probes": int,
}
_HYBRID_OPTIONS: _Readers = {
    "model": str,
    "fusion": str,
    "depth": int,
    "lexical_weight": float,
    "dense_weight": float,
    "rrf_k": float,
    **_DENSE_OPTIONS,
}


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
    options = _read_options(text, written, _FEEDBACK_OPTIONS)
    return model.strip(), {"method": method.lower()} | options


def split_vector_model(text: str) -> tuple[str | None, dict[str, Any]]:
    """The kind in "dense" or "hybrid(depth=50)", and its arguments. A lexical model has neither."""
    found = _WITH_VECTORS.fullmatch(text)
    if not found:
        return None, {}
    kind = found[1].lower()
    readers = _DENSE_OPTIONS if kind == "dense" else _HYBRID_OPTIONS
    return kind, _read_options(text, found[2] or "", readers)


def _read_options(text: str, written: str, readers: _Readers) -> dict[str, Any]:
    options = {}
    for argument in filter(str.strip, _OUTER_COMMA.split(written)):
        name, _, value = (part.strip() for part in argument.lower().partition("="))
        try:
            options[name] = readers[name](value)
        except (KeyError, ValueError):
            raise InputError(
                f"cannot read {argument.strip()!r} in model {text!r}",
                f"Write name=value, with these names: {', '.join(readers)}.",
            ) from None
    return options


def _spell(model: str, given: dict[str, object]) -> str:
    arguments = ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)
    return f"{model}({arguments})"
