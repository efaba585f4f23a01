"""TREC's documents: <DOC> elements, which are seldom well-formed XML."""

import html
import re
from collections.abc import Iterator

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.files import LONGEST_DOCUMENT, File
from pgir.loading.formats.headers import column_name
from pgir.loading.formats.records import Reading, Record

START = re.compile(r"<doc(?:\s[^<>]*)?>", re.IGNORECASE)
_BOUNDARY = re.compile(r"(</?doc(?:\s[^<>]*)?>)", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([A-Za-z][\w.:-]*)(?:\s[^<>]*)?/?>")
_COMMENT_OR_CDATA = re.compile(r"<!--[^<>]*-->|<!\[CDATA\[(.*?)(?:]]>|\Z)", re.DOTALL)
# An entity without its semicolon is more likely a plain "R&D" or a URL.
_ENTITY = re.compile(r"&#?\w{1,32};")


def read_trec(file: File, reading: Reading) -> Iterator[Record]:
    origin = f"{file.name}, line"
    parts: list[str] = []
    start = size = 0
    for number, line in enumerate(files.lines(file, reading.encoding), 1):
        for position, part in enumerate(_BOUNDARY.split(line)):
            if position % 2 == 0:
                parts += [part] if start else []
                if start and (size := size + len(part)) > LONGEST_DOCUMENT:
                    raise files.too_long(f"{origin} {start}")
            elif part.startswith("</"):
                if not start:
                    raise InputError(f"{origin} {number}: a </DOC> with no <DOC> before it")
                yield _fields(f"{origin} {start}", "".join(parts)), origin, start, size
                parts, start, size = [], 0, 0
            elif start:
                raise _not_closed(origin, start)
            else:
                start = number
    if start:
        raise _not_closed(origin, start)


def _fields(place: str, body: str) -> dict[str, str]:
    """A column for each outermost element. Loose text belongs to `text`."""
    body = _COMMENT_OR_CDATA.sub(lambda found: html.escape(found[1] or " "), body)
    loose, *pieces = _TAG.split(body)
    tags = list(zip(pieces[::3], map(str.lower, pieces[1::3]), pieces[2::3], strict=True))
    closed = {name for slash, name, _ in tags if slash} - {"html", "body"}
    texts = {"text": [loose]} if loose.strip() else {}
    inside, in_page = None, False
    for slash, name, text in tags:
        in_page = in_page or name == "html"
        if inside is None and not slash and name in closed and not in_page:
            inside = name
        elif slash and name == inside:
            inside = None
        if inside or text.strip():
            texts.setdefault(column_name(inside or "text"), []).append(text)
    if "docno" not in texts:
        raise InputError(f"{place}: the document has no <DOCNO>")
    values = {
        name: " ".join(_ENTITY.sub(lambda e: html.unescape(e[0]), " ".join(parts)).split())
        for name, parts in texts.items()
    }
    if "id" in values:
        values["other_id"] = values.pop("id")
    return {"id": values.pop("docno"), **values}


def _not_closed(origin: str, number: int) -> InputError:
    return InputError(f"{origin} {number}: this <DOC> is not closed; the file may be cut short")
