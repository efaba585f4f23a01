"""Python values as the arguments of a SQL function."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeAlias

from pgir.errors import InputError


class _PgvectorValue(Protocol):
    def to_text(self) -> str: ...


Filter: TypeAlias = Mapping[str, Any]
Vector: TypeAlias = Iterable[float] | _PgvectorValue


def named_arguments(**arguments: Any) -> tuple[str, list[object]]:
    """SQL's `name => $n` list and its values. None is left out, so that SQL's default applies."""
    parts: list[str] = []
    values: list[object] = []
    for name, value in arguments.items():
        if value is None:
            continue
        if name in ("filter", "synonyms", "lemmas"):
            value = filter_json(value)
        # Sent as untyped text, which the server reads as the parameter's own type.
        elif name in ("among", "relevant", "weights", "stop_words"):
            value = [str(item) for item in as_list(name, value)]
        elif name in ("id", "k", "skip"):
            value = str(value)
        values.append(value)
        placeholder = f"pgir.model(${len(values)})" if name == "model" else f"${len(values)}"
        parts.append(f"{name} => {placeholder}")
    return ", ".join(parts), values


def as_list(argument: str, items: Iterable[Any]) -> list[Any]:
    """The items as a list. A lone string would otherwise pass as a list of its characters."""
    if isinstance(items, str):
        raise InputError(f"{argument} takes a list, not a string", f"Write {argument}=[{items!r}].")
    return list(items)


def filter_json(filter: Filter) -> str:
    return json.dumps(filter, default=_to_json)


def vector_text(vector: Vector) -> str:
    """Sent as text, which needs no adapter and so works wherever pgvector is installed."""
    if hasattr(vector, "to_text"):
        return vector.to_text()
    items = vector.tolist() if hasattr(vector, "tolist") else vector
    try:
        if isinstance(items, bytes | Mapping | set):
            raise TypeError
        # Whole numbers lose their point, so that 0 and 1 also serve as bits.
        return "[" + ",".join(str(float(item)).removesuffix(".0") for item in items) + "]"
    except (TypeError, ValueError):
        raise InputError(
            f"cannot use this {type(vector).__name__} as a vector",
            "Pass a flat list or array of numbers, or one of pgvector's types.",
        ) from None


def _to_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset | range) else str(value)
