"""Files on disk, in archives and on standard input, as bytes and as lines."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from pgir.errors import InputError

LONGEST_DOCUMENT = 64 * 2**20
_LONGEST_WHOLE_FILE = 512 * 2**20
# Text packs about four to one, and an archive bomb about a thousand to one.
_MOST_EXPANSION = 200
_ALWAYS_UNPACKED = 16 * 2**20
_ENCODING_HINT = "Save it as UTF-8, or name its encoding: --encoding cp1252, for example."
_NUL_HINT = "PostgreSQL cannot store one. For UTF-16 with no mark, pass --encoding utf-16-le."
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)


class File(NamedTuple):
    """`name` is for messages, and `key` is its path in the folder or archive, without any .gz."""

    name: str
    key: str
    path: Path

    @property
    def is_gzip(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    @property
    def suffix(self) -> str:
        return Path(self.key).suffix.lower()

    @property
    def size(self) -> int:
        """As stored. A broken link has none, and fails when it is opened."""
        return self.path.stat().st_size if os.path.exists(self.path) else 0

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _reading(self.name), (gzip.open if self.is_gzip else open)(self.path, "rb") as raw:
            yield cast(IO[bytes], raw)


def refuse_a_bomb(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_UNPACKED, packed * _MOST_EXPANSION):
        raise InputError(
            f"{name} unpacks to more than {_MOST_EXPANSION} times its size",
            "If you trust it, unpack it yourself and load the result.",
        )


def on_disk(path: Path, name: str | None = None, key: str | None = None) -> File:
    if not os.path.lexists(path):
        raise InputError(f"there is no file {path}")
    return File(name or str(path), re.sub(r"(?i)\.gz$", "", key or path.name), path)


def list_files(source: str | os.PathLike[str], stack: ExitStack) -> list[File]:
    """The file, or those in the folder or zip archive. They can be read until `stack` closes."""
    path = Path(source).expanduser()
    if os.path.isdir(path):
        return list(_in_folder(path, str(path)))
    is_stdin = str(source) == "-"
    file = File("standard input", "", path) if is_stdin else on_disk(path)
    if is_stdin or not path.is_file():
        # A pipe is copied, since telling the format and finding a repeated key read it again.
        with nullcontext(sys.stdin.buffer) if is_stdin else file.open() as pipe:
            start = pipe.read(3)
            ending = {b"\x1f\x8b\x08": ".gz", b"PK\x03": ".zip"}.get(start, "")
            with _reading(file.name), open(_scratch(stack) / f"input{ending}", "wb") as copy:
                copy.write(start)
                shutil.copyfileobj(pipe, copy)
        file = on_disk(Path(copy.name), file.name)
    return _in_zip(file, _scratch(stack)) if file.suffix == ".zip" else [file]


def lines(file: File, encoding: str | None) -> Iterator[str]:
    """Every line, ending in a line feed whatever the file has."""
    has_mark = first_bytes(file, 2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    encoding, number = encoding or ("UTF-16" if has_mark else "UTF-8"), 0
    size, unpacked = file.size, 0
    with file.open() as raw:
        try:
            # Bad bytes are kept until their line is known, and fail there to encode again.
            text = io.TextIOWrapper(raw, encoding, "surrogateescape")
            for number, line in enumerate(iter(partial(text.readline, LONGEST_DOCUMENT), ""), 1):
                if not line.isascii():
                    line.encode()
                    line = line.removeprefix("\ufeff")
                if "\0" in line:
                    raise InputError(f"{file.name}, line {number}: found a NUL byte", _NUL_HINT)
                if (unpacked := unpacked + len(line)) > size:
                    refuse_a_bomb(file.name, size, unpacked)
                if len(line) >= LONGEST_DOCUMENT:
                    raise too_long(f"{file.name}, line {number}")
                yield line
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}") from None
        except UnicodeError as error:
            number += not isinstance(error, UnicodeEncodeError)
            message = f"{file.name}, line {number}: not valid {encoding}"
            raise InputError(message, _ENCODING_HINT) from None
        except _UNREADABLE as error:
            raise _unreadable(f"{file.name}, line {number + 1}", error) from None


def first_bytes(file: File, count: int) -> bytes:
    with file.open() as raw:
        return raw.read(count)


def start_of(file: File, encoding: str | None) -> str:
    """Enough of the text to tell its format by."""
    return "".join(line[:2048] for line in islice(lines(file, encoding), 50))


def whole_bytes(file: File) -> bytes:
    data = first_bytes(file, _LONGEST_WHOLE_FILE + 1)
    refuse_a_bomb(file.name, file.size, len(data))
    _refuse_too_large(file, len(data))
    return data


def whole_text(file: File, encoding: str | None) -> str:
    _refuse_too_large(file, file.size)
    text = io.StringIO()
    for line in lines(file, encoding):
        _refuse_too_large(file, text.tell() + text.write(line))
    return text.getvalue()


def too_long(place: str) -> InputError:
    return InputError(
        f"{place}: more than {LONGEST_DOCUMENT >> 20} MB in one line or document",
        "Split it up. Large JSON arrays load as JSON Lines, with one document a line.",
    )


def _refuse_too_large(file: File, size: int) -> None:
    if size > _LONGEST_WHOLE_FILE:
        raise InputError(f"{file.name} is larger than {_LONGEST_WHOLE_FILE >> 20} MB", "Split it.")


def _in_folder(folder: Path, name: str) -> Iterator[File]:
    def fail(error: OSError) -> None:
        raise _unreadable(error.filename, error)

    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = _not_hidden(folders)
        for path in (Path(parent, each) for each in _not_hidden(names)):
            if os.path.isfile(path) or not os.path.exists(path):
                key = path.relative_to(folder).as_posix()
                yield on_disk(path, f"{name}/{key}", key)


def _in_zip(file: File, folder: Path) -> list[File]:
    with file.open() as raw, zipfile.ZipFile(raw) as archive:
        refuse_a_bomb(file.name, file.size, sum(member.file_size for member in archive.infolist()))
        try:
            archive.extractall(folder)
        except RuntimeError:
            message = f"{file.name} is encrypted, or packed by an unusual method"
            raise InputError(message, "Unpack it first.") from None
    # Zipping a folder puts its name before every path; the keys should be as for the folder.
    top = _not_hidden(os.listdir(folder))
    inner = top[0] if len(top) == 1 and (folder / top[0]).is_dir() else ""
    return list(_in_folder(folder / inner, str(Path(file.name, inner))))


def _scratch(stack: ExitStack) -> Path:
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="pgir")))


def _not_hidden(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "~$", "__MACOSX")))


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
