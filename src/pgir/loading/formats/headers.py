"""Finding where a table starts and what its columns are called."""

import re
from collections.abc import Collection
from statistics import median_high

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
# Numbers, dates, links, hashes, addresses and long texts.
_NEVER_A_NAME = re.compile(r"^[-+\d.,/: ]+$|://|^[0-9a-fA-F-]{24,}$|^\S+@\S+\.\w+$|\n|^.{100}")
_LAYOUT_HINT = (
    "Pass --header if the first row names the columns, --columns A,B if no row does,"
    " and --skip-lines N to pass over a title."
)


def column_name(header: str) -> str:
    """A name that needs no quotes in SQL: " Price (USD)" becomes price_usd."""
    name = "_".join(re.findall(r"(?:\w|[^\x00-\xbf\s])+", header.lower()))
    return name.encode()[:LONGEST_NAME].decode(errors="ignore")


def find_column(written: str, names: Collection[str]) -> str | None:
    """The column that a user means, in whatever letter case and spacing."""
    if written in names:
        return written
    return next((name for name in names if column_name(str(name)) == column_name(written)), None)


def require_column(written: str, names: Collection[str]) -> str:
    if (found := find_column(written, names)) is None:
        hint = f"Their columns are: {', '.join(map(str, names))}."
        raise InputError(f'the documents have no column "{written}"', hint)
    return found


def usual_names(cells: list[str]) -> int:
    return sum(len(cell) < 20 and column_name(cell) in _USUAL_NAMES for cell in cells)


def find_layout(
    origin: str, top: list[NumberedRow], reading: Reading, is_tabbed: bool
) -> tuple[int | None, list[str]]:
    """Which of the top rows (trimmed, none blank) is the header, if any, and the column names."""
    if reading.columns:
        return 0 if reading.header else None, _names(list(reading.columns), reading)
    rows = [cells for _, cells in top]
    at = 0 if reading.header else _below_the_title(rows)
    place, first = f"{origin} {top[at][0]}", rows[at]
    if not (reading.header or _is_plainly_a_header(first)):
        has_values = _has_values(first, rows[at + 1 :])
        # Collections of an id, a tab and a text seldom have a header.
        if has_values or (is_tabbed and len(first) == 2 and " " in "".join(first)):
            _check_two_columns(f"{origin} {top[0][0]}", rows)
            if not has_values:
                reading.notes.append(f"{place} is a document. If it is the header, pass --header.")
            return None, ["id", "text"]
        if not usual_names(first):
            reading.notes.append(f"{place} is the header. If it is a document, pass --columns.")
    if at:
        reading.notes.append(f"{place}: skipped what stands above this header.")
    return at, _names(first, reading)


def _is_plainly_a_header(cells: list[str]) -> bool:
    return usual_names(cells) > 1 or column_name(cells[0]) in KEY_NAMES


def _below_the_title(rows: list[list[str]]) -> int:
    """The first row that fills over two thirds of the table's width, or that names its columns."""
    # pandas leaves the first name blank.
    filled = [sum(map(bool, cells[1:])) + 1 for cells in rows]
    width = median_high(filled[len(rows) // 2 :])
    for at, cells in enumerate(rows[:_ROWS_ABOVE_HEADER]):
        if filled[at] > width * 2 / 3 or _is_plainly_a_header(cells):
            # A row of group names may stand right above the header.
            return at + any(usual_names(row) > usual_names(cells) + 1 for row in rows[at + 1 :][:1])
    return 0


def _has_values(first: list[str], below: list[list[str]]) -> bool:
    """Whether a cell is no name, or is like one under it: "ham" above "ham", "d1" above "d2"."""
    are_years = sum(bool(_YEAR.fullmatch(cell)) for cell in first) > 1
    for at, cell in enumerate(first):
        if cell and not (are_years and at and _YEAR.fullmatch(cell)):
            shapes = (_shape(cells[at]) for cells in below if at < len(cells) and cells != first)
            if _NEVER_A_NAME.search(cell) or _shape(cell) in shapes:
                return True
    return not below and not usual_names(first)


def _check_two_columns(place: str, rows: list[list[str]]) -> None:
    """Without a header, only an id and then a text can be taken for granted."""
    if (width := max(map(len, rows))) > 2 and len(rows[0]) != 2:
        raise InputError(f"{place}: found {width} columns but no header", _LAYOUT_HINT)
    if not any(len(cells) == 2 for cells in rows) or rows[0][0] in (row[0] for row in rows[1:]):
        raise InputError(
            f"{place}: found no header, and no rows of a unique id and a text",
            f"For another separator, pass --delimiter. {_LAYOUT_HINT}",
        )
    check_id_and_text(place, rows, f"Name the two, as in --columns text,id. {_LAYOUT_HINT}")


def check_id_and_text(place: str, rows: list[list[str]], hint: str) -> None:
    """Refuse rows whose columns look swapped, or whose first one looks like a title."""
    pairs = [cells for cells in rows[len(rows) // 2 :] if len(cells) == 2]
    if not pairs:
        return
    ids, texts = (min(map(_likeness_to_an_id, column)) for column in zip(*pairs, strict=True))
    if texts > ids:
        raise InputError(f"{place}: the text seems to come first, and the id second", hint)
    if _likeness_to_an_id(first := rows[0][0]) < ids and first:
        cause = "is unlike the ids below it, and may be a title or a header"
        raise InputError(f"{place}: {first[:40]!r} {cause}", hint)


def _likeness_to_an_id(cell: str) -> int:
    """From 0 for several words, through "cat" and "d7", to 3 for a number."""
    return 0 if " " in cell or not cell else 1 + (_shape(cell) != cell) + cell.isdigit()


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


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "#", cell)
