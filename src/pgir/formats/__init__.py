"""Readers, which turn files and Python objects into a stream of records."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pgir.errors import InputError
from pgir.formats.lines import read_jsonl, read_tsv
from pgir.formats.records import Documents, Record

__all__ = ["Documents", "Record", "open_documents"]

READERS: dict[str, Callable[[Path], Iterator[Record]]] = {
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".tsv": read_tsv,
}


def open_documents(source: str | os.PathLike[str] | Iterable[str | Mapping[str, Any]]) -> Documents:
    """Choose the reader for a path or a collection. Nothing is read yet."""
    if isinstance(source, str | os.PathLike):
        return _open_path(Path(source).expanduser())
    # Iterating over a dict or a data frame gives its keys, which would load as documents.
    if not isinstance(source, Iterable) or hasattr(source, "keys"):
        raise InputError(
            f"cannot load documents from a {type(source).__name__}",
            "Pass a path, or a list or generator of strings or dicts.",
        )
    return Documents(partial(_read_objects, source), repeatable=isinstance(source, list | tuple))


def _open_path(path: Path) -> Documents:
    if os.path.isdir(path):
        path = path / "corpus.jsonl"
    if not os.path.isfile(path):
        raise InputError(f"there is no file {path}")
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(
            f"cannot tell the format of {path} from its name",
            f"pgir reads BEIR folders and files that end in {', '.join(READERS)}.",
        )
    return Documents(partial(reader, path), path, path.stat().st_size, repeatable=True)


def _read_objects(items: Iterable[object]) -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        if not isinstance(item, str | Mapping):
            raise InputError(
                f"document {number}: expected a string or a dict, found {type(item).__name__}"
            )
        values = {"text": item} if isinstance(item, str) else dict(item)
        yield Record(values, number, sum(len(v) for v in values.values() if isinstance(v, str)))
