"""Python values as the arguments of a SQL function."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from pgir.errors import InputError

Filter: TypeAlias = Mapping[str, Any]


def named_arguments(**arguments: Any) -> tuple[str, list[object]]:
    """SQL's `name => $n` list and its values. None is left out, so that SQL's default applies."""
    parts: list[str] = []
    values: list[object] = []
    for name, value in arguments.items():
        if value is None:
            continue
        if name == "filter":
            value = json.dumps(value, default=_to_json)
        # Sent as untyped text, which the server reads as the parameter's own type.
        elif name in ("among", "relevant", "weights"):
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


def _to_json(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, set | frozenset | range) else str(value)
