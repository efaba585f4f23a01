"""The settings to try when tuning, and a model with one of them written into it."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from pgir.client.arguments import as_list
from pgir.client.system_text import ARGUMENTS, FEEDBACK_METHODS, LEXICAL_MODELS, read_stages, spell
from pgir.errors import InputError
from pgir.evaluation.systems import Model, name_of

_FEEDBACK = {"documents": (5, 10, 20), "terms": (10, 20, 50), "query_weight": (0.5, 0.7, 0.9)}
_USUAL: dict[str, Mapping[str, Sequence[float]]] = {
    "bm25": {"k1": (0.6, 0.9, 1.2, 1.5, 2.0), "b": (0.3, 0.5, 0.75, 0.9)},
    "in_expb2": {"c": (0.25, 0.5, 1, 2, 4, 8)},
    "dirichlet": {"mu": (50, 100, 250, 500, 1000, 2000)},
    "jelinek_mercer": {"lambda": (0.1, 0.3, 0.5, 0.7, 0.9)},
    "hybrid": {"lexical_weight": (0.25, 0.5, 1, 2, 4)},
    **dict.fromkeys(FEEDBACK_METHODS, _FEEDBACK),
}


def choose_grid(
    model: Model,
    grid: Mapping[str, Sequence[Any]] | None,
    k1: Sequence[float] | None,
    b: Sequence[float] | None,
    variant: str | None,
) -> tuple[Model, Mapping[str, Sequence[Any]]]:
    """The last three are shorthands for BM25."""
    model = with_parameters(model, {"variant": variant}) if variant else model
    shorthands = {name: values for name, values in (("k1", k1), ("b", b)) if values is not None}
    return model, {**(grid or _usual_grid(model)), **shorthands}


def _usual_grid(model: Model) -> Mapping[str, Sequence[Any]]:
    """That of the last stage that has one, less the parameters that the model's text fixes."""
    for stage in reversed(read_stages(model) if isinstance(model, str) else []):
        usual = _USUAL.get(stage.kind, {})
        if grid := {key: values for key, values in usual.items() if key not in stage.arguments}:
            return grid
    return {}


def settings_of(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    values = [as_list(name, each) for name, each in grid.items()]
    if not values or not all(values):
        raise InputError("there are no values to try", "Name some, as in --grid mu=500,1000.")
    return [dict(zip(grid, chosen, strict=True)) for chosen in product(*values)]


def with_parameters(model: Model, parameters: Mapping[str, Any]) -> Model:
    """A parameter goes to the stage that it names, as in rerank.depth, or that takes it."""
    if not isinstance(model, str):
        try:
            inspect.signature(model).bind("query", **parameters)
        except TypeError as error:
            raise InputError(f"cannot tune {name_of(model)}: {error}") from None
        return partial(model, **parameters)
    for written, value in parameters.items():
        owner, _, name = written.rpartition(".")
        value = str(value).lower() if isinstance(value, bool) else str(value)
        if changed := _with_argument(model, owner.lower(), name.lower(), value):
            model = changed
        elif owner:
            raise InputError(f"the model {model!r} has no stage {owner!r}")
        else:
            # Only the database knows what a SQL function takes.
            stages = read_stages(model)
            stages[0].arguments[name.lower()] = value
            model = spell(stages)
    return model


def _with_argument(text: str, owner: str, name: str, value: str) -> str | None:
    """The stages of the text come before those inside a fusion. None if no stage fits."""
    stages = read_stages(text)
    for stage in stages:
        takes = [*ARGUMENTS.get(stage.kind, {}), *LEXICAL_MODELS.get(stage.kind, {})]
        if stage.kind == owner if owner else name in takes:
            stage.arguments[name] = value
            return spell(stages)
    for place, member in stages[0].members().items():
        if changed := _with_argument(member, owner, name, value):
            stages[0].arguments[place] = changed
            return spell(stages)
    return None
