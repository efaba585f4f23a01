"""The narrowest column type that holds a column's values, and how to write them as it."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import reduce
from typing import Any
from uuid import UUID

from pgir.loading.formats.records import Literal

# Stand for "only nulls so far" and "only empty lists so far", which any later value may refine.
UNKNOWN = "unknown"
UNKNOWN_ARRAY = "unknown[]"
# A B-tree entry holds about 2,700 bytes.
LONGEST_KEY = 2000

NUMBERS = ("bigint", "double precision", "numeric")
_OTHER_TYPES: dict[type, str] = {
    type(None): UNKNOWN,
    bytes: "bytea",
    float: "double precision",
    dict: "jsonb",
    date: "date",
    time: "time",
    timedelta: "interval",
    Decimal: "numeric",
    UUID: "uuid",
}


def type_of(value: object) -> str:
    if isinstance(value, str):
        return "text"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return "bigint" if -(2**63) <= value < 2**63 else "numeric"
    if isinstance(value, datetime):
        return "timestamptz" if value.tzinfo else "timestamp"
    if isinstance(value, Literal):
        return value.sql_type
    if isinstance(value, list | tuple):
        kinds = set(map(type_of, value)) - {UNKNOWN}
        if any(map(_is_nested, kinds)) or (len(kinds) > 1 and not kinds <= set(NUMBERS)):
            return "jsonb"
        return reduce(widen, kinds, UNKNOWN) + "[]"
    for python_type, sql_type in _OTHER_TYPES.items():
        if isinstance(value, python_type):
            return sql_type
    raise ValueError(f"cannot store a value of type {type(value).__name__}")


def type_of_all(values: list[Any], classes: set[type]) -> str:
    """`classes`, those of the values, mostly settle it without a look at each."""
    if classes == {str}:
        return "text"
    if classes == {int}:
        return widen(type_of(min(values)), type_of(max(values)))
    return reduce(widen, dict.fromkeys(map(type_of, values)))


def widen(one: str, other: str) -> str:
    """A type for the values of both."""
    if one in (other, UNKNOWN):
        return other
    if other == UNKNOWN:
        return one
    if one in NUMBERS and other in NUMBERS:
        return max(one, other, key=NUMBERS.index)
    if {one, other} == {"date", "timestamp"}:
        return "timestamp"
    if one.endswith("[]") and other.endswith("[]"):
        return widen(one[:-2], other[:-2]) + "[]"
    return "jsonb" if _is_nested(one) or _is_nested(other) else "text"


def sql_type(kind: str) -> str:
    return kind.replace(UNKNOWN, "text")


def conversion(column: str, old: str, new: str) -> str:
    """The SQL that turns the values already stored into the wider type."""
    if old == UNKNOWN:
        return "NULL"
    return f"to_jsonb({column})" if new == "jsonb" else f"{column}::{sql_type(new)}"


def encoder(kind: str) -> Callable[[Any], object]:
    """The function that prepares a value, other than None, for COPY into a column."""
    if kind == "jsonb":
        return _as_json
    if kind.endswith("[]"):
        return lambda items: [None if item is None else as_text(item) for item in items]
    return as_text


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    text = value if isinstance(value, str) else str(value)
    if "\0" in text:
        raise ValueError("PostgreSQL cannot store a NUL character")
    return text


def _as_json(value: object) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_json_string)
    except (ValueError, TypeError):
        text = json.dumps(_fit_for_json(value), ensure_ascii=False, default=_json_string)
    if r"\u0000" in text.replace("\\\\", ""):
        raise ValueError("PostgreSQL cannot store a NUL character")
    return text


def _json_string(value: object) -> str:
    """Bytes are the text that they spell, if they do."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            if "".join((text := value.decode()).split()).isprintable():
                return text
    return as_text(value)


def _fit_for_json(value: object) -> object:
    """JSON has no NaN or infinity, and only strings for keys."""
    if isinstance(value, dict):
        return {_json_string(key): _fit_for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_fit_for_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else json.dumps(value)
    return value


def _is_nested(kind: str) -> bool:
    return kind == "jsonb" or kind.endswith("[]")
