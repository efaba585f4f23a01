"""Relevance judgments from BEIR, TREC, SMART and delimited files, and from Python."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats import cells, irds
from pgir.loading.formats.cells import Row, Source, TextFile
from pgir.loading.formats.delimited import trimmed

_COLUMNS = (
    (*cells.QUERY_ID, "query", "topic"),
    cells.DOCUMENT_ID,
    ("relevance", "score", "rel", "label", "grade", "judgment", "relevant"),
)
_WITH_SUBTOPICS = (_COLUMNS[0], ("subtopic_id", "subtopic", "iteration"), *_COLUMNS[1:])
_GRADES = ("as-is", "binary", "reversed")
# trec_eval keeps a counter for every grade up to the highest.
_HIGHEST_GRADE = 10_000


class Judgments(dict[str, dict[str, int]]):
    """Grades by query and document. Of a document's grades for several subtopics, the best."""

    def __init__(self) -> None:
        # By query and document, and then by subtopic, where the judgments name any.
        self.subtopics: dict[tuple[str, str], dict[str, int]] = {}

    def add(self, query: str, id: str, grade: int, subtopic: str = "0") -> bool:
        """Says whether the judgment is new. Raises ValueError if it contradicts another."""
        judged = self.setdefault(query, {})
        if id not in judged and subtopic == "0":
            judged[id] = grade
            return True
        known = self.subtopics[query, id] = self.by_subtopic(query, id)
        if known.get(subtopic, grade) != grade:
            raise ValueError(
                f'document "{id}" is judged twice for query "{query}",'
                f" as {known[subtopic]} and as {grade}"
            )
        is_new = subtopic not in known
        known[subtopic] = grade
        judged[id] = max(known.values())
        return is_new

    def by_subtopic(self, query: str, id: str) -> dict[str, int]:
        return self.subtopics.get((query, id)) or (
            {"0": self[query][id]} if id in self[query] else {}
        )


def read_judgments(
    source: Source, grades: str | None, encoding: str | None, notes: list[str]
) -> Judgments:
    """What was odd is added to `notes`."""
    if grades not in (None, *_GRADES):
        raise InputError(f"grades must be one of {', '.join(_GRADES)}, not {grades!r}")
    is_smart = False
    if irds.is_named(source):
        name = str(source)
        rows: Iterable[Row] = _from_python(irds.items(source, "qrels"), name)
    elif isinstance(source, str | os.PathLike):
        file = TextFile(source, "qrels/test.tsv", encoding, notes)
        name, rows = file.name, _from_file(file)
        is_smart = bool(re.match(r"\s*\d+ +\d+ +-?\d+ *\n", file.text))
    else:
        name, rows = "qrels", _from_python(source, "qrels")
    judgments = _collect(rows, notes)
    if not judgments:
        raise InputError(f"there are no judgments in {name}")
    positive = {grade for judged in judgments.values() for grade in judged.values() if grade > 0}
    if not positive:
        raise InputError(f"no document in {name} is relevant: every grade is 0 or less")
    if is_smart and len(positive) > 1 and grades is None:
        notes.append(
            f"{name}: a higher grade counts as more relevant. If 1 is the best, as in Cranfield's"
            " SMART file, pass --grades reversed; if not, --grades as-is."
        )
    if grades in ("binary", "reversed"):
        regraded = {old: 1 if grades == "binary" else max(positive) + 1 - old for old in positive}
        for judged in [*judgments.values(), *judgments.subtopics.values()]:
            judged.update({id: regraded.get(grade, grade) for id, grade in judged.items()})
    return judgments


