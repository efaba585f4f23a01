"""Files with one document a line: JSON Lines, and id-TAB-text."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from pgir.errors import InputError
from pgir.formats.records import KEY_NAMES, Record

_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


def read_jsonl(path: Path) -> Iterator[Record]:
    for number, line, size in _lines(path):
        try:
            values = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", str(error)).removesuffix(" at")
            raise InputError(
                f"{path}, line {number}: invalid JSON: {cause}",
                "Each line must hold one whole JSON object.",
            ) from None
        if not isinstance(values, dict):
            raise InputError(
                f"{path}, line {number}: not a JSON object",
                'Each line must hold one document, such as {"id": 1, "text": "..."}.',
            )
        yield Record(values, number, size)


def read_tsv(path: Path) -> Iterator[Record]:
    for position, (number, line, size) in enumerate(_lines(path)):
        key, tab, text = line.rstrip("\t").partition("\t")
        if "\t" in text or "\t" not in line:
            found = "more tabs" if tab else "no tab"
            raise InputError(
                f"{path}, line {number}: expected an id, one tab and a text, but found {found}"
            )
        # Collections leave quotation marks as they are. Only a spreadsheet quotes an id or doubles
        # the marks inside a quoted text.
        if _QUOTED.fullmatch(key) or ('""' in text and _QUOTED.fullmatch(text)):
            key, text = _unquote(key), _unquote(text)
        key = key.strip()
        if position == 0 and text.strip().lower() in KEY_NAMES:
            raise InputError(f"{path}, line {number}: the id must be the first column")
        if position > 0 or key.lower() not in KEY_NAMES:  # else a header
            yield Record({"id": key, "text": text}, number, size)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def _lines(path: Path) -> Iterator[tuple[int, str, int]]:
    """The number, text and size in bytes of each line that is not blank."""
    try:
        # Bad bytes are kept until their line is known, and fail there to encode again.
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                try:
                    size = len(line.encode())
                except UnicodeEncodeError:
                    raise InputError(
                        f"{path}, line {number}: not valid UTF-8", "Save the file as UTF-8."
                    ) from None
                if not line.isspace():
                    yield number, line.removesuffix("\n"), size
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
