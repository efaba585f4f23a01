"""Runs that were made elsewhere, fitted to a test set."""

import os
from dataclasses import replace
from itertools import islice
from typing import Any

from pgir.errors import InputError
from pgir.evaluation.documents import plain_id
from pgir.evaluation.test_sets import TestSet, note, some, spelled_as
from pgir.loading.formats.runs import Run, read_run, run_from_python

_LEAST_CUT = 5
_CHECKED_RESULTS = 10


def open_run(source: Any, name: str | None, number: int, encoding: str | None) -> Run:
    """From a TREC file, a DataFrame, a dict or rows. Those with no name go by their number."""
    if isinstance(source, str | os.PathLike | Run):
        run = source if isinstance(source, Run) else read_run(source, encoding)
        return replace(run, name=name or run.name)
    own_name = getattr(source, "attrs", {}).get("name")
    return run_from_python(name or own_name or f"run{number}", source)


def fit_run(run: Run, test_set: TestSet, notes: list[str]) -> Run:
    """Cut down to the queries that count, with the ids spelled as they are judged."""
    queries = test_set.queries
    known = test_set.left_out | queries.keys()
    given = dict(zip(spelled_as(run.scores, known), run.scores.values(), strict=True))
    scores = {id: given[id] for id in queries if id in given}
    if not scores:
        raise InputError(f"{run.name} has none of the judged queries, only {some(run.scores)}")
    note(notes, f"Unknown queries in {run.name} are left out", given, known)
    note(notes, f"Queries missing from {run.name} count as finding nothing", queries, scores)

    scores = _as_documents(scores, test_set)
    made_to = run.settings.get("depth") or _apparent_depth([len(s) for s in scores.values()])
    return Run(run.name, scores, run.settings | ({"depth": made_to} if made_to else {}))


def cut_run(run: Run, depth: int) -> Run:
    settings = dict(run.settings)
    if "depth" in settings or run.longest > depth:
        settings["depth"] = min(settings.get("depth", depth), depth)
    cut = {query: dict(islice(ranking.items(), depth)) for query, ranking in run.scores.items()}
    return Run(run.name, cut, settings)


def note_strangers(run: Run, test_set: TestSet, notes: list[str]) -> None:
    """A ranker that gives ids of another kind, such as row numbers, would score 0 in silence."""
    top = {id: None for ranking in run.scores.values() for id in islice(ranking, _CHECKED_RESULTS)}
    known = test_set.judge.judged | test_set.collection.spellings(top).keys()
    what = f"Top results of {run.name} that are not in the index count as not relevant"
    note(notes, what, top, known)


def respell(ids: set[str], test_set: TestSet) -> dict[str, str]:
    """For those of the ids that are judged under another spelling, that spelling."""
    judge = test_set.judge
    alike = (id for id in ids - judge.judged if plain_id(id) in judge.plain_forms)
    return test_set.collection.spellings(alike)


def _as_documents(
    scores: dict[str, dict[str, float]], test_set: TestSet
) -> dict[str, dict[str, float]]:
    collection = test_set.collection
    ids = {id for ranking in scores.values() for id in ranking}
    spellings = respell(ids, test_set)
    are_passages = collection.has_passages and not collection.spellings(ids)
    documents: dict[str, dict[str, float]] = {query: {} for query in scores}
    for query, ranking in scores.items():
        for written, score in (
            collection.best_passages(ranking) if are_passages else ranking
        ).items():
            if (id := spellings.get(written, written)) not in test_set.excluded[query]:
                documents[query].setdefault(id, score)
    return documents


def _apparent_depth(lengths: list[int]) -> int | None:
    """A run was cut off if its longest rankings end at a round number, or half end together."""
    longest = max(lengths)
    is_cut = longest % 10 == 0 or lengths.count(longest) >= max(len(lengths) / 2, 2)
    return longest if longest >= _LEAST_CUT and is_cut else None
