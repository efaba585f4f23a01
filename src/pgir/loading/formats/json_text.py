"""JSON values with the lines on which they start, and documents made of them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.files import File
from pgir.loading.formats.headers import usual_names
from pgir.loading.formats.records import Reading, Record

# Comments are not JSON, but people head their files with them.
_GAP = re.compile(r"(?:\s+|(?:#|//)[^\n]*)*")


def skip_comments(text: str, position: int = 0) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position


def json_values(name: str, text: str, unpack_array: bool = False) -> Iterator[tuple[int, Any, int]]:
    """The line, value and length of each JSON text in a row, or of each item of one array."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_constant=_constant)
    position, counted, line = skip_comments(text), 0, 1
    in_array = unpack_array and text.startswith("[", position)
    position += in_array
    while (position := skip_comments(text, position)) < len(text) or in_array:
        if in_array and text.startswith("]", position):
            in_array, position = False, position + 1
            continue
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, end = decoder.raw_decode(text, position)
            position = skip_comments(text, end)
            if in_array and not text.startswith((",", "]"), position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        except (ValueError, RecursionError) as error:
            raise _invalid(f"{name}, line {getattr(error, 'lineno', line)}", error) from None
        position += in_array and text[position] == ","
        yield line, value, end - counted


def read_json_lines(file: File, reading: Reading) -> Iterator[Record]:
    is_array = _first_mark(file, reading) == "["
    return read_json(file, reading) if is_array else _objects_by_line(file, reading)


def _objects_by_line(file: File, reading: Reading) -> Iterator[Record]:
    import msgspec

    decode, origin = msgspec.json.Decoder().decode, f"{file.name}, line"
    for number, line in enumerate(files.lines(file, reading.encoding), 1):
        try:
            values = decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError):
            if skip_comments(line) == len(line):
                continue
            # Python's own reader is slower, but takes the NaN that Python writes.
            try:
                values = json.loads(line, parse_constant=_constant)
            except (ValueError, RecursionError) as error:
                hint = (
                    "Each line must hold one whole JSON object; for other JSON, pass --type json."
                )
                raise _invalid(f"{origin} {number}", error, hint) from None
        if type(values) is not dict:
            raise _not_an_object(f"{origin} {number}")
        yield values, origin, number, len(line)


def read_json(file: File, reading: Reading) -> Iterator[Record]:
    if _has_an_object_a_line(file, reading):
        yield from _objects_by_line(file, reading)
        return
    text = files.whole_text(file, reading.encoding)
    is_array = text.startswith("[", skip_comments(text))
    for line, value, size in json_values(file.name, text, unpack_array=True):
        inner = None if is_array else _documents_inside(file.name, value, reading)
        if inner is None:
            yield _record(value, f"{file.name}, line", line, size)
        for number, item in enumerate(inner or (), 1):
            yield _record(item, f"{file.name}, item", number, size // len(inner or [0]))


def _first_mark(file: File, reading: Reading) -> str:
    start = files.start_of(file, reading.encoding)
    return start[skip_comments(start) :][:1]


def _has_an_object_a_line(file: File, reading: Reading) -> bool:
    if _first_mark(file, reading) != "{":
        return False
    lines = (line.strip() for line in files.lines(file, reading.encoding))
    top = list(islice((line for line in lines if skip_comments(line) < len(line)), 2))
    return len(top) == 2 and top[0].endswith("}") and top[1].startswith("{")


def _documents_inside(name: str, value: Any, reading: Reading) -> list[Any] | None:
    """Those of {"data": [...]}, {id: {...}} or {id: text}; None if the value is itself one."""
    if not isinstance(value, dict) or isinstance(value.get("text"), str):
        return None
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1:
        reading.notes.append(f'{name}: the documents are those under "{lists[0]}".')
        return list(value[lists[0]])
    if not usual_names(list(value)):
        if all(isinstance(item, str) for item in value.values()):
            return [{"id": id, "text": text} for id, text in value.items()]
        if all(isinstance(item, dict) for item in value.values()):
            return [{"id": id} | item for id, item in value.items()]
    if lists or all(isinstance(item, dict | list) for item in value.values()):
        raise InputError(
            f"{name}: cannot tell which part holds the documents: {', '.join(islice(value, 9))}",
            "Save them as an array of objects, or as one object a line.",
        )
    return None


def _record(value: Any, origin: str, number: int, size: int) -> Record:
    if not isinstance(value, str | dict):
        raise _not_an_object(f"{origin} {number}")
    return {"text": value} if isinstance(value, str) else value, origin, number, size


def _not_an_object(place: str) -> InputError:
    hint = 'A document is an object, such as {"id": 1, "text": "..."}.'
    return InputError(f"{place}: not a JSON object", hint)


def _invalid(place: str, error: Exception, hint: str | None = None) -> InputError:
    cause = getattr(error, "msg", str(error)).removesuffix(" at")
    return InputError(f"{place}: invalid JSON: {cause}", hint)


def _constant(written: str) -> float | None:
    """pandas writes NaN for no value."""
    return None if written == "NaN" else float(written)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f'"{name}" appears twice in one object')
        values[name] = value
    return values
