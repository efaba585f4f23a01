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
        # Lone cells above wider rows are a title.
        at = next((n for n, cells in enumerate(rows[:_ROWS_ABOVE_HEADER]) if _filled(cells) > 1), 0)
        width = max(map(len, rows[at:]))
        if not all(map(_could_be_a_name, rows[at])) or (width <= 2 and not header_is_usual):
            _check_two_columns(f"{origin} {top[0][0]}", rows)
            return None, ["id", "text"]
    if at:
        reading.notes.append(f"{origin} {top[at][0]}: skipped what stands above this header.")
    return at, _names(rows[at], reading)


def _usual_header(origin: str, top: list[NumberedRow]) -> int | None:
    widest_above = 0
    for at, (number, cells) in enumerate(top[:_ROWS_ABOVE_HEADER]):
        found = usual_names(cells)
        # "Title: My documents" above a table is not its header.
        later = (usual_names(row) for _, row in top[at + 1 : _ROWS_ABOVE_HEADER] if _has_key(row))
        outdone = not _has_key(cells) and any(count > max(found, 1) for count in later)
        is_plain = found > 1 or column_name(cells[0]) in KEY_NAMES
        if found and not outdone and (is_plain or all(map(_could_be_a_name, cells))):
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


def _could_be_a_name(cell: str) -> bool:
    return (
        len(cell) < 100
        and "\n" not in cell
        and not re.fullmatch(r"[-+\d.,/: ]+|\w{1,3}[-_]?\d+", cell)
    )


def _has_key(cells: list[str]) -> bool:
    return any(len(cell) < 20 and column_name(cell) in KEY_NAMES for cell in cells)


def _has_digit(cell: str) -> bool:
    return re.search(r"\d", cell) is not None


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))
