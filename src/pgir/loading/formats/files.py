"""Files on disk, in archives and on standard input, as bytes and as lines."""

from __future__ import annotations

import gzip
import io
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from pgir.errors import InputError

LONGEST_DOCUMENT = 64 * 2**20
_LONGEST_WHOLE_FILE = 512 * 2**20
# Text packs about four to one, and an archive bomb about a thousand to one.
_MOST_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * 2**20
_ENCODING_HINT = "Save it as UTF-8, or name its encoding: --encoding utf-16, or --encoding cp1252."
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True)
class File:
    """`name` is for messages; `path` is relative to the folder or archive; `size` is as stored."""

    name: str
    path: PurePosixPath
    size: int
    open_stored: Callable[[], IO[bytes]]

    @property
    def is_gzip(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def unpacked_path(self) -> PurePosixPath:
        return self.path.with_suffix("") if self.is_gzip else self.path

    @property
    def suffix(self) -> str:
        return self.unpacked_path.suffix.lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self.open_stored() as stored:
            yield io.BufferedReader(_Unpacked(self, stored)) if self.is_gzip else stored


class _Unpacked(io.RawIOBase):
    def __init__(self, file: File, stored: IO[bytes]) -> None:
        self._file, self._gzip = file, gzip.GzipFile(fileobj=stored)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._gzip.readinto1(buffer)
        refuse_a_bomb(self._file.name, self._file.size, self._gzip.tell())
        return count


def refuse_a_bomb(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, packed * _MOST_EXPANSION):
        raise InputError(
            f"{name} unpacks to more than {_MOST_EXPANSION} times its size",
            "If you trust it, unpack it yourself and load the result.",
        )


def on_disk(path: Path, folder: Path | None = None) -> File:
    try:
        size = path.stat().st_size
    except FileNotFoundError:
        raise InputError(f"there is no file {path}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    inner = path.relative_to(folder).as_posix() if folder else path.name
    return File(str(path), PurePosixPath(inner), size, lambda: path.open("rb"))


def list_files(source: str | os.PathLike[str], stack: ExitStack) -> list[File]:
    """The file, or those in the folder or zip archive. They can be read until `stack` closes."""
    path = Path(source).expanduser()
    if os.path.isdir(path):
        return list(_in_folder(path))
    if str(source) == "-":
        file = _from_pipe("standard input", sys.stdin.buffer, stack)
    else:
        file = on_disk(path)
        if not path.is_file():
            with _reading(file.name), path.open("rb") as pipe:
                file = _from_pipe(file.name, pipe, stack)
    return _in_zip(file, stack) if file.suffix == ".zip" else [file]


def lines(file: File, encoding: str | None) -> Iterator[str]:
    """Every line, ending in a line feed whatever the file has."""
    number = 0
    try:
        # Bad bytes are kept until their line is known, and fail there to encode again.
        with file.open() as raw, _as_text(raw, encoding) as text:
            for number, line in enumerate(iter(partial(text.readline, LONGEST_DOCUMENT), ""), 1):
                if not line.isascii():
                    line.encode()
                    line = line.removeprefix("\ufeff")
                if "\0" in line:
                    raise _nul(file, number)
                if len(line) >= LONGEST_DOCUMENT:
                    raise too_long(f"{file.name}, line {number}")
                yield line
    except UnicodeError as error:
        number += not isinstance(error, UnicodeEncodeError)
        raise _undecodable(file, number, encoding) from None
    except _UNREADABLE as error:
        raise _unreadable(f"{file.name}, line {number + 1}", error) from None


def first_bytes(file: File, count: int) -> bytes:
    with _reading(file.name), file.open() as raw:
        return raw.read(count)


def start_of(file: File, encoding: str | None) -> str:
    """Enough of the text to tell its format by."""
    try:
        with _reading(file.name), file.open() as raw, _as_text(raw, encoding) as text:
            start = text.read(2048).removeprefix("\ufeff")
    except UnicodeError:
        raise _undecodable(file, 1, encoding) from None
    if "\0" in start:
        raise _nul(file, start.count("\n", 0, start.index("\0")) + 1)
    return start


def whole_text(file: File, encoding: str | None, limit: int = _LONGEST_WHOLE_FILE) -> str:
    too_large = InputError(f"{file.name} is larger than {limit >> 20} MB", "Split it up.")
    if file.size > limit:
        raise too_large
    text = io.StringIO()
    for line in lines(file, encoding):
        if text.write(line) and text.tell() > limit:
            raise too_large
    return text.getvalue()


@contextmanager
def seekable(file: File) -> Iterator[IO[bytes]]:
    """The bytes, for a library that jumps about in them."""
    with _reading(file.name), file.open() as raw:
        if isinstance(getattr(raw, "raw", None), io.FileIO):
            yield raw
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(raw, copy)
            copy.seek(0)
            yield copy


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: more than {LONGEST_DOCUMENT >> 20} MB in one line or document",
        "Split it up. Large JSON arrays load as JSON Lines, with one document a line.",
    )


def _as_text(raw: IO[bytes], encoding: str | None) -> io.TextIOWrapper:
    try:
        return io.TextIOWrapper(cast(Any, raw), encoding or "utf-8", "surrogateescape")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}") from None


