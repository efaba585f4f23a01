"""Pairing queries with their judgments, and saying where the two or the index disagree."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from pgir.client.arguments import as_list
from pgir.errors import InputError
from pgir.evaluation.documents import find_documents
from pgir.evaluation.metrics import Judge
from pgir.index import Index
from pgir.loading.formats.cells import Source
from pgir.loading.formats.judgments import read_judgments
from pgir.loading.formats.queries import read_queries

_Judgments = dict[str, dict[str, int]]


@dataclass(frozen=True)
class TestSet:
    """The queries that count. `left_out` has the ids of the others that were given or judged."""

    queries: dict[str, str]
    judge: Judge
    left_out: set[str]
    notes: list[str]


def read_test_set(
    index: Index,
    queries: Source,
    qrels: Source,
    only: Iterable[object] | None = None,
    number_queries: bool = False,
    grades: str | None = None,
    encoding: str | None = None,
) -> TestSet:
    notes: list[str] = []
    texts = read_queries(queries, encoding, notes)
    judgments: _Judgments = read_judgments(qrels, grades, encoding, notes)
    if number_queries:
        texts = {str(number): text for number, text in enumerate(texts.values(), 1)}
    texts = _spelled_as_judged(texts, judgments)
    _refuse_a_mismatch(texts, judgments)
    known = {*texts, *judgments}

    if only is None:
        note(notes, "Judged queries that are not among the queries are left out", judgments, texts)
        note(notes, "Queries with no judgments are left out", texts, judgments)
        texts = {id: text for id, text in texts.items() if id in judgments}
    else:
        wanted = [str(id) for id in as_list("only", only)]
        if not wanted:
            raise InputError("the subset of queries is empty")
        if unknown := [id for id in wanted if id not in texts or id not in judgments]:
            raise InputError(f"the subset has queries with no text or judgments: {some(unknown)}")
        texts = {id: texts[id] for id in wanted}
    judgments = {id: judgments[id] for id in texts}

    note(notes, "Empty queries find nothing", [id for id, text in texts.items() if not text])
    barren = [id for id, judged in judgments.items() if max(judged.values()) < 1]
    note(notes, "Queries with no relevant document count as zero", barren)
    judged = list({id: None for grades in judgments.values() for id in grades})
    present = find_documents(index, judged)
    if not present:
        raise InputError(
            f'index "{index.name}" has none of the judged documents: {some(judged)}',
            f'Judgments name a document by its key, the column "{index.key}".',
        )
    note(notes, "Judged documents that are not in the index count as missed", judged, present)
    judge = Judge(judgments, index.stats().documents, set(judged) - set(present))
    return TestSet(texts, judge, known - set(texts), notes)


def note(notes: list[str], what: str, ids: Iterable[str], but: Collection[str] = ()) -> None:
    """Say what happens to the ids that are not in `but`, if there are any."""
    if found := [id for id in ids if id not in but]:
        notes.append(f"{what}: {len(found):,} ({some(found)}).")


def some(ids: Collection[str]) -> str:
    return ", ".join(f'"{id}"' for id in islice(ids, 5)) + (", ..." if len(ids) > 5 else "")


def _spelled_as_judged(texts: dict[str, str], judgments: _Judgments) -> dict[str, str]:
    """TREC's topic 051 and SMART's 001 are judged as 51 and 1."""
    unmatched = {id.lstrip("0"): id for id in judgments if id.isdigit() and id not in texts}
    return {
        id if id in judgments else unmatched.pop(id.lstrip("0"), id): text
        for id, text in texts.items()
    }


def _refuse_a_mismatch(texts: dict[str, str], judgments: _Judgments) -> None:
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