def _collect(rows: Iterable[Row], notes: list[str]) -> Judgments:
    judgments = Judgments()
    repeats = []
    for place, row in rows:
        if len(row) not in (2, 3, 4):
            raise InputError(f"{place}: expected a query, a document and a grade")
        subtopic = "0"
        if len(row) == 4:
            subtopic, row = str(row[1]).removeprefix("Q"), [row[0], *row[2:]]
        query, id = cells.as_id(place, row[0]), cells.as_id(place, row[1])
        try:
            if not judgments.add(query, id, _grade(place, row[2]) if row[2:] else 1, subtopic):
                repeats.append(place)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
    if repeats:
        notes.append(f"Duplicate judgments count once: {len(repeats)}, the first at {repeats[0]}.")
    if several := sum(len(set(grades.values())) > 1 for grades in judgments.subtopics.values()):
        notes.append(f"Documents graded for several subtopics take their best grade: {several:,}.")
    return judgments


def _grade(place: str, value: object) -> int:
    # Three zeros after a point or comma could as well be thousands.
    text = str(int(value) if isinstance(value, bool) else value).strip()
    if re.fullmatch(r"(?i)-?\d(\.\d*)?e\+?0?\d", text):  # as NumPy saves it
        text = str(float(text))
    found = re.fullmatch(r"([+-]?\d{1,9})(?:[.,](?!000$)0*)?", text)
    if not found or abs(int(found[1])) > _HIGHEST_GRADE:
        raise InputError(
            f"{place}: the grade {value!r} is not a whole number up to {_HIGHEST_GRADE}"
        )
    return int(found[1])


def _from_python(source: Any, name: str) -> Iterator[Row]:
    if not isinstance(source, Mapping):
        yield from cells.from_objects(source, name, _WITH_SUBTOPICS, _COLUMNS)
        return
    for query, judged in source.items():
        place = f"{name}[{query!r}]"
        if isinstance(judged, Mapping):
            yield from ((place, (query, id, grade)) for id, grade in judged.items())
        elif isinstance(judged, Iterable) and not isinstance(judged, str):
            yield from ((place, (query, id)) for id in judged)
        else:
            raise InputError(f"{place}: expected {{document: grade}}, or a list of documents")


def _from_file(file: TextFile) -> Iterable[Row]:
    if file.is_json:
        return _from_python(file.json(_COLUMNS[0]), file.name)
    if (records := file.under_header(_COLUMNS[:2])) is None:
        return _by_position([(place, _cells_of(line)) for place, line in file.lines()])
    # Pairs are all relevant, unless a column that we cannot name might hold their grades.
    if records and len(records[0][1]) > 2 and not cells.is_record(records[0][1], _COLUMNS):
        raise InputError(
            f"{file.name}: the header has no column of grades",
            f"Name it one of: {', '.join(_COLUMNS[2])}.",
        )
    return [cells.from_object(*each, _WITH_SUBTOPICS, _COLUMNS, _COLUMNS[:2]) for each in records]


def _cells_of(line: str) -> list[str]:
    """Ids may hold spaces where tabs part the columns, and commas where spaces do."""
    words = line.split()
    # TREC's lines and SMART's pairs may mix tabs and spaces.
    if re.fullmatch(r"\S+ (Q?[\d.]+ \S+ \S+|\S+ [0.]+ [0.]+)", " ".join(words)):
        return words
    mark = "\t" if line.strip().count("\t") >= 2 else None
    if not mark and len(re.sub(r'\s*[;,]\s*|"[^"]*"', "_", line).split()) == 1:
        mark = ";" if ";" in line else ","
    return trimmed([c.strip() for c in next(csv.reader([line], delimiter=mark))]) if mark else words


def _by_position(rows: list[Row]) -> Iterator[Row]:
    rows = [(place, row) for place, row in rows if row]
    width = len(rows[0][1]) if rows else 0
    for place, row in rows:
        if len(row) != width or width not in (2, 3, 4):
            expected = f"{width}, as on the first line" if width in (2, 3, 4) else "2, 3 or 4"
            raise InputError(
                f"{place}: found {len(row)} column(s), but expected {expected}",
                'A judgment is "query document grade", or as in TREC "query 0 document grade".',
            )
    # SMART's CACM and CISI list relevant pairs, followed by two zeros.
    if width == 4 and not any("".join(row[2:]).strip("0.") for _, row in rows):
        return ((place, row[:2]) for place, row in rows)
    return iter(rows)