def _in_folder(folder: Path) -> Iterator[File]:
    def fail(error: OSError) -> None:
        raise _unreadable(error.filename, error)

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for path in (Path(parent, name) for name in sorted(names) if not _is_hidden(name)):
            if path.is_file():
                yield on_disk(path, folder)


def _in_zip(file: File, stack: ExitStack) -> list[File]:
    with _reading(file.name):
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(seekable(file))))
    members = {
        PurePosixPath(member.filename): member
        for member in archive.infolist()
        if not member.is_dir() and not any(map(_is_hidden, PurePosixPath(member.filename).parts))
    }
    refuse_a_bomb(file.name, file.size, sum(member.file_size for member in members.values()))
    # Zipping a folder puts its name before every path; the keys should be as for the folder.
    wrapped = len({path.parts[0] for path in members}) == 1 and all(p.parts[1:] for p in members)

    def open_member(member: zipfile.ZipInfo) -> IO[bytes]:
        try:
            return archive.open(member)
        except RuntimeError:
            raise InputError(
                f"{file.name} is encrypted, or packed by an unusual method", "Unpack it first."
            ) from None

    return [
        File(
            f"{file.name}/{path}",
            PurePosixPath(*path.parts[wrapped:]),
            member.compress_size if path.suffix.lower() == ".gz" else member.file_size,
            partial(open_member, member),
        )
        for path, member in sorted(members.items())
    ]


def _from_pipe(name: str, pipe: IO[bytes], stack: ExitStack) -> File:
    """A copy on disk, since telling the format and finding a repeated key read it again."""
    copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pgir")), "input")
    with _reading(name), copy.open("wb") as target:
        shutil.copyfileobj(pipe, target)
    with copy.open("rb") as stored:
        suffix = {b"\x1f\x8b\x08": ".gz", b"PK\x03": ".zip"}.get(stored.read(3), "")
    return File(name, PurePosixPath("input" + suffix), copy.stat().st_size, lambda: copy.open("rb"))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name == "__MACOSX"


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except _UNREADABLE as error:
        raise _unreadable(name, error) from None


def _unreadable(place: str, error: Exception) -> InputError:
    if cause := getattr(error, "strerror", None):
        return InputError(f"cannot read {place}: {cause}")
    return InputError(f"{place}: the file is cut short or damaged ({error})")


def _nul(file: File, number: int) -> InputError:
    return InputError(
        f"{file.name}, line {number}: found a NUL byte",
        "PostgreSQL cannot store one. If the file is UTF-16, pass --encoding utf-16.",
    )


def _undecodable(file: File, number: int, encoding: str | None) -> InputError:
    message = f"{file.name}, line {number}: not valid {encoding or 'UTF-8'}"
    return InputError(message, _ENCODING_HINT)
