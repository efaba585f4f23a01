"""Lines split into cells, with a spreadsheet's quoting undone."""

import csv
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from pgir.errors import InputError
from pgir.loading.formats.files import LONGEST_DOCUMENT

# The line on which a row starts, and its cells.
NumberedRow: TypeAlias = tuple[int, list[str]]

_LONGEST_QUOTED_LINES = 10_000


def split_rows(
    name: str, lines: Iterable[str], delimiter: str, above: int = 0
) -> Iterator[NumberedRow]:
    """Every row, blank ones too. `above` lines of the file came before these."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_DOCUMENT))
    if delimiter == "\t":
        return _split_on_tabs(iter(lines), above)
    return _split_strictly(name, lines, delimiter, above)


def trimmed(cells: list[str]) -> list[str]:
    """Without spaces around the cells, or empty ones at the end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _split_strictly(
    name: str, lines: Iterable[str], delimiter: str, above: int
) -> Iterator[NumberedRow]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = above + 1
    try:
        for cells in reader:
            yield start, cells
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start}: broken quoting: {error}",
            'Close the quotation mark, and write "" for one inside a quoted cell.'
            " If the separator is another, pass --delimiter.",
        ) from None


def _split_on_tabs(lines: Iterator[str], number: int) -> Iterator[NumberedRow]:
    """Collections leave quotation marks as they are, and a stray one must not swallow rows."""
    read_ahead: list[str] = []
    tabs = 0
    quotes_all = False
    while (line := read_ahead.pop() if read_ahead else next(lines, None)) is not None:
        number += 1
        if line.startswith('"') or '\t"' in line:
            group, is_open = [line], line.count('"') % 2
            while is_open and len(group) < _LONGEST_QUOTED_LINES:
                more = read_ahead.pop() if read_ahead else next(lines, None)
                if more is None:
                    break
                group.append(more)
                if not quotes_all and _starts_a_row(more, tabs or line.count("\t")):
                    break
                is_open ^= more.count('"') % 2
            cells = None if is_open else _unquoted(group)
            # Only a spreadsheet quotes a first cell, or has a reason to quote another.
            if cells and (quotes_all or line[0] == '"' or any(map(_needs_quotes, cells))):
                quotes_all = quotes_all or (not tabs and line[0] == '"')
                tabs = tabs or len(cells) - 1
                yield number, cells
                number += len(group) - 1
                continue
            read_ahead.extend(reversed(group[1:]))
        cells = line.removesuffix("\n").split("\t")
        tabs = tabs or len(cells) - 1
        yield number, cells


def _starts_a_row(line: str, tabs: int) -> bool:
    return line.count("\t") == tabs and line[0] != "\t" and "\t" in line.partition('"')[0]


def _needs_quotes(cell: str) -> bool:
    return '"' in cell or "\n" in cell or "\t" in cell


def _unquoted(group: list[str]) -> list[str] | None:
    try:
        rows = list(csv.reader(group, delimiter="\t", strict=True))
    except csv.Error:
        return None
    return rows[0] if len(rows) == 1 else None
