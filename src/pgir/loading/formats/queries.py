"""Queries from BEIR, TREC, SMART and delimited files, and from Python."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import cells, irds, smart
from pgir.loading.formats.cells import Row, Source
from pgir.loading.formats.headers import check_id_and_text

_COLUMNS = ((*cells.QUERY_ID, "id", "num"), ("text", "query", "query_text", "question", "title"))
_TOPIC = re.compile(r"<(?:top|topic)(?:\s[^<>]*)?>", re.IGNORECASE)


def read_queries(source: Source, encoding: str | None, notes: list[str]) -> dict[str, str]:
    """Each query's text by id, in the order given. What was odd is added to `notes`."""
    if irds.is_named(source):
        name, named = str(source), irds.items(source, "queries")
        rows = _from_python([(query.query_id, query.default_text()) for query in named], name)
    elif isinstance(source, str | os.PathLike):
        path = cells.resolve(source, "queries.jsonl")
        name, rows = str(path), _from_file(path, cells.read_text(path, encoding), notes)
    else:
        name, rows = "queries", _from_python(source, "queries")
    queries: dict[str, str] = {}
    repeats = []
    for place, row in rows:
        if len(row) != 2:
            raise InputError(
                f"{place}: expected a query's id and its text, but found {len(row)} column(s)",
                "Put one tab between them, or name the columns id and text in a header.",
            )
        id, text = cells.as_id(place, row[0]), cells.as_text(place, row[1])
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


def _from_python(source: Any, name: str) -> Iterable[Row]:
    if isinstance(source, Mapping):
        return [(f"{name}[{id!r}]", (id, text)) for id, text in source.items()]
    return cells.from_objects(source, name, _COLUMNS)


def _from_file(path: Path, text: str, notes: list[str]) -> Iterable[Row]:
    if cells.is_json(text):
        values = cells.from_json(path, text)
        if len(values) == 1 and not cells.is_record(values[0][1], _COLUMNS[:1]):
            return _from_python(values[0][1], str(path))
        return [cells.from_object(place, value, _COLUMNS) for place, value in values]
    if _TOPIC.search(text) and re.search(r"(?m)^\s{0,80}<", text):
        return _from_trec(path, text)
    if smart.START.search(text):
        return _from_smart(path, text, notes)
    if (rows := cells.under_header(path, text, _COLUMNS, notes)) is not None:
        return rows
    rows = _without_a_header(path, text)
    if rows:
        hint = "Put a line right above the queries that names their columns id and text."
        check_id_and_text(rows[0][0], [list(row) for _, row in rows[:60]], hint, hint)
    return rows


def _without_a_header(path: Path, text: str) -> list[Row]:
    if "\t" not in text:
        an_id = r"[^,;\n]*" if ".csv" in path.suffixes else r"\w{0,20}\d"
        found = re.match(rf'"?{an_id}"?([,;])', text.lstrip())
        return cells.split_on(found[1] if found else "\t", path, text)
    # A tab with nothing after it is an empty query.
    empty = {place for place, line in cells.lines(path, text) if "\t" in line}
    rows = cells.split_on("\t", path, text)
    return [(at, [*row, ""] if len(row) == 1 and at in empty else row) for at, row in rows]


def _from_trec(path: Path, text: str) -> Iterator[Row]:
    """Classic topics leave their tags open, so no XML parser reads them."""
    for number, (tag, body) in enumerate(
        zip(_TOPIC.findall(text), _TOPIC.split(text)[1:], strict=True), 1
    ):
        place = f"{path}, topic {number}"
        attribute = re.search(r"""\bnumber\s*=\s*["']([^"']*)""", tag)
        id = attribute[1] if attribute else _element("num", body)
        title = _element("title|query", body)
        if title is None:
            raise InputError(f"{place}: there is no <title>")
        if not re.search(r"</top(ic)?\s*>", body, re.IGNORECASE):
            raise InputError(f"{place}: the topic is not closed; the file may be cut short")
        yield place, (id, title)


def _element(names: str, body: str) -> str | None:
    body = re.sub(r"(?s)<!--.*?-->", "", body)
    body = re.sub(r"(?s)<!\[CDATA\[(.*?)]]>", lambda found: html.escape(found[1]), body)
    pattern = rf"(?is)<(?:{names})(?:\s[^<>]*)?>\s*(?:Number:|Topic:)?(.*?)(?=</?\w[^<>]*>|\Z)"
    found = re.search(pattern, body)
    return " ".join(html.unescape(found[1]).split()) if found else None


def _from_smart(path: Path, text: str, notes: list[str]) -> Iterator[Row]:
    for values, origin, number, _ in smart.smart_records(str(path), text.split("\n"), notes):
        if "text" not in values:
            raise InputError(f"{origin} {number}: there is no line .W before the query's text")
        yield f"{origin} {number}", (values["id"], values["text"])
