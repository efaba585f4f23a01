"""Choosing the reader for a path, a name or a collection in Python."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from pgir.errors import InputError
from pgir.extras import MissingExtra
from pgir.loading.formats import files, headers, irds, pages, smart, trec
from pgir.loading.formats.files import File
from pgir.loading.formats.json_text import read_json, skip_comments
from pgir.loading.formats.objects import read_objects, rows_of
from pgir.loading.formats.parquet import read_parquet
from pgir.loading.formats.records import CHOICES, PAGE_TYPES, Documents, Reading, Record
from pgir.loading.formats.tabular import read_delimited, read_lines
from pgir.loading.formats.workbooks import read_workbook

_READERS: dict[str, Callable[[File, Reading], Iterator[Record]]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "excel": read_workbook,
    "json": read_json,
    "jsonl": read_json,
    "parquet": read_parquet,
    "trec": trec.read_trec,
    "smart": smart.read_smart,
    "text": pages.read_page,
    "html": pages.read_page,
    "lines": read_lines,
}
_TYPES_BY_SUFFIX = {
    suffix: file_type
    for file_type, suffixes in {
        "csv": ".csv",
        "tsv": ".tsv .tab",
        "excel": ".xlsx .xlsm .xlsb .xls .ods",
        "json": ".json",
        "jsonl": ".jsonl .ndjson",
        "parquet": ".parquet .pq",
        "trec": ".trec",
        "text": " ".join(pages.READERS),
    }.items()
    for suffix in suffixes.split()
}
_TYPE_HINT = f"Name it with --type: {', '.join(_READERS)}."
_NOT_READ = ".doc .odt .rtf .pptx .tar .tgz .bz2 .xz .zst .7z .rar"


@contextmanager
def open_documents(source: object, reading: Reading, prefers_pages: bool) -> Iterator[Documents]:
    if reading.file_type not in (None, *_READERS):
        raise InputError(f"unknown file type {reading.file_type!r}", _TYPE_HINT)
    if min(reading.skip_lines or 0, reading.skip_footer or 0) < 0:
        raise InputError("the number of lines to skip cannot be negative")
    for option, choices in CHOICES.items():
        if (choice := getattr(reading, option)) not in (None, *choices):
            raise InputError(f"{option} must be {' or '.join(choices)}, not {choice!r}")
    if irds.is_named(source):
        origin = f"{source}, document"
        read = partial(irds.items, source, "docs")
        yield Documents(lambda: read_objects(read(), origin), str(source), file_type="irds")
    elif isinstance(source, str | os.PathLike):
        with ExitStack() as stack:
            found, name = files.list_files(source, stack), str(source)
            if len(found) == 1 and not os.path.isdir(os.path.expanduser(source)):
                file_type, name = reading.file_type or _type_of(found[0], reading), found[0].name
            else:
                file_type, found = _choose_files(name, found, reading, prefers_pages)
            size = None if any(file.is_gzip for file in found) else sum(f.size for f in found)
            read = partial(_read_all, found, file_type, reading)
            yield Documents(read, name, size, file_type, reading)
    # Iterating over a dict gives its keys, which would load as documents.
    elif isinstance(source, Mapping) or not isinstance(rows_of(source), Iterable):
        hint = "Pass a path, a DataFrame, or a list or generator of strings or dicts."
        raise InputError(f"cannot load documents from a {type(source).__name__}", hint)
    else:
        yield Documents(lambda: read_objects(rows_of(source)))


def _read_all(found: list[File], file_type: str, reading: Reading) -> Iterator[Record]:
    """Of many files that are a document each, one that cannot be read does not stop the rest."""
    for file in found:
        try:
            yield from _READERS[file_type](file, reading)
        except InputError as error:
            if file_type not in PAGE_TYPES or not found[1:] or type(error) is MissingExtra:
                raise
            reading.unread.add(file.key.encode(errors="replace").decode())
            reading.notes.append(f"Not read: {error.message}. {error.hint or ''}".strip())


def _type_of(file: File, reading: Reading) -> str:
    if file.suffix != ".txt" and file.suffix in _TYPES_BY_SUFFIX:
        return _TYPES_BY_SUFFIX[file.suffix]
    if file.suffix in _NOT_READ.split():
        raise InputError(
            f"cannot tell the format of {file.name}: pgir does not read {file.suffix} files",
            "Unpack it, or save it as .xlsx, .docx or PDF.",
        )
    if files.first_bytes(file, 4) in (b"PAR1", b"PARE"):
        return "parquet"
    start = files.start_of(file, reading.encoding)
    if file_type := _type_by_markup(start):
        return file_type
    if re.match(r'\{\s*"|\[\s*[{"]', start[skip_comments(start) :]):
        return "json"
    lines = [line for line in start.split("\n") if line.strip()]
    tabbed = sum("\t" in line.lstrip() for line in lines) >= len(lines) / 2
    if tabbed or reading.delimiter or reading.columns or reading.header:
        return "tsv"
    if file.suffix == ".txt":
        reading.notes.append(f"{file.name} is one document. For one a line, pass --type lines.")
        return "text"
    if any(headers.usual_names(re.split("[,;|]", line)) for line in lines[:20]):
        return "csv"
    raise InputError(f"cannot tell the format of {file.name}", _TYPE_HINT)


def _type_by_markup(start: str) -> str | None:
    if smart.START.search(start):
        return "smart"
    return "trec" if trec.START.search(start) and "<docno" in start.lower() else None


def _choose_files(
    name: str, found: list[File], reading: Reading, prefers_pages: bool
) -> tuple[str, list[File]]:
    """Those of a folder or an archive that hold the documents, which must be of one type."""
    corpus = [file for file in found if file.key == "corpus.jsonl"]
    if corpus and reading.file_type is None:
        return "jsonl", corpus[:1]
    by_type: dict[str | None, list[File]] = {}
    for file in found:
        file_type = _TYPES_BY_SUFFIX.get(file.suffix)
        if file_type is None and file.suffix not in _NOT_READ.split():
            with suppress(InputError):  # pictures and the like
                file_type = _type_by_markup(files.start_of(file, reading.encoding))
        by_type.setdefault(file_type, []).append(file)
    unknown = by_type.pop(None, [])
    texts = by_type.get("text", [])
    if by_type.keys() - {"text"} and not reading.file_type:
        if all(re.match("(?i)readme|licen", file.path.name) for file in texts):
            by_type.pop("text", None)
        elif prefers_pages and len(texts) == max(map(len, by_type.values())):
            by_type = {"text": texts}
    file_type = reading.file_type or next(iter(by_type), None)
    if len(by_type) > 1 and not reading.file_type:
        raise InputError(
            f"{name} holds files of several types: {', '.join(map(str, by_type))}",
            "Choose one with --type, or name one file.",
        )
    chosen = by_type.get(file_type) or texts or unknown
    if not file_type or not chosen:
        raise InputError(f"{name} has no corpus.jsonl, nor other files that pgir reads", _TYPE_HINT)
    kept = set(chosen)
    if skipped := [file.name for file in found if file not in kept]:
        reading.notes.append(f"Skipped {len(skipped):,} other file(s), such as {skipped[0]}.")
    return file_type, chosen
