"""A sheet of an Excel workbook, read as its CSV export would be."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.extras import import_extra
from pgir.loading.formats.files import File
from pgir.loading.formats.records import Reading, Record
from pgir.loading.formats.tabular import from_rows

# What openpyxl lets through from a broken package or broken XML.
_DAMAGE = (KeyError, IndexError, ValueError, SyntaxError, zlib.error)


def read_excel(file: File, reading: Reading) -> Iterator[Record]:
    openpyxl = import_extra("openpyxl", "excel")
    with files.seekable(file) as stored:
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stored).infolist())
        files.refuse_a_bomb(file.name, file.size, unpacked)
        try:
            # Its warnings are of styles and other things that we do not read.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                book = openpyxl.load_workbook(stored, read_only=True, data_only=True)
            sheet = _choose_sheet(file, book.worksheets, reading.sheet)
            rows = (
                (number, [_as_text(cell) for cell in row])
                for number, row in enumerate(sheet.iter_rows(), 1)
                if number > (reading.skip_lines or 0)
            )
            yield from from_rows(f"{file.name}, row", rows, reading, ragged=True)
        except _DAMAGE as error:
            raise InputError(f"{file.name}: not a readable Excel workbook ({error})") from None


def _choose_sheet(file: File, sheets: list[Any], named: str | None) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # many programs record wrong ones
    if named is None:
        fitting = [sheet for sheet in sheets if any(map(any, sheet.values))] or sheets[:1]
    else:
        fitting = [sheet for sheet in sheets if sheet.title.lower() == named.lower()]
    if len(fitting) != 1:
        raise InputError(
            f'{file.name} has no sheet "{named}"' if named else f"{file.name} has several sheets",
            f"Choose one with --sheet: {', '.join(sheet.title for sheet in sheets)}.",
        )
    return fitting[0]


def _as_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    # A key that shows as 007 is often the number 7 in the format 000.
    if type(value) is int and re.fullmatch("0+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)
