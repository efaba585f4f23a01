"""Ranking models, spelled as the text that `pgir.model()` reads and checks in SQL."""

import math


def bm25(
    k1: float | None = None,
    b: float | None = None,
    variant: str | None = None,
    k3: float | None = None,
) -> str:
    """A value for `model=`, such as "bm25(k1=0.9)". What is left out keeps its default."""
    return _spell(
        "bm25", {"k1": k1, "b": b, "variant": variant, "k3": "Infinity" if k3 == math.inf else k3}
    )


def in_expb2(c: float | None = None) -> str:
    """In_expB2, a model of divergence from randomness."""
    return _spell("in_expb2", {"c": c})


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


def _spell(model: str, given: dict[str, object]) -> str:
    arguments = ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)
    return f"{model}({arguments})"
