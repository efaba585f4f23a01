"""Choosing the function that embeds or reranks texts, and checking what it returns."""

import math
import os
from array import array
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from pgir.encoders.pretrained import DEFAULT_CROSS_ENCODER, load_cross_encoder, load_model
from pgir.errors import InputError

Encoder: TypeAlias = Callable[[list[str]], Iterable[Any]]
Model: TypeAlias = str | os.PathLike[str] | Encoder
Reranker: TypeAlias = str | os.PathLike[str] | Callable[[str, list[str]], Any]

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
    made = encoder(texts)
    try:
        # As the column holds them: a number that is too large for four bytes becomes infinite.
        vectors = [array("f", row.to_list() if hasattr(row, "to_list") else row) for row in made]
    except (TypeError, ValueError):
        vectors = []
    if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
        raise InputError(
            f"the model did not return one vector for each of {len(texts)} texts",
            "It must take a list of texts, and return as many vectors of numbers, of one length.",
        )
    for text, vector in zip(texts, vectors, strict=True):
        if not math.isfinite(sum(vector)):
            raise InputError(f"the model returned NaN or infinity for the text {text[:60]!r}")
    return [vector.tolist() for vector in vectors]


def open_reranker(model: Reranker) -> Callable[[str, list[str]], Any]:
    if callable(model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise InputError(
            f"cannot rerank with {model!r}",
            f'Pass a function, a folder, or a hub name such as "{DEFAULT_CROSS_ENCODER}".',
        )
    return load_cross_encoder(model_name(model))


def checked_scores(made: Iterable[Any], count: int) -> list[float]:
    """What a reranker returned, as a finite score for each text."""
    try:
        scores = [float(score) for score in made]
    except (TypeError, ValueError):
        scores = []
    if len(scores) != count or not all(map(math.isfinite, scores)):
        raise InputError(
            f"the reranker did not return one finite number for each of {count} texts",
            "It must take a query and a list of texts, and return their scores in that order.",
        )
    return scores
