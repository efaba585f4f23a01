"""Files with one document a line: JSON Lines, and id-TAB-text."""

import json
from collections.abc import Iterator
from pathlib import Path

from pgir.errors import InputError
from pgir.formats.records import KEY_NAMES, Record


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
        cells = line.split("\t")
        if len(cells) != 2:
            raise InputError(
                f"{path}, line {number}: expected an id, one tab and a text,"
                f" but found {len(cells) - 1} tabs"
            )
        key = cells[0].strip()
        if position > 0 or key.lower() not in KEY_NAMES:  # else a header
            yield Record({"id": key, "text": cells[1]}, number, size)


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
