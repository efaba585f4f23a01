"""JSON values with the lines on which they start, and documents made of them."""

import json
import re
from collections import Counter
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
_OBJECT_HINT = 'A document is an object, such as {"id": 1, "text": "..."}.'
_WRAPPERS = ("data", "documents", "records", "results")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f'"{name}" appears twice in one object')
    return values


# pandas writes NaN for no value.
_DECODER = json.JSONDecoder(
    object_pairs_hook=_without_repeats,
    parse_constant=lambda written: None if written == "NaN" else float(written),
)


def skip_comments(text: str, position: int = 0) -> int:
    found = _GAP.match(text, position)
    return found.end() if found else position


def json_values(name: str, text: str, line: int = 1) -> Iterator[tuple[int, Any, int]]:
    """The line, value and length of each JSON text in a row. `text` starts on `line`."""
    start = end = 0
    while (position := skip_comments(text, end)) < len(text):
        line, start = line + text.count("\n", start, position), position
        try:
            value, end = _DECODER.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            line += text.rstrip().count("\n", start, getattr(error, "pos", start))
            cause = getattr(error, "msg", str(error)).removesuffix(" at")
            raise InputError(f"{name}, line {line}: invalid JSON: {cause}") from None
        yield line, value, end - start


def read_json(file: File, reading: Reading) -> Iterator[Record]:
    """JSON Lines are read one by one, and any other JSON whole, whatever the file's name."""
    origin = f"{file.name}, line"
    if _has_an_object_a_line(file, reading):
        for number, text in enumerate(files.lines(file, reading.encoding), 1):
            for _, value, size in json_values(file.name, text, number):
                if not isinstance(value, dict):
                    raise InputError(f"{origin} {number}: not a JSON object", _OBJECT_HINT)
                yield value, origin, number, size
        return
    for line, value, size in json_values(file.name, files.whole_text(file, reading.encoding)):
        items = _documents_in(file.name, value, reading.notes)
        for number, item in enumerate(items, 1):
            where = (origin, line) if item is value else (f"{file.name}, item", number)
            if not isinstance(item, str | dict):
                raise InputError(f"{where[0]} {where[1]}: not a JSON object", _OBJECT_HINT)
            yield {"text": item} if isinstance(item, str) else item, *where, size // len(items)


def _has_an_object_a_line(file: File, reading: Reading) -> bool:
    start = files.start_of(file, reading.encoding)
    if not start.startswith("{", skip_comments(start)):
        return False
    lines = (line.strip() for line in files.lines(file, reading.encoding))
    top = list(islice((line for line in lines if skip_comments(line) < len(line)), 2))
    is_named_so = reading.file_type == "jsonl" or file.suffix in (".jsonl", ".ndjson")
    return top[0].endswith("}") and (is_named_so or (len(top) == 2 and top[1].startswith("{")))


def _documents_in(name: str, value: Any, notes: list[str]) -> list[Any]:
    """Those of an array, {"data": [...]}, {id: text} or a table; or else the value itself."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if value and all(isinstance(item, dict) for item in value.values()):
        return _from_table(name, value, notes)
    strings = {key: item for key, item in value.items() if isinstance(item, str)}
    if len(strings) == len(value) and not usual_names(list(value)):
        notes.append(f"{name}: each name is a document's id. For one document, put it in [ ].")
        return [{"id": id, "text": text} for id, text in value.items()]
    lists = [k for k, v in value.items() if isinstance(v, list) and v and isinstance(v[0], dict)]
    has_text = usual_names(list(strings)) or any(" " in text for text in strings.values())
    if len(lists) == 1 and "text" not in strings and (lists[0] in _WRAPPERS or not has_text):
        notes.append(f'{name}: the documents are those under "{lists[0]}".')
        return list(value[lists[0]])
    if not strings:
        raise InputError(
            f"{name}: cannot tell which part holds the documents: {', '.join(islice(value, 9))}",
            "Save them as an array of objects, or as one object a line.",
        )
    if lists:
        notes.append(f'{name} is one document, and "{lists[0]}" is a column of it.')
    return [value]


def _from_table(name: str, table: dict[str, dict[str, Any]], notes: list[str]) -> list[Any]:
    """From {id: {column: value}}, or from pandas' {column: {row: value}}."""
    labels = list(dict.fromkeys(label for inner in table.values() for label in inner))
    are_numbers = all(map(str.isdigit, labels))
    if not are_numbers and usual_names(list(table)) <= usual_names(labels):
        if not usual_names(labels):
            notes.append(f'{name}: each outer name, such as "{next(iter(table))}", is a document.')
        return [{"id": id} | item for id, item in table.items()]
    notes.append(f"{name}: the outer names are columns, as pandas writes them.")
    return [
        ({} if are_numbers else {"id": label}) | {key: table[key].get(label) for key in table}
        for label in labels
    ]
