"""Finding where a table starts and what its columns are called."""

import re
from collections.abc import Iterable

from pgir.errors import InputError
from pgir.loading.formats.delimited import NumberedRow
from pgir.loading.formats.records import KEY_NAMES, Reading

LONGEST_NAME = 63
_ROWS_ABOVE_HEADER = 20
_USUAL_NAMES = {
    *KEY_NAMES,
    *("text", "title", "body", "content", "contents", "passage", "document", "abstract"),
    *("name", "description", "summary", "url", "author", "year", "date", "question", "answer"),
}
_YEAR = re.compile(r"(?:1[89]|2[01])\d\d")
_CODE = re.compile(r"[^\W\d]{1,3}[-_]?\d+")
_NEVER_A_NAME = re.compile(r"\n|^[-+\d.,/: ]+$|://|^[0-9a-fA-F-]{24,}$|^\S+@\S+\.\w+$")
_LAYOUT_HINT = (
    "Pass --header if the first row names the columns, --columns A,B if no row does,"
    " and --skip-lines N to pass over a title."
)


def column_name(header: str) -> str:
    """A name that needs no quotes in SQL: " Price (USD)" becomes price_usd."""
    name = "_".join(re.findall(r"(?:\w|[^\x00-\xbf\s])+", header.lower()))
    return name.encode()[:LONGEST_NAME].decode(errors="ignore")


def find_column(written: str, names: Iterable[str]) -> str | None:
    """The column that a user means, in whatever letter case and spacing."""
    names = list(names)
    if written in names:
        return written
    return next((name for name in names if column_name(name) == column_name(written)), None)


def usual_names(cells: list[str]) -> int:
    return sum(len(cell) < 20 and column_name(cell) in _USUAL_NAMES for cell in cells)


def find_layout(
    origin: str, top: list[NumberedRow], reading: Reading, header_is_usual: bool
) -> tuple[int | None, list[str]]:
    """Which of the top rows (trimmed, none blank) is the header, if any, and the column names."""
    if reading.columns:
        return 0 if reading.header else None, _names(list(reading.columns), reading)
    rows = [cells for _, cells in top]
    at = 0 if reading.header else _usual_header(origin, top)
    if at is None:
        at = _below_the_title(rows)
        width = max(map(len, rows[at:]))
        if not _could_be_names(rows[at:]) or (width <= 2 and not header_is_usual):
            _check_two_columns(f"{origin} {top[0][0]}", rows)
            return None, ["id", "text"]
    if at:
        reading.notes.append(f"{origin} {top[at][0]}: skipped what stands above this header.")
    return at, _names(rows[at], reading)


def _below_the_title(rows: list[list[str]]) -> int:
    """A title is rows with a lone cell, or with far fewer cells than a row of names under them."""
    filled = [_filled(cells) for cells in rows]
    first = next((at for at, count in enumerate(filled[:_ROWS_ABOVE_HEADER]) if count > 1), 0)
    full = next(at for at, count in enumerate(filled) if count > max(filled) * 2 / 3)
    is_header = first < full < _ROWS_ABOVE_HEADER and filled[full] == max(filled)
    return full if is_header and _could_be_names(rows[full:]) else first


def _usual_header(origin: str, top: list[NumberedRow]) -> int | None:
    widest_above = 0
    rows = [cells for _, cells in top]
    for at, (number, cells) in enumerate(top[:_ROWS_ABOVE_HEADER]):
        found = usual_names(cells)
        # "Title: My documents" above a table is not its header.
        later = (usual_names(row) for _, row in top[at + 1 : _ROWS_ABOVE_HEADER] if _has_key(row))
        outdone = not _has_key(cells) and any(count > max(found, 1) for count in later)
        is_plain = found > 1 or column_name(cells[0]) in KEY_NAMES
        if found and not outdone and (is_plain or _could_be_names(rows[at:])):
            if found > 1 or widest_above < len(cells):
                return at
            if column_name(cells[0]) in KEY_NAMES:
                raise InputError(
                    f"{origin} {number}: cannot tell whether this is the header", _LAYOUT_HINT
                )
        widest_above = max(widest_above, _filled(cells))
    return None


