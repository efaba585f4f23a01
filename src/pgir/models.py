"""Ranking models, spelled as the text that `pgir.model()` reads and checks in SQL."""


def bm25(k1: float | None = None, b: float | None = None, variant: str | None = None) -> str:
    """A value for `model=`, such as "bm25(k1=0.9)". What is left out keeps its default."""
    given = {"k1": k1, "b": b, "variant": variant}
    arguments = ", ".join(f"{name}={value}" for name, value in given.items() if value is not None)
    return f"bm25({arguments})"
