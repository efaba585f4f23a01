"""Comparing two bags of rows."""

import json
import math
from itertools import zip_longest
from typing import Any

Row = list[Any]


def first_difference(
    expected: list[Row], actual: list[Row]
) -> tuple[Row | None, Row | None] | None:
    """The first (expected, actual) pair that differs in sorted order; None stands for no row."""
    wanted, given = sorted(expected, key=_order), sorted(actual, key=_order)
    for n, (want, got) in enumerate(zip_longest(wanted, given)):
        if _same(want, got):
            continue
        if got is not None and any(_same(got, later) for later in wanted[n + 1 :]):
            return want, None
        if want is not None and any(_same(want, later) for later in given[n + 1 :]):
            return None, got
        return want, got
    return None


def _is_number(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 1e300)


def _same(left: Any, right: Any) -> bool:
    if _is_number(left) and _is_number(right):
        exact = type(left) is int and type(right) is int
        return left == right if exact else math.isclose(left, right, rel_tol=1e-6, abs_tol=1e-6)
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(_same, left, right))
    return type(left) is type(right) and bool(left == right)


def _order(value: Any) -> tuple[int, Any]:
    if _is_number(value):
        return 0, round(value, 6)
    if isinstance(value, list):
        return 1, [_order(item) for item in value]
    return 2, json.dumps(value, ensure_ascii=False)
