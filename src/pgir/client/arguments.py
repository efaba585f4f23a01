"""Python values as the arguments of a SQL function."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from datetime import datetime, timezone
from decimal import Decimal
from typing import Any, Protocol, TypeAlias

from pgir.errors import InputError


class _PgvectorValue(Protocol):
    def to_text(self) -> str: ...


Filter: TypeAlias = Mapping[str, Any]
Vector: TypeAlias = Iterable[float] | _PgvectorValue

JSON_ARGUMENTS = {"filter", "selected", "ranges", "synonyms", "lemmas"}
LIST_ARGUMENTS = {
    *("among", "relevant", "non_relevant", "scores", "weights", "stop_words"),
    *("fields", "attributes", "columns", "facets", "highlight"),
}


class Arguments:
    """The values of one statement, which may pass the same one to several functions."""

    def __init__(self) -> None:
        self.values: list[object] = []
        self._sent: dict[str, list[tuple[object, str]]] = {}

    def named(self, **arguments: Any) -> str:
        """SQL's `name => $n` list. None is left out, so that SQL's default applies."""
        return ", ".join(
            f"{name} => {self._placeholder(name, value)}"
            for name, value in arguments.items()
            if value is not None or name == "query"
        )

    def add(self, value: object) -> str:
        self.values.append(value)
        return f"${len(self.values)}"

    def _placeholder(self, name: str, value: Any) -> str:
        for earlier, placeholder in self._sent.setdefault(name, []):
            if earlier is value:
                return placeholder
        placeholder = self.add(_as_sent(name, value))
        placeholder = f"pgir.model({placeholder})" if name == "model" else placeholder
        self._sent[name].append((value, placeholder))
        return placeholder


def named_arguments(**options: Any) -> tuple[str, list[object]]:
    arguments = Arguments()
    return arguments.named(**options), arguments.values


def _as_sent(name: str, value: Any) -> object:
    """Keys and numbers go as untyped text, which the server reads as the parameter's own type."""
    if name in JSON_ARGUMENTS:
        return filter_json(value)
    if name in LIST_ARGUMENTS:
        return [key_text(item) for item in as_list(name, value)]
    if name in ("id", "k", "skip"):
        return key_text(value)
    return checked_query(value) if name in ("query", "prefix") else value


def key_text(key: object) -> str:
    """A composite key is a JSON array, whose dates and times are written as PostgreSQL does."""
    return filter_json(list(map(_key_part, key))) if isinstance(key, tuple | list) else str(key)


def _key_part(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    if not isinstance(value, datetime):
        return value
    moment, zone = (value.astimezone(timezone.utc), "+00:00") if value.tzinfo else (value, "")
    written = moment.replace(tzinfo=None).isoformat(timespec="microseconds")
    return written.rstrip("0").rstrip(".") + zone


def checked_query(query: object) -> str | None:
    """A list would otherwise be searched for as the text of an array."""
    if not isinstance(query, str | None):
        raise InputError(
            f"a query is one string, not a {type(query).__name__}", "Search for each in turn."
        )
    return query


def as_list(argument: str, items: Iterable[Any]) -> list[Any]:
    """The items as a list. A lone string would otherwise pass as a list of its characters."""
    if isinstance(items, str):
        raise InputError(f"{argument} takes a list, not a string", f"Write {argument}=[{items!r}].")
    return list(items)


def field_weights(weights: Iterable[Any] | None) -> list[int] | None:
    if weights is None:
        return None
    given = as_list("weights", weights)
    if not all(re.fullmatch(r"-?[0-9]{1,9}(\.0*)?", str(weight)) for weight in given):
        raise InputError(
            f"weights must be whole numbers from 1 to 1000, not {given}",
            "A weight says how many times a field's words count. For 1.5 and 1, write 3 and 2.",
        )
    return [int(float(weight)) for weight in given]


def filter_json(filter: object) -> str:
    text = json.dumps(filter, default=_to_json)
    if re.search(r"NaN|Infinity|\\u0000|\\ud", text):
        _check_storable(json.loads(text), "")
    return text


def _check_storable(value: object, place: str) -> None:
    """PostgreSQL refuses these too, but does not say where they are."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_storable(key, place)
            _check_storable(item, f"{place}[{key!r}]")
    elif isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"JSON cannot hold the number {value} at {place}", "Use None instead.")
    elif isinstance(value, str) and (found := re.search(r"[\0\ud800-\udfff]", value)):
        name = "NUL" if found[0] == "\0" else "lone surrogate"
        raise InputError(
            f"PostgreSQL cannot store the {name} character {found[0]!r} at {place}",
            f"Take it out first, as with text.replace({found[0]!r}, ' ').",
        )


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
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return value.tolist()
    if hasattr(value, "to_text"):
        return value.to_text()
    if isinstance(value, bytes):
        return f"\\x{value.hex()}"
    return list(value) if isinstance(value, set | frozenset | range) else str(value)
