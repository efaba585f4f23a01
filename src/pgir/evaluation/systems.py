"""The systems that an evaluation can name, and running one over a set of queries."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from pgir.client.connections import cursor_on, fetch_value, quote_name
from pgir.client.results import Ranked
from pgir.client.systems import read_system
from pgir.errors import InputError
from pgir.index import Index
from pgir.loading.formats.runs import Run
from pgir.vectors.attachment import require_attachment


@dataclass(frozen=True)
class System:
    """`search(text, k=, columns=)` ranks. `model` is the lexical model to explain with, if any."""

    name: str
    search: Callable[..., Sequence[Ranked]]
    model: str | None
    settings: dict[str, Any]
    notes: Sequence[str] = ()


def open_system(index: Index, name: str, mode: str | None) -> System:
    """The one place that gives a name such as "bm25(b=0)", "bm25+rm3" or "dense" its meaning."""
    read = read_system(index, name)
    if kind := {"nearest": "dense", "hybrid": "hybrid"}.get(read.method):
        return _open_vector_system(index, name, kind, read.options, mode)
    model, feedback = read.options.pop("model"), read.options
    if feedback and mode:
        raise InputError(f"a mode does not go with the feedback of {name!r}")
    parameters = _parameters(index, model)
    if feedback:
        search = partial(index.feedback, model=model, **feedback)
        return System(name, search, model, {"model": parameters, "feedback": feedback})
    search = partial(index.search, model=model, mode=mode)
    return System(name, search, model, {"model": parameters, "mode": mode or "any"})


def _open_vector_system(
    index: Index, name: str, kind: str, options: dict[str, Any], mode: str | None
) -> System:
    with cursor_on(index.connection) as cursor:
        attached = require_attachment(cursor, index.name)
        is_behind = fetch_value(cursor, f"SELECT true FROM {quote_name(index.name)}.unembedded(1)")
    notes = ['Some rows have no embedding; "pgir embed" makes them.'] if is_behind else []
    settings: dict[str, Any] = {kind: options, "vectors": asdict(attached)}
    if kind == "dense":
        return System(name, partial(index.nearest, **options), None, settings, notes)
    settings |= {"model": _parameters(index, options.get("model", "bm25")), "mode": mode or "any"}
    # A fused score is no sum over words, so there is no model to explain it with.
    return System(name, partial(index.hybrid, mode=mode, **options), None, settings, notes)


def _parameters(index: Index, model: str) -> Any:
    with cursor_on(index.connection) as cursor:
        return fetch_value(cursor, "SELECT jsonb_strip_nulls(to_jsonb(pgir.model($1)))", model)


def describe_index(index: Index) -> dict[str, Any]:
    """What a run's scores depend on, apart from the system."""
    with cursor_on(index.connection) as cursor:
        definition: dict[str, Any] = fetch_value(
            cursor,
            "SELECT jsonb_build_object('analyzer', analyzer, 'fields', fields, 'weights', weights)"
            " FROM pgir.indexes WHERE name = $1",
            index.name,
        )
    return definition | asdict(index.stats())


def run_system(
    system: System, queries: Mapping[str, str], depth: int, state: dict[str, Any]
) -> Run:
    from tqdm import tqdm

    shown = tqdm(queries.items(), system.name, leave=False, disable=not sys.stderr.isatty())
    scores = {
        id: {str(hit.id): hit.score for hit in system.search(text, k=depth, columns=[])}
        for id, text in shown
    }
    return Run(system.name, scores, system.settings | state | {"depth": depth})
