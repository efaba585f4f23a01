"""A sheet of an Excel or OpenDocument workbook, read as its CSV export would be."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal
from typing import IO, Any

from pgir.errors import InputError
from pgir.extras import require
from pgir.loading.formats import files
from pgir.loading.formats.files import File
from pgir.loading.formats.records import Reading, Record
from pgir.loading.formats.tabular import from_rows


def read_workbook(file: File, reading: Reading) -> Iterator[Record]:
    require("excel")
    import python_calamine

    # The readers warn of styles and other things that we do not read.
    with file.open() as stored, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            book = python_calamine.CalamineWorkbook.from_filelike(_checked(file, stored))
            sheet = _choose_sheet(file, book, reading.sheet)
        except python_calamine.CalamineError as error:
            raise InputError(f"{file.name}: not a readable workbook ({error})") from None
        digits = _padded_cells(stored, sheet.name)
    # The reader gives the blank rows above the table, but not the blank columns to its left.
    left = sheet.start[1] + 1 if sheet.start else 1
    rows = (
        (row, [_as_text(v, digits.get((row, at)), reading) for at, v in enumerate(cells, left)])
        for row, cells in enumerate(sheet.iter_rows() if sheet.start else (), 1)
        if row > (reading.skip_lines or 0)
    )
    yield from from_rows(f"{file.name}, row", rows, reading)


def _checked(file: File, stored: IO[bytes]) -> IO[bytes]:
    """A zipped workbook is packed afresh, as calamine refuses the headers that some tools write."""
    if stored.read(2) != b"PK":
        stored.seek(0)
        return stored
    archive, repacked = zipfile.ZipFile(stored), io.BytesIO()
    files.refuse_a_bomb(file.name, file.size, sum(part.file_size for part in archive.infolist()))
    with zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, archive.read(name))
    repacked.seek(0)
    return repacked


def _choose_sheet(file: File, book: Any, named: str | None) -> Any:
    titles = book.sheet_names
    if named is None:
        fitting = [title for title in titles if book.get_sheet_by_name(title).start] or titles[:1]
    else:
        fitting = [title for title in titles if title.lower() == named.lower()]
    if len(fitting) != 1:
        raise InputError(
            f'{file.name} has no sheet "{named}"' if named else f"{file.name} has several sheets",
            f"Choose one with --sheet: {', '.join(titles)}.",
        )
    return book.get_sheet_by_name(fitting[0])


def _padded_cells(stored: IO[bytes], title: str) -> dict[tuple[int, int], int]:
    """A key that shows as 007 is often the number 7 in the format 000, which calamine hides."""
    styles = b""
    with suppress(KeyError, zipfile.BadZipFile):
        styles = zipfile.ZipFile(stored).read("xl/styles.xml")
    if not re.search(rb'formatCode="00+"', styles):
        return {}
    import openpyxl

    try:
        sheet = openpyxl.load_workbook(stored, read_only=True, data_only=True)[title]
        sheet.reset_dimensions()  # many programs record wrong ones
        return {
            (cell.row, cell.column): len(cell.number_format)
            for cells in sheet.iter_rows()
            for cell in cells
            if type(cell.value) is int and re.fullmatch("00+", cell.number_format)
        }
    except (LookupError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(f'cannot read the number formats of sheet "{title}" ({error})') from None


def _as_text(value: Any, digits: int | None, reading: Reading) -> str:
    if isinstance(value, str):
        return value.replace("\r\n", "\n").replace("\r", "\n").strip()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        value = format(Decimal(repr(value)), "f").removesuffix(".0")
        value = value.replace(".", ",") if reading.decimal == "comma" else value
    return str(value).zfill(digits or 0)
