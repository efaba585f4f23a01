"""Documents from the rows of a CSV file, a TSV file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice, tee

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.delimited import NumberedRow, split_rows, trimmed
from pgir.loading.formats.files import File
from pgir.loading.formats.footers import without_footer
from pgir.loading.formats.headers import find_layout, usual_names
from pgir.loading.formats.records import Reading, Record

_UNIT = re.compile(r"\(\D.{0,30}\)|\[\D.{0,30}]|[-$€£¥%#]?")
_TOP_ROWS = 60


def read_delimited(file: File, reading: Reading) -> Iterator[Record]:
    above = reading.skip_lines or 0

    def lines() -> Iterator[str]:
        return islice(files.lines(file, reading.encoding), above, None)

    delimiter = _given_delimiter(reading.delimiter) or _find_delimiter(file, lines())
    reading.delimiters.add(delimiter)
    rows = split_rows(file.name, lines, delimiter, above)
    return from_rows(f"{file.name}, line", rows, reading, delimiter)


def read_lines(file: File, reading: Reading) -> Iterator[Record]:
    """Each line that is not blank as a document."""
    for number, line in enumerate(files.lines(file, reading.encoding), 1):
        if line.strip() and number > (reading.skip_lines or 0):
            yield {"text": line.strip()}, f"{file.name}, line", number, len(line)


def from_rows(
    origin: str, rows: Iterator[NumberedRow], reading: Reading, delimiter: str | None = None
) -> Iterator[Record]:
    rows, sampled = tee(rows)
    top = list(islice((row for row in sampled if any(row[1])), _TOP_ROWS))
    del sampled  # or the tee would keep every row for it
    if not top:
        return
    at, names = find_layout(origin, [(n, trimmed(c)) for n, c in top], reading, delimiter == "\t")
    header = [] if at is None else trimmed(top[at][1])
    width, may_be_short = len(names), False
    header_line = 0 if at is None else top[at][0]
    if at is not None and _are_units([cells for _, cells in top[at + 1 :]]):
        header_line = top[at + 1][0]
        reading.notes.append(f"{origin} {header_line}: skipped the units under the header.")
    below = dropwhile(lambda row: row[0] <= header_line, rows)
    for number, cells in without_footer(origin, below, width, reading):
        # Files joined end to end repeat the header. The first cell rules most rows out quickly.
        if cells[:1] == header[:1] and trimmed(cells) == header:
            continue
        if len(cells) != width:
            if any(cells[width:]) or len(cells) == 1:
                raise InputError(
                    f"{origin} {number}: expected {width} column(s) ({', '.join(names)}),"
                    f" but found {len(trimmed(cells))}",
                    "Quote a text that holds the separator or a line break. If the layout was"
                    " misjudged, pass --delimiter, --skip-lines, --skip-footer or --columns.",
                )
            if len(cells) < width and not may_be_short:
                may_be_short = True
                reading.notes.append(f"{origin} {number}: this and other short rows end in blanks.")
            cells = cells[:width] + [""] * (width - len(cells))
        yield dict(zip(names, cells)), origin, number, sum(map(len, cells))  # noqa: B905


def _are_units(rows: list[list[str]]) -> bool:
    """Whether the first row has only such cells as $, (kg) or [EUR], and the others do not."""
    are_units = [all(map(_UNIT.fullmatch, cells)) for cells in rows]
    return len(rows) > 1 and len(rows[0]) > 1 and are_units[0] and not any(are_units[1:])


def _given_delimiter(written: str | None) -> str | None:
    delimiter = "\t" if written in (r"\t", "tab") else written
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"the delimiter {written!r} is not one character, or the word tab")
    return delimiter


def _find_delimiter(file: File, lines: Iterator[str]) -> str:
    """The one that gives a known header, or else the most rows of one width."""
    usual = "\t" if file.suffix in (".tsv", ".tab") else ","
    top, merits = [line[:100_000] for line in islice(lines, 10 * _TOP_ROWS)], {}
    for delimiter in "\t,;|":
        rows: list[list[str]] = []
        # A quoted cell may run past the sample, or the delimiter may be the wrong one.
        with suppress(InputError):
            rows.extend(c for _, c in split_rows(file.name, top.__iter__, delimiter) if any(c))
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        named = max((usual_names(cells) for cells in rows[:20] if len(cells) > 1), default=0)
        # A lone known name heads a lone column.
        if widths and (named or not usual_names(rows[0])):
            # Prose is full of commas, but has no tabs.
            tabbed = delimiter == "\t" and widths.total() >= len(rows) / 2
            merits[delimiter] = (named > 1, tabbed, named, max(widths.values()) / max(len(rows), 2))
    best = [delimiter for delimiter, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        message = f"{file.name}: the columns could be parted by {best[0]!r} or by {best[1]!r}"
        raise InputError(message, "Say which with --delimiter.")
    return best[0] if best else usual
