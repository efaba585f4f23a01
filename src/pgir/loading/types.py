"""The narrowest column type that holds a column's values, and how to write them as it."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import reduce
from typing import Any
from uuid import UUID

import msgspec

# Stand for "only nulls so far" and "only empty lists so far", which any later value may refine.
UNKNOWN = "unknown"
UNKNOWN_ARRAY = "unknown[]"
# A B-tree entry holds about 2,700 bytes.
LONGEST_KEY = 2000

NUMBERS = ("bigint", "double precision", "numeric")
_TYPES: dict[type, str] = {
    str: "text",
    int: "bigint",
    bool: "boolean",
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
# A column of the user's may have another, such as an enum.
LOADABLE = ("timestamp", "timestamptz", *_TYPES.values())


def type_of(value: object) -> str:
    if isinstance(value, list | tuple):
        kinds = set(map(type_of, value)) - {UNKNOWN}
        if any(map(_is_nested, kinds)) or (len(kinds) > 1 and not kinds <= set(NUMBERS)):
            return "jsonb"
        return reduce(widen, kinds, UNKNOWN) + "[]"
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return "numeric"
    if isinstance(value, datetime):
        return "timestamptz" if value.tzinfo else "timestamp"
    for python_type in type(value).__mro__:
        if python_type in _TYPES:
            return _TYPES[python_type]
    raise ValueError(f"cannot store a value of type {type(value).__name__}")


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
    """The SQL that turns the values already stored into another type, and never rounds one."""
    if old == UNKNOWN:
        return "NULL"
    return f"to_jsonb({column})" if new == "jsonb" else f"{column}::text::{sql_type(new)}"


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
    text = msgspec.json.encode(value, enc_hook=as_text).decode()
    if r"\u0000" in text.replace("\\\\", ""):
        raise ValueError("PostgreSQL cannot store a NUL character")
    return text


def _is_nested(kind: str) -> bool:
    return kind == "jsonb" or kind.endswith("[]")
