"""SMART's records: a line .I with the id, then fields headed .T, .W and so on."""

import re
from collections.abc import Iterator

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.files import LONGEST_DOCUMENT, File
from pgir.loading.formats.records import Reading, Record

START = re.compile(r"^[ \t]*\.I[ \t]", re.MULTILINE)
# Citations, and the date of entry.
NOT_SEARCHED = ("x", "n")
_MARKER = re.compile(r"\s*\.(?:I(?:\s+(.*?))?|([A-Z]))\s*")
_NAMES = {"T": "title", "A": "author", "B": "bib", "W": "text", "K": "keywords"}


def read_smart(file: File, reading: Reading) -> Iterator[Record]:
    origin = f"{file.name}, line"
    fields: dict[str, list[str]] = {}
    field: list[str] | None = None
    start = size = 0
    for number, line in enumerate(files.lines(file, reading.encoding), 1):
        marker = _MARKER.fullmatch(line) if len(line) < 200 else None
        if marker and not marker[2]:
            if fields:
                yield _joined(fields), origin, start, size
            fields, field, start, size = {"id": [marker[1] or ""]}, None, number, 0
        elif not line.strip():
            continue
        elif not fields:
            reading.notes.append(f"{file.name}: skipped what stands above the first .I line.")
        elif marker:
            field = fields.setdefault(_NAMES.get(marker[2], marker[2].lower()), [])
        elif field is None:
            raise InputError(f"{origin} {number}: expected a line such as .T or .W before the text")
        else:
            field.append(line)
            if (size := size + len(line)) > LONGEST_DOCUMENT:
                raise files.too_long(f"{origin} {start}")
    if fields:
        yield _joined(fields), origin, start, size


def _joined(fields: dict[str, list[str]]) -> dict[str, str]:
    return {name: " ".join(" ".join(lines).split()) for name, lines in fields.items()}
