"""Lines split into cells, with a spreadsheet's quoting undone."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from pgir.errors import InputError
from pgir.loading.formats.files import LONGEST_DOCUMENT

# The line on which a row starts, and its cells.
NumberedRow: TypeAlias = tuple[int, list[str]]

# A cell that opens with a quotation mark, and has a reason to.
_NEEDS_ITS_QUOTES = re.compile(r'(?:^|\t)"[^"\t\n]*(?:""|\t|\n)')


def split_rows(
    name: str, read_lines: Callable[[], Iterable[str]], delimiter: str, above: int = 0
) -> Iterator[NumberedRow]:
    """Every row, blank ones too, with no spaces around its cells. `above` lines came before."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_DOCUMENT))
    is_plain = delimiter == "\t" and not _is_quoted(read_lines)
    reader = csv.reader(
        read_lines(),
        delimiter=delimiter,
        quotechar=None if is_plain else '"',
        skipinitialspace=True,
        strict=True,
    )
    start = above + 1
    try:
        for cells in reader:
            yield start, list(map(str.strip, cells))
            start = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start}: broken quoting: {error}",
            'Close the quotation mark, and write "" for one inside a quoted cell.'
            " If the separator is another, pass --delimiter.",
        ) from None


def trimmed(cells: list[str]) -> list[str]:
    """Without empty cells at the end."""
    return cells[: max((at for at, cell in enumerate(cells, 1) if cell), default=0)]


def _is_quoted(read_lines: Callable[[], Iterable[str]]) -> bool:
    """Collections leave quotation marks as they are, and a stray one must not swallow rows."""
    starts_quoted = next(iter(read_lines()), "").startswith('"')
    if not (starts_quoted or any('"' in n and _NEEDS_ITS_QUOTES.search(n) for n in read_lines())):
        return False
    try:
        rows = csv.reader(read_lines(), delimiter="\t", strict=True)
        return not any("\n" in cell and "\t" in cell for cells in rows for cell in cells)
    except csv.Error:
        return False
