"""Queries from BEIR, TREC, SMART and delimited files, and from Python."""

import html
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import cells, irds, smart, trec
from pgir.loading.formats.cells import Columns, Row, Source, TextFile
from pgir.loading.formats.headers import check_id_and_text
from pgir.loading.formats.tabular import read_delimited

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
        file = TextFile(source, "queries.jsonl", encoding, notes)
        name, rows = file.name, _from_file(file, wanted)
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


def _from_file(file: TextFile, wanted: Columns) -> Iterable[Row]:
    text = file.text
    if file.is_json:
        return _from_python(file.json(_ID), file.name, wanted)
    if not _TOPIC.search(text) and "<qid>" in text:  # NTCIR's spelling
        text = re.sub(r"(</?)(query|qid|content)>", lambda tag: f"{tag[1]}{_NTCIR[tag[2]]}>", text)
    if _TOPIC.search(text) and re.search(r"(?m)^\s{0,80}<", text):
        return _from_trec(file.name, text, wanted or (("title", "query"),))
    if trec.START.match(text.lstrip()):  # as CACM's queries are often kept
        records = [(at, {"text": ""} | values) for at, values in file.records(trec.read_trec)]
    elif smart.START.search(text):
        # Only some of CISI's queries have a title, and it is no query by itself.
        blanks = {"title": "", "text": None}
        records = [(at, blanks | values) for at, values in file.records(smart.read_smart)]
    elif (headed := file.under_header(_columns(wanted))) is not None:
        records = headed
    else:
        _refuse_parts(file.name, wanted)
        return _without_a_header(file)
    return [cells.from_object(*record, _columns(wanted)) for record in records]


def _refuse_parts(name: str, wanted: Columns) -> None:
    if missing := [names[0] for names in wanted if "text" not in names]:
        raise InputError(f"{name}: the queries have no {missing[0]}")


def _without_a_header(file: TextFile) -> list[Row]:
    """Lines such as "1:text", "1. text" or "1 text", if they all are; or else two columns."""
    lines = list(file.lines())
    rows: list[Row] = [
        (place, found.groups())
        for place, line in lines
        if "\t" not in line.rstrip() and (found := _NUMBERED.fullmatch(line))
    ]
    if len(rows) < len(lines):
        records = file.records(read_delimited, columns=("id", "text"))
        rows = [(place, list(values.values())) for place, values in records]
    elif len(rows) > 1 and all(re.match(r"[1-4]:", query) for _, (_, query) in rows):
        # TREC's Million Query topics put a priority between the two.
        rows = [(place, (id, query[2:])) for place, (id, query) in rows]
    hint = "Put a line right above the queries that names their columns id and text."
    check_id_and_text(f"{file.name}, line 1", [list(row) for _, row in rows[:60]], hint)
    return rows


def _from_trec(name: str, text: str, wanted: Columns) -> Iterator[Row]:
    """Classic topics leave their tags open, so no XML parser reads them."""
    topics = zip(_TOPIC.findall(text), _TOPIC.split(text)[1:], strict=True)
    for number, (tag, body) in enumerate(topics, 1):
        place = f"{name}, topic {number}"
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


def _element(names: str, body: str) -> str | None:
    body = re.sub(r"(?s)<!--.*?-->", "", body)
    body = re.sub(r"(?s)<!\[CDATA\[(.*?)]]>", lambda found: html.escape(found[1]), body)
    label = "(?:Number|Topic|Description|Narrative):"
    pattern = rf"(?is)<(?:{names})(?:\s[^<>]*)?>\s*(?:{label})?(.*?)(?=</?\w[^<>]*>|\Z)"
    found = re.search(pattern, body)
    return " ".join(html.unescape(found[1]).split()) if found else None
