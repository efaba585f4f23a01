"""The settings to try when tuning, and a model with one of them written into it."""

import inspect
import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

from pgir.client.arguments import as_list
from pgir.errors import InputError
from pgir.evaluation.systems import Model, name_of

_FEEDBACK = {"documents": (5, 10, 20), "terms": (10, 20, 50), "query_weight": (0.3, 0.5, 0.7)}
_USUAL: dict[str, Mapping[str, Sequence[float]]] = {
    "bm25": {"k1": (0.6, 0.9, 1.2, 1.5, 2.0), "b": (0.3, 0.5, 0.75, 0.9)},
    "dirichlet": {"mu": (50, 100, 250, 500, 1000, 2000)},
    "jelinek_mercer": {"lambda": (0.1, 0.3, 0.5, 0.7, 0.9)},
    "hybrid": {"lexical_weight": (0.25, 0.5, 1, 2, 4)},
    **dict.fromkeys(("rm3", "rocchio", "rsj"), _FEEDBACK),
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
    for stage in reversed(_split(model, "+") if isinstance(model, str) else []):
        name, arguments = _read_stage(stage)
        usual = _USUAL.get(name.lower(), {})
        if grid := {key: values for key, values in usual.items() if key not in arguments}:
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
    stages = [_read_stage(stage) for stage in _split(model, "+")]
    for written, value in parameters.items():
        owner, _, name = written.rpartition(".")
        takers = [s for s in stages if (s[0] == owner if owner else name in _USUAL.get(s[0], ()))]
        if owner and not takers:
            raise InputError(f"the model {model!r} has no stage {owner!r}")
        stage, arguments = (takers or stages)[0]
        if stage == "hybrid" and name in ("k1", "b", "k3", "variant", "mu", "lambda", "scheme"):
            inner = arguments.get("model", "model=bm25").partition("=")[2].strip()
            name, value = "model", with_parameters(inner, {name: value})
        arguments[name] = f"{name}={str(value).lower() if isinstance(value, bool) else value}"
    return "+".join(f"{s}({', '.join(given.values())})" if given else s for s, given in stages)


def _read_stage(text: str) -> tuple[str, dict[str, str]]:
    """Its name, and each argument as written, by its name. SQL checks them."""
    found = re.fullmatch(r'(?s)((?:"[^"]*"|[^("])*)\((.*)\)', text)
    if not found:
        return text, {}
    arguments = filter(None, _split(found[2], ","))
    return found[1].strip(), {each.partition("=")[0].strip().lower(): each for each in arguments}


def _split(text: str, mark: str) -> list[str]:
    """At each mark that is outside brackets and quotation marks."""
    parts, level = [""], 0
    for token in re.findall(r"""(?s)"[^"]*"|'[^']*'|.""", text):
        level += (token == "(") - (token == ")")
        if token == mark and not level:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
