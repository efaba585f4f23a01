"""Telling the totals and notes under a table from its last rows."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from pgir.errors import InputError
from pgir.loading.formats.delimited import NumberedRow
from pgir.loading.formats.records import Reading

_LONGEST_FOOTER = 20
_TOTALS = re.compile(
    r"(?i)((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|gesamt(summe)?|average|mean"
    r"|合计|合計)(?P<of> \w+)?:?"
)
_NOTE = re.compile(
    r"(?i)[*†©#]|\(\d+ rows?|\d+ (rows?|records?)\b|(sources?|notes?|quelle|legend) ?:"
    r"|(copyright|generated|exported|printed|last updated|end of (report|file|data))\b"
)


def without_footer(
    origin: str, rows: Iterable[NumberedRow], top: list[NumberedRow], width: int, reading: Reading
) -> Iterator[NumberedRow]:
    """The rows that are not blank, up to the footer. `top` are the first of them."""
    held: deque[NumberedRow] = deque()
    after_a_gap: set[int] = set()
    most, is_gap = reading.skip_footer or _LONGEST_FOOTER, False
    for row in rows:
        if not any(map(str.strip, row[1])):
            is_gap = True
            continue
        if is_gap:
            is_gap = False
            after_a_gap.add(row[0])
        held.append(row)
        if len(held) > most:
            yield held.popleft()
    last = list(held)
    if reading.skip_footer is not None:
        yield from [] if reading.skip_footer else last
        return
    for at, (number, _) in enumerate(last):
        body = [row for row in top if row[0] < number] + last[:at]
        is_set_apart = number in after_a_gap and not any(n in after_a_gap for n, _ in body[1:])
        if body and _is_footer(origin, last[at:], [c for _, c in body], width, is_set_apart):
            reading.notes.append(
                f"{origin} {number}: skipped {len(last) - at} row(s) of totals or notes under the"
                " table. If they are documents, pass --skip-footer 0."
            )
            del last[at:]
            break
    yield from last


def _is_footer(
    origin: str, rows: list[NumberedRow], body: list[list[str]], width: int, is_set_apart: bool
) -> bool:
    firsts = [cells[0].strip() for cells in body]
    fewest = min(len(_filled(cells)) for cells in body)
    are_numbered = all(re.search(r"\d", first) and " " not in first for first in firsts)

    def is_sparse(cells: list[str]) -> bool:
        """Emptier than the table's rows, and with no id like theirs."""
        filled = _filled(cells)
        has_an_id = re.fullmatch(r"\S*\d\S*", cells[0].strip())
        return not has_an_id and len(filled) < fewest and len(filled) <= max(width / 2, 1)

    def is_labelled(cells: list[str]) -> bool:
        label, *others = _filled(cells)
        is_short = len(others) + 1 < fewest or (are_numbered and cells[0].strip() == label)
        totals = _TOTALS.fullmatch(label)
        # "Total sales" leaves the table's other columns of text blank. "Total Recall" does not.
        if totals and (is_short or not totals["of"]) and not any(map(_TOTALS.fullmatch, firsts)):
            are_numbers = all(re.fullmatch(r"\W*[-\d.,' \xa0]+\W*", cell) for cell in others)
            has_an_id = are_numbered and cells[0].strip() not in ("", label)
            return are_numbers and not has_an_id and (bool(others) or are_numbered or is_set_apart)
        return is_short and bool(_NOTE.match(label)) and not any(map(_NOTE.match, firsts))

    if not all(is_labelled(cells) or is_sparse(cells) for _, cells in rows):
        return False
    number, first = rows[0]
    is_scattered = len(rows) > 1 and all(firsts) and not all(c[0].strip() for _, c in rows)
    is_prose = len(first[0].split()) > 3
    if is_labelled(first) or is_set_apart or (is_scattered and width > 2):
        return True
    if is_prose and len(first) > 1 and not any(" " in each for each in firsts):
        return True
    if is_prose and len(_filled(first)) == 1 and fewest > 2:
        raise InputError(
            f"{origin} {number}: cannot tell whether this is a document or a note under the table",
            f"Pass --skip-footer 0 if a document, and --skip-footer {len(rows)} if a note.",
        )
    return False


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell]
