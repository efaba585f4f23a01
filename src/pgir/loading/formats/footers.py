"""Leaving out the totals and notes under a table."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from pgir.loading.formats.delimited import NumberedRow
from pgir.loading.formats.records import Reading

_LONGEST_FOOTER = 20
_TOTAL = re.compile(r"(?i)((grand )?totals?|totale|totaal|summe|gesamt(summe)?|合计|合計):?")
_AMOUNT = re.compile(r"\W*[-\d.,' \xa0]+\W*")


def without_footer(
    origin: str, rows: Iterable[NumberedRow], width: int, reading: Reading
) -> Iterator[NumberedRow]:
    """The rows that are not blank, up to the footer."""
    last: deque[NumberedRow] = deque()
    held = _LONGEST_FOOTER if reading.skip_footer is None else reading.skip_footer
    # The first row after a blank one. Only the first gap can set a footer apart.
    has_gap, set_apart = False, None
    for row in rows:
        if not any(row[1]):
            has_gap = bool(last)
            continue
        set_apart = set_apart or (row[0] if has_gap else None)
        last.append(row)
        if len(last) > held:
            yield last.popleft()
    if reading.skip_footer is not None:
        return
    for at, (number, cells) in enumerate(last):
        starts_one = _is_total(cells) or (number == set_apart and _is_note(cells))
        if at and width > 1 and starts_one and all(_is_note(c) for _, c in list(last)[at + 1 :]):
            reading.notes.append(
                f"{origin} {number}: skipped {len(last) - at} row(s) of totals or notes under the"
                " table. If they are documents, pass --skip-footer 0."
            )
            return
        if at == len(last) - 1 and width > 2 and _is_note(cells):
            reading.notes.append(f"{origin} {number} is a document. If not, pass --skip-footer.")
        yield number, cells


def _is_total(cells: list[str]) -> bool:
    label, *amounts = filter(None, cells)
    return bool(_TOTAL.fullmatch(label) and amounts and all(map(_AMOUNT.fullmatch, amounts)))


def _is_note(cells: list[str]) -> bool:
    """Several words in a lone cell."""
    first, *others = filter(None, cells)
    return " " in first and not others
