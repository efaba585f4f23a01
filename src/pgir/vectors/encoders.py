"""Choosing the function that turns texts into vectors, and checking what it returns."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from pgir.errors import InputError
from pgir.vectors.pretrained import load_model

Encoder: TypeAlias = Callable[[list[str]], Iterable[Any]]
Model: TypeAlias = str | os.PathLike[str] | Encoder

_CALLABLE = "callable:"


def model_name(model: Model) -> str:
    """What is recorded, and so must mean the same from any working directory."""
    if callable(model):
        return _CALLABLE + getattr(model, "__qualname__", type(model).__qualname__)
    if os.path.isdir(model) or not isinstance(model, str) or model.startswith((".", "~")):
        return os.path.abspath(os.path.expanduser(model))
    return model


def open_encoder(recorded: str) -> Encoder:
    if recorded.startswith(_CALLABLE):
        raise InputError(
            f"the embeddings were made by the Python function {recorded.removeprefix(_CALLABLE)}",
            "From Python, set index.encoder to that function.",
        )
    return load_model(recorded)


def encode(encoder: Encoder, texts: list[str]) -> list[list[float]]:
    """A finite vector for each text, all of one length."""
    import numpy

    made = encoder(texts)
    if isinstance(made, Iterable):
        made = [row.to_list() if hasattr(row, "to_list") else row for row in made]
    try:
        with numpy.errstate(over="ignore"):
            vectors = numpy.array(made, dtype=numpy.float32)
    except (TypeError, ValueError):
        vectors = numpy.empty(0, dtype=numpy.float32)
    if vectors.ndim != 2 or len(vectors) != len(texts) or not vectors.size:
        raise InputError(
            f"the model did not return one vector for each of {len(texts)} texts",
            "It must take a list of texts, and return as many vectors of numbers, of one length.",
        )
    for text, vector in zip(texts, vectors, strict=True):
        if not numpy.isfinite(vector).all():
            raise InputError(f"the model returned NaN or infinity for the text {text[:60]!r}")
    rows: list[list[float]] = vectors.tolist()
    return rows