def _check_two_columns(place: str, rows: list[list[str]]) -> None:
    """Without a header, only an id and then a text can be taken for granted."""
    if (width := max(map(len, rows))) > 2 and len(rows[0]) != 2:
        raise InputError(f"{place}: found {width} columns but no header", _LAYOUT_HINT)
    if not any(len(cells) == 2 for cells in rows):
        raise InputError(
            f"{place}: found no header, and no rows of an id and a text",
            f"For another separator, pass --delimiter. {_LAYOUT_HINT}",
        )
    check_id_and_text(
        place, rows, "If so, pass --columns text,id; if not, --columns id,text.", _LAYOUT_HINT
    )


def check_id_and_text(place: str, rows: list[list[str]], if_swapped: str, if_title: str) -> None:
    """Refuse rows whose columns look swapped, or whose first one looks like a title."""
    pairs = [cells for cells in rows if len(cells) == 2]
    if not pairs:
        return
    ids, texts = zip(*pairs[len(pairs) // 2 :], strict=True)
    numbered, are_numbers = all(map(_has_digit, ids)), all(map(str.isdigit, ids))
    spaced = sum(" " in id for id in ids)
    if all(text and " " not in text for text in texts) and (
        spaced > len(ids) / 2
        or (all(map(_has_digit, texts)) and not numbered)
        or (all(map(str.isdigit, texts)) and not are_numbers)
    ):
        raise InputError(f"{place}: the text seems to come first, and the id second", if_swapped)
    first = rows[0][0]
    if first and (
        (" " in first and not spaced)
        or (numbered and not _has_digit(first))
        or (are_numbers and not first.isdigit())
        or _is_in_another_style(rows[0], pairs[1:])
    ):
        raise InputError(
            f"{place}: {first[:40]!r} is unlike the ids below it, and may be a title or a header",
            if_title,
        )


def _names(headers: list[str], reading: Reading) -> list[str]:
    names: dict[str, None] = {}
    for position, header in enumerate(headers, 1):
        name = column_name(header) or f"column_{position}"
        if name in names:
            name = f"{name.encode()[: LONGEST_NAME - 6].decode(errors='ignore')}_{position}"
            reading.notes.append(f'Column {position}, "{header}", repeats a name; it is {name}.')
        if name in names:
            raise InputError(f'two columns are called "{name}"', "Rename one.")
        names[name] = None
    return list(names)


def _could_be_names(rows: list[list[str]]) -> bool:
    """Whether the first row could be a header, judging each cell by those below it."""
    header, *body = rows
    # With no rows below, "d1, cat" is a document and "x1, x2" a header.
    lone = [] if all(map(_CODE.fullmatch, header)) else header[:1]
    are_years = sum(bool(_YEAR.fullmatch(cell)) for cell in header) > 1
    for at, cell in enumerate(header):
        below = [cells[at] for cells in body if at < len(cells) and cells[at]]
        if are_years and _YEAR.fullmatch(cell) and below and not any(map(_YEAR.fullmatch, below)):
            continue
        if len(cell) >= 100 or _NEVER_A_NAME.search(cell):
            return False
        # "iso3" above FRA is a name, but "d1" above d2 is an id.
        if _CODE.fullmatch(cell) and any(map(_CODE.fullmatch, below if body else lone)):
            return False
        if _has_digit(cell) and _shape(cell) in map(_shape, below):
            return False
    return True


def _is_in_another_style(first: list[str], rest: list[list[str]]) -> bool:
    """Two names such as a program would write, above values of which none is like one."""
    is_name = re.compile(r"[a-z_]{3}[a-z_\d]*").fullmatch
    are_names = len(first) == 2 and all(map(is_name, first)) and _could_be_names([first, *rest])
    return are_names and len(rest) > 1 and not any(is_name(text) for _, text in rest)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _has_key(cells: list[str]) -> bool:
    return any(len(cell) < 20 and column_name(cell) in KEY_NAMES for cell in cells)


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
