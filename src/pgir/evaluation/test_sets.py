"""Pairing queries with their judgments, and saying where the two or the index disagree."""

import re
from collections import Counter
from collections.abc import Collection as Ids
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from pgir.client.arguments import as_list
from pgir.client.handle import IndexHandle
from pgir.errors import InputError
from pgir.evaluation.documents import Collection, plain_id
from pgir.evaluation.metrics import Judge
from pgir.extras import require
from pgir.loading.formats.cells import Source
from pgir.loading.formats.judgments import Judgments, read_judgments
from pgir.loading.formats.queries import read_queries

# BRIGHT's grade for a document that must be left out of a query's results.
_EXCLUDED = -100


@dataclass(frozen=True)
class TestSet:
    """The queries that count. `left_out` has the ids of the others that were given or judged.

    `excluded` has, by query, the documents to leave out of its results.
    """

    queries: dict[str, str]
    judge: Judge
    collection: Collection
    excluded: dict[str, set[str]]
    left_out: set[str]
    notes: list[str]


@dataclass(frozen=True)
class TestSetOptions:
    """The arguments of `Index.evaluate` that say how to read queries and judgments."""

    query_field: str | Sequence[str] | None
    number_queries: bool
    grades: str | None
    collapse: str | None
    ignore_identical_ids: bool | None
    encoding: str | None


def read_test_set(
    index: IndexHandle,
    queries: Source,
    qrels: Source,
    options: TestSetOptions,
    only: Iterable[object] | None = None,
) -> TestSet:
    require("eval")
    notes: list[str] = []
    query_field, encoding = options.query_field, options.encoding
    parts = query_field.split(",") if isinstance(query_field, str) else query_field or ()
    texts = read_queries(queries, encoding, notes, [part.strip().lower() for part in parts])
    judgments = read_judgments(qrels, options.grades, encoding, notes)
    if options.number_queries:
        texts = {str(number): text for number, text in enumerate(texts.values(), 1)}
    texts = dict(zip(spelled_as(texts, judgments), texts.values(), strict=True))
    _refuse_a_mismatch(texts, judgments)
    known = {*texts, *judgments}
    texts = {id: texts[id] for id in _chosen(texts, judgments, only, notes)}

    judged = list({id: None for query in texts for id in judgments[query]})
    collection = Collection.as_judged(index, judged, options.collapse)
    present = collection.spellings(judged)
    if not present:
        raise InputError(
            f'index "{index.name}" has none of the judged documents: {some(judged)}',
            f'Judgments name a document by the column "{collection.column}". If the rows are'
            " passages, name the column that holds their document with --collapse.",
        )
    judgments = _respelled(judgments, texts, present)

    note(notes, "Empty queries find nothing", [id for id, text in texts.items() if not text])
    barren = [id for id, by_document in judgments.items() if max(by_document.values()) < 1]
    note(notes, "Queries with no relevant document count as zero", barren)
    note(notes, "Judged documents that are not in the index count as missed", judged, present)
    if collection.has_passages:
        notes.append(f'Each document, by "{collection.column}", scores as its best passage.')
    excluded = _excluded(texts, judgments, collection, options.ignore_identical_ids, notes)
    judge = Judge(judgments, collection.size, set(judged) - set(present))
    return TestSet(texts, judge, collection, excluded, known - set(texts), notes)


def note(notes: list[str], what: str, ids: Iterable[str], but: Ids[str] = ()) -> None:
    """Say what happens to the ids that are not in `but`, if there are any."""
    if found := [id for id in ids if id not in but]:
        notes.append(f"{what}: {len(found):,} ({some(found)}).")


def some(ids: Ids[str]) -> str:
    return ", ".join(f'"{id}"' for id in islice(ids, 5)) + (", ..." if len(ids) > 5 else "")


def spelled_as(ids: Ids[str], judged: Ids[str]) -> list[str]:
    """The ids of queries, as the judgments spell them. Topics 051 and MB051 are judged as 51."""
    unmatched = [id for id in judged if id not in ids]
    form = plain_id
    # Letters go only if nothing matches with them, and one side has none: train-1 is not test-1.
    if {*map(plain_id, ids)}.isdisjoint(map(plain_id, judged)) and any(
        all(map(str.isdigit, side)) for side in (ids, judged)
    ):
        form = _without_letters
    forms = Counter(map(form, unmatched)) + Counter(form(id) for id in ids if id not in judged)
    partners = {form(id): id for id in unmatched if forms[form(id)] == 2}
    return [id if id in judged else partners.get(form(id), id) for id in ids]


def _without_letters(id: str) -> str:
    return plain_id(re.sub(r"^\D+(?=\d+$)", "", id))


def _chosen(
    texts: dict[str, str], judgments: Judgments, only: Iterable[object] | None, notes: list[str]
) -> list[str]:
    if only is None:
        note(notes, "Judged queries that are not among the queries are left out", judgments, texts)
        note(notes, "Queries with no judgments are left out", texts, judgments)
        return [id for id in texts if id in judgments]
    wanted = spelled_as(dict.fromkeys(map(str, as_list("only", only))), judgments)
    if not wanted:
        raise InputError("the subset of queries is empty")
    if unknown := [id for id in wanted if id not in texts or id not in judgments]:
        raise InputError(f"the subset has queries with no text or judgments: {some(unknown)}")
    return wanted


def _respelled(judgments: Judgments, queries: Ids[str], spellings: dict[str, str]) -> Judgments:
    """The judgments of those queries, with each document's id as the table has it."""
    respelled = Judgments()
    for query in queries:
        for id in judgments[query]:
            for subtopic, grade in judgments.by_subtopic(query, id).items():
                try:
                    respelled.add(query, spellings.get(id, id), grade, subtopic)
                except ValueError as error:
                    raise InputError(f"{error}, under two spellings of its id") from None
    return respelled


def _excluded(
    texts: dict[str, str],
    judgments: Judgments,
    collection: Collection,
    ignore_identical_ids: bool | None,
    notes: list[str],
) -> dict[str, set[str]]:
    """Numbered queries share ids with documents by chance, so by default the text must agree."""
    own = set(texts) if ignore_identical_ids else set()
    if ignore_identical_ids is None:
        own = collection.own_documents(
            {q: t for q, t in texts.items() if judgments[q].get(q, 0) < 1}
        )
        note(notes, "Queries that are documents are left out of their own results", sorted(own))
    return {
        query: {id for id, grade in judged.items() if grade == _EXCLUDED} | ({query} & own)
        for query, judged in judgments.items()
    }


def _refuse_a_mismatch(texts: dict[str, str], judgments: Judgments) -> None:
    unknown = [id for id in judgments if id not in texts]
    hint = "If the judgments number the queries by position, pass --number-queries."
    if len(unknown) == len(judgments):
        raise InputError(
            f"no query has judgments: the queries are {some(texts)},"
            f" but the judgments are for {some(judgments)}",
            hint,
        )
    positions = {str(number) for number in range(1, len(texts) + 1)}
    # The ids that do match would then pair queries with other queries' judgments.
    if unknown and positions >= judgments.keys() and len(judgments) > len(texts) / 2:
        raise InputError(
            f"the judgments seem to number the queries by position, 1 to {len(texts)}, and not"
            f" by id: {len(unknown)} judged queries do not exist ({some(unknown)})",
            f"{hint} If not, remove the judgments of those queries.",
        )
