"""Queries from BEIR, TREC, SMART and delimited files, and from Python."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import cells, irds, smart, trec
from pgir.loading.formats.cells import Columns, Row, Source
from pgir.loading.formats.headers import check_id_and_text

_ID = (*cells.QUERY_ID, "id", "num")
_TEXT = ("text", "query", "query_text", "question", "title")
# The names that a topic's parts go by, in columns and in tags.
_PARTS = {
    "title": ("title", "query", "text"),
    "description": ("description", "desc", "question"),
    "narrative": ("narrative", "narr"),
}
_TOPIC = re.compile(r"<(?:top|topic)(?:\s[^<>]*)?>", re.IGNORECASE)
_NTCIR = {"query": "top", "qid": "num", "content": "title"}
_NUMBERED = re.compile(r"\s*([\w-]{0,20}\d)(?:\s*[:|]|[.)]?\s+(?![\s,;]))(.*)")


def read_queries(
    source: Source, encoding: str | None, notes: list[str], parts: Sequence[str] = ()
) -> dict[str, str]:
    """Each query's text by id, in the order given. What was odd is added to `notes`.

    The text is the named `parts` of a topic, such as its title and its description.
    """
    wanted = tuple(next((n for n in _PARTS.values() if p in n[:2]), (p,)) for p in parts)
    if irds.is_named(source):
        name, topics = str(source), irds.items(source, "queries")
        rows = _from_python(topics if wanted else map(_by_default, topics), name, wanted)
    elif isinstance(source, str | os.PathLike):
        path = cells.resolve(source, "queries.jsonl")
        name, rows = str(path), _from_file(path, cells.read_text(path, encoding), notes, wanted)
    else:
        name, rows = "queries", _from_python(source, "queries", wanted)
    queries: dict[str, str] = {}
    repeats = []
    for place, row in rows:
        if len(row) != 1 + max(len(wanted), 1):
            raise InputError(
                f"{place}: expected a query's id and its text, but found {len(row)} column(s)",
                "Put one tab between them, or name the columns id and text in a header.",
            )
        id = cells.as_id(place, row[0])
        text = " ".join(cells.as_text(place, part) for part in row[1:]).strip()
        if id in queries:
            if queries[id] != text:
                raise InputError(f'{place}: query "{id}" was already given, with another text')
            repeats.append(place)
        queries[id] = text
    if not queries:
        raise InputError(f"there are no queries in {name}")
    if repeats:
        notes.append(f"Duplicate queries count once: {len(repeats)}, the first at {repeats[0]}.")
    return queries


def _by_default(topic: Any) -> Any:
    """Not every collection of ir_datasets says which of its fields is the query."""
    return (topic.query_id, topic.default_text()) if hasattr(topic, "default_text") else topic


def _columns(wanted: Columns) -> Columns:
    return (_ID, *(wanted or [_TEXT]))


def _from_python(source: Any, name: str, wanted: Columns) -> Iterable[Row]:
    if not isinstance(source, Mapping):
        return cells.from_objects(source, name, _columns(wanted))
    topics = (
        (id, {"query_id": id, **topic} if isinstance(topic, Mapping) else (id, topic))
        for id, topic in source.items()
    )
    if not any(isinstance(topic, Mapping) for topic in source.values()):
        _refuse_parts(name, wanted)
    return [cells.from_object(f"{name}[{id!r}]", topic, _columns(wanted)) for id, topic in topics]


def _from_file(path: Path, text: str, notes: list[str], wanted: Columns) -> Iterable[Row]:
    if cells.is_json(text):
        values = cells.from_json(path, text)
        if len(values) == 1 and not cells.is_record(values[0][1], (_ID,)):
            return _from_python(values[0][1], str(path), wanted)
        return [cells.from_object(place, value, _columns(wanted)) for place, value in values]
    if not _TOPIC.search(text) and "<qid>" in text:  # NTCIR's spelling
        text = re.sub(r"(</?)(query|qid|content)>", lambda tag: f"{tag[1]}{_NTCIR[tag[2]]}>", text)
    if _TOPIC.search(text) and re.search(r"(?m)^\s{0,80}<", text):
        return _from_trec(path, text, wanted or (("title", "query"),))
    if trec.START.match(text.lstrip()):
        _refuse_parts(str(path), wanted)
        return _from_documents(path, text)
    if smart.START.search(text):
        return _from_smart(path, text, notes, wanted)
    if (rows := cells.under_header(path, text, _columns(wanted), notes)) is not None:
        return rows
    _refuse_parts(str(path), wanted)
    rows = _numbered(path, text) or _without_a_header(path, text)
    if rows:
        hint = "Put a line right above the queries that names their columns id and text."
        check_id_and_text(rows[0][0], [list(row) for _, row in rows[:60]], hint, hint)
    return rows


def _refuse_parts(name: str, wanted: Columns) -> None:
    if missing := [names[0] for names in wanted if "text" not in names]:
        raise InputError(f"{name}: the queries have no {missing[0]}")


def _numbered(path: Path, text: str) -> list[Row]:
    """Lines such as "1:text", "1. text" or "1 text", if they all are."""
    rows: list[Row] = []
    for place, line in cells.lines(path, text):
        if not line.startswith("#"):
            if "\t" in line.rstrip() or not (found := _NUMBERED.fullmatch(line)):
                return []
            rows.append((place, found.groups()))
    # TREC's Million Query topics put a priority between the two.
    if len(rows) > 1 and all(re.match(r"[1-4]:", query) for _, (_, query) in rows):
        return [(place, (id, query[2:])) for place, (id, query) in rows]
    return rows


def _without_a_header(path: Path, text: str) -> list[Row]:
    if "\t" not in text:
        an_id = r"[^,;\n]*" if ".csv" in path.suffixes else r"\w{0,20}\d"
        found = re.match(rf'"?{an_id}"?([,;])', text.lstrip())
        return cells.split_on(found[1] if found else "\t", path, text)
    # A tab with nothing after it is an empty query.
    empty = {place for place, line in cells.lines(path, text) if "\t" in line}
    rows = cells.split_on("\t", path, text)
    if sum(len(row) == 2 for _, row in rows) > len(rows) * 0.8:  # a few texts hold a tab
        rows = [(at, [row[0], " ".join(row[1:])] if row[2:] else row) for at, row in rows]
    return [(at, [*row, ""] if len(row) == 1 and at in empty else row) for at, row in rows]


def _from_trec(path: Path, text: str, wanted: Columns) -> Iterator[Row]:
    """Classic topics leave their tags open, so no XML parser reads them."""
    for number, (tag, body) in enumerate(
        zip(_TOPIC.findall(text), _TOPIC.split(text)[1:], strict=True), 1
    ):
        place = f"{path}, topic {number}"
        attribute = re.search(r"""\bnumber\s*=\s*["']([^"']*)""", tag)
        id = attribute[1] if attribute else _element("num", body)
        parts = [_element("|".join(map(re.escape, names)), body) for names in wanted]
        if None in parts:
            raise InputError(
                f"{place}: there is no <{wanted[parts.index(None)][0]}>",
                "Choose another part with --query-field.",
            )
        if not re.search(r"</top(ic)?\s*>", body, re.IGNORECASE):
            raise InputError(f"{place}: the topic is not closed; the file may be cut short")
        yield place, (id, *parts)


def _from_documents(path: Path, text: str) -> Iterator[Row]:
    """CACM's queries are often kept as TREC's documents."""
    for values, origin, number, _ in trec.trec_records(str(path), text.splitlines(True)):
        yield cells.from_object(f"{origin} {number}", {"text": ""} | values, (("id",), ("text",)))


def _element(names: str, body: str) -> str | None:
    body = re.sub(r"(?s)<!--.*?-->", "", body)
    body = re.sub(r"(?s)<!\[CDATA\[(.*?)]]>", lambda found: html.escape(found[1]), body)
    label = "(?:Number|Topic|Description|Narrative):"
    pattern = rf"(?is)<(?:{names})(?:\s[^<>]*)?>\s*(?:{label})?(.*?)(?=</?\w[^<>]*>|\Z)"
    found = re.search(pattern, body)
    return " ".join(html.unescape(found[1]).split()) if found else None


def _from_smart(path: Path, text: str, notes: list[str], wanted: Columns) -> Iterator[Row]:
    for values, origin, number, _ in smart.smart_records(str(path), text.split("\n"), notes):
        if "text" not in values:
            raise InputError(f"{origin} {number}: there is no line .W before the query's text")
        # Only some of CISI's queries have a title.
        yield cells.from_object(f"{origin} {number}", {"title": ""} | values, _columns(wanted))
