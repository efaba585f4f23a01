"""The documents, queries and judgments that a lab runs on."""

import logging
import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

from psycopg.conninfo import make_conninfo

from pgir.client.connections import cursor_on, fetch_value, open_connection, quote_name
from pgir.errors import InputError
from pgir.labs.folders import SHARED

# The comment on a student's database: this, then the name of the database with the shared corpus.
STUDENT_OF = "pgir: a student of the class "


@dataclass(frozen=True, slots=True)
class Collection:
    documents: list[tuple[str, str, str]]  # key, title, body
    queries: dict[str, str]
    qrels: list[tuple[str, str, int]]  # query, document, grade
    seed: int = 0
    is_edge_cases: bool = False


def built_in() -> Collection:
    """Forty model-written notes, with model-labelled judgments."""
    return _read(SHARED)


def edge_cases() -> Collection:
    """Sixteen documents that never change, full of ties, repeats and gaps."""
    return replace(_read(SHARED / "edge_cases"), is_edge_cases=True)


def _read(folder: Path) -> Collection:
    def rows(file: str) -> list[list[str]]:
        return [line.split("\t") for line in (folder / file).read_text("utf-8").splitlines()]

    header, *queries = rows("queries.tsv")
    grades = [int(column.removeprefix("grade ")) for column in header[2:]]
    return Collection(
        [(key, title, body) for key, title, body in rows("documents.tsv")[1:]],
        {key: text for key, text, *_ in queries},
        [
            (key, document, grade)
            for key, _, *judged in queries
            for grade, documents in zip(grades, judged, strict=True)
            for document in documents.split()
        ],
    )


def generated(seed: int) -> Collection:
    """Random text in the built-in words, with the cases that a careless answer gets wrong."""
    dice = random.Random(seed)
    text = " ".join(body for _, _, body in built_in().documents).lower()
    stop_words = ["the", "of", "and", "in"]
    words = dice.sample(sorted(set(re.findall("[a-z]{3,}", text)) - set(stop_words)), 130)
    common = stop_words + words[:70]
    topics = [words[first : first + 10] for first in range(70, 130, 10)]

    def draw(vocabulary: list[str], count: int) -> list[str]:
        return dice.choices(vocabulary, [1 / (n + 1) for n in range(len(vocabulary))], k=count)

    def write(topic: int, length: int) -> str:
        return " ".join(draw(dice.choice([common, topics[topic]]), 1)[0] for _ in range(length))

    about = [n % len(topics) for n in range(dice.randint(38, 50))]
    dice.shuffle(about)
    texts = [(write(t, dice.randint(2, 4)).title(), write(t, dice.randint(6, 32))) for t in about]
    texts += [texts[0], ("", "")]  # a tie, and a document that only counts towards N
    queries, qrels = {}, []
    for topic, vocabulary in enumerate(topics):
        asked = [vocabulary[0], *dice.sample(vocabulary[1:5], 2), dice.choice(common[:8])]
        # Some queries repeat a word, and some have one that no document has.
        queries[str(topic)] = " ".join(asked + [[], asked[:1], ["zzyzx"]][topic % 3])
        relevant = [n for n, t in enumerate(about) if t == topic][: dice.randint(3, 6)]
        grades = {n: dice.randint(0, 1) for n in dice.sample(range(len(about)), 4)}
        grades |= {n: dice.randint(1, 3) for n in relevant}
        qrels += [(str(topic), f"{n:02}", grade) for n, grade in grades.items()]
    queries["unanswered"] = "zzyzx"
    qrels.append(("unanswered", "00", 1))
    return Collection([(f"{n:02}", *pair) for n, pair in enumerate(texts)], queries, qrels, seed)


def loaded(
    dsn: str,
    name: str,
    *,
    queries: Path | None = None,
    qrels: Path | None = None,
    limit: int | None = None,
) -> Collection:
    """The text under a pgir index, in this database or in the class's."""
    from pgir.loading.formats.judgments import read_judgments
    from pgir.loading.formats.queries import read_queries

    if (queries is None) != (qrels is None):
        raise InputError("queries and qrels go together: give both or neither")
    documents = _documents(dsn, name, limit)
    if queries is None or qrels is None:
        # Known-item search: a document's opening words should find it.
        sample = documents[:: max(1, len(documents) // 20)][:20]
        asked = {key: " ".join((title or body).split()[:6]) for key, title, body in sample}
        return Collection(documents, asked, [(key, key, 1) for key in asked])
    keys = {key for key, _, _ in documents}
    notes: list[str] = []
    texts = read_queries(queries, None, notes)
    judged = [
        (query, key, grade)
        for query, grades in read_judgments(qrels, None, None, notes).items()
        for key, grade in grades.items()
        if key in keys and query in texts
    ]
    for note in notes:
        logging.getLogger("pgir").warning(note)
    answerable = {query: texts[query] for query, _, grade in judged if grade > 0}
    if not answerable:
        raise InputError(f"{qrels} links no query of {queries} to a document of {name}")
    return Collection(documents, answerable, judged)


def _documents(dsn: str, name: str, limit: int | None) -> list[tuple[str, str, str]]:
    with open_connection(dsn) as connection, cursor_on(connection) as cursor:
        installed = fetch_value(cursor, "SELECT to_regclass('pgir.indexes')")
        lookup = "SELECT source::text, key, fields FROM pgir.indexes WHERE name = $1"
        if installed and (index := cursor.execute(lookup, [name]).fetchone()):
            source, key, fields = index
            columns = [f"{quote_name(field)}::text" for field in fields]
            title = columns.pop(0) if len(columns) > 1 else "''"
            return cursor.execute(
                f"SELECT {quote_name(key)}::text, coalesce({title}, ''),"
                f" concat_ws(' ', {', '.join(columns)}) FROM {source} ORDER BY 1 LIMIT $1",
                [limit],
            ).fetchall()
        comment = fetch_value(
            cursor,
            "SELECT shobj_description(oid, 'pg_database') FROM pg_database"
            " WHERE datname = current_database()",
        )
    if comment and comment.startswith(STUDENT_OF):
        return _documents(make_conninfo(dsn, dbname=comment.removeprefix(STUDENT_OF)), name, limit)
    raise InputError(f"there is no corpus {name!r}", 'Load one with "pgir load NAME PATH".')
