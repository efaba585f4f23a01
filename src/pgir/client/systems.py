"""Searching with a whole system: any ranker or fusion, then feedback or rerankers in any order."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from pgir.client.arguments import Arguments, checked_query, key_text
from pgir.client.connections import fetch_all, quote_name
from pgir.client.handle import IndexHandle
from pgir.client.reranking import DEFAULT_K, reranked
from pgir.client.results import Hit, Key, Neighbour, Ranked
from pgir.client.steps import run
from pgir.client.system_text import (
    DENSE,
    FEEDBACK_METHODS,
    LEXICAL_MODELS,
    Stage,
    read_stages,
    unquoted,
)
from pgir.encoders.pretrained import DEFAULT_CROSS_ENCODER
from pgir.errors import InputError

# Gives the scores, best first, that the caller's ranker of some name has for the query in hand.
Outside: TypeAlias = Callable[[str], Mapping[str, float]]

_FUSED_DEPTH = 1000
_HYBRID_DEPTH = 100  # as in SQL
_FEEDBACK_DOCUMENTS = 10  # as in SQL
_JUDGMENTS = {"relevant", "non_relevant"}
_RESTRICTIONS = {"mode", "filter", "among"}
# What each first stage takes besides the arguments in the system's own text.
_TAKES = {
    "search": {*_RESTRICTIONS, "boost", "collapse", "sort"},
    "hybrid": {*_RESTRICTIONS, "collapse", "max_distance"},
    "nearest": {"filter", "among", "collapse", "max_distance"},
    "sql": set(),
    "outside": set(),
}


@dataclass(frozen=True)
class System:
    """A stage with its arguments, and the systems whose results it works on.

    `method` is one of the index's, or "sql" for a function of the user's, "outside" for a ranker
    that the caller has, "fuse" or "rerank". Feedback with no input makes its own first search.
    """

    index: IndexHandle
    name: str
    method: str
    options: dict[str, Any]
    inputs: tuple["System", ...] = ()

    def stages(self) -> Iterator["System"]:
        """All the stages, each after its inputs."""
        for each in self.inputs:
            yield from each.stages()
        yield self

    def takes(self) -> set[str]:
        """A filter must hold for every input. A mode is for those that read words."""
        if self.method in _TAKES:
            return _TAKES[self.method]
        inputs = [each.takes() for each in self.inputs]
        if self.method == "rerank":
            return inputs[0] - {"sort"}
        shared = _RESTRICTIONS.intersection(*inputs)
        if self.method == "feedback":
            return shared | {"mode"} | _JUDGMENTS
        return shared | {"mode"} & set().union(*inputs)

    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        columns: Sequence[str] | None = None,
        skip: int | None = None,
        outside: Outside | None = None,
        **given: Any,
    ) -> Sequence[Ranked]:
        given = {name: value for name, value in given.items() if value is not None}
        system = self._with_feedback(given) if given.keys() & _JUDGMENTS else self
        if unfit := sorted(given.keys() - system.takes()):
            raise InputError(f"{unfit[0]} does not go with the model {self.name!r}")
        return _Search(query, given, outside).rank(system, k, skip, columns)

    def _with_feedback(self, given: Collection[str]) -> "System":
        """Judgments ask for feedback, where the text names none."""
        if self.method == "rerank":
            return replace(self, inputs=(self.inputs[0]._with_feedback(given),))
        if self.method != "search":
            return self
        method = "rocchio" if "non_relevant" in given else "rm3"
        return replace(self, method="feedback", options=self.options | {"method": method})


@dataclass(frozen=True)
class _Search:
    """One query on its way through the stages."""

    query: str
    given: dict[str, Any]
    outside: Outside | None

    def rank(
        self, system: System, k: int | None, skip: int | None, columns: Sequence[str] | None
    ) -> Sequence[Ranked]:
        if system.method == "rerank":
            return self._rerank(system, k, skip, columns)
        if system.method in ("sql", "outside", "fuse"):
            return self._from_scores(system, DEFAULT_K if k is None else k, skip or 0, columns)
        options = system.options | {n: v for n, v in self.given.items() if n in system.takes()}
        if system.inputs and "relevant" not in options:
            top = self.rank(system.inputs[0], options.get("documents", _FEEDBACK_DOCUMENTS), 0, [])
            options |= {"relevant": [hit.id for hit in top], "scores": [hit.score for hit in top]}
        method = getattr(system.index, system.method)
        hits: Sequence[Ranked] = method(self.query, k=k, skip=skip, columns=columns, **options)
        return hits

    def _rerank(
        self, system: System, k: int | None, skip: int | None, columns: Sequence[str] | None
    ) -> Sequence[Ranked]:
        def first_stage(k: int, columns: Sequence[str]) -> list[Hit]:
            return [
                Hit(hit.rank, hit.id, hit.score, hit.row) if isinstance(hit, Neighbour) else hit
                for hit in self.rank(system.inputs[0], k, None, columns)
            ]

        model, depth = system.options["model"], system.options.get("depth")
        return run(reranked(system.index, self.query, first_stage, model, depth, k, skip, columns))

    def _from_scores(
        self, system: System, k: int, skip: int, columns: Sequence[str] | None
    ) -> Sequence[Ranked]:
        arguments = Arguments()
        scored = self._scores(system, arguments, k, skip)
        # Ids from elsewhere may be of any type, and need the key's only to find their rows.
        are_keys = all(stage.method not in ("sql", "outside") for stage in system.stages())
        wants_rows = columns is None or len(columns) > 0
        id = f"id::{system.index._table.key_type}" if are_keys or wants_rows else "id"
        call = (
            f"(SELECT row_number() OVER (ORDER BY score DESC, ordinality) AS rank, {id} AS id,"
            f" score::float8 FROM {scored} WITH ORDINALITY WHERE score IS NOT NULL ORDER BY rank"
            f" LIMIT {arguments.add(k)}::bigint OFFSET {arguments.add(skip)}::bigint)"
        )
        return run(system.index._hits(Hit, call, arguments.values, columns))

    def _scores(self, system: System, arguments: Arguments, k: int, skip: int) -> str:
        """The call of a SQL function that returns `id, score`."""
        options = dict(system.options)
        if system.method == "sql":
            text, most = arguments.add(checked_query(self.query)), arguments.add(k + skip)
            more = "".join(
                f", {quote_name(name)} => {arguments.add(value)}"
                for name, value in options["arguments"].items()
            )
            return f"{options['function']}({text}::text, {most}::bigint{more})"
        if system.method == "outside":
            assert self.outside is not None
            results = arguments.add(_as_json(self.outside(system.name).items()))
            return f"ROWS FROM (jsonb_to_recordset({results}::jsonb) AS (id text, score float8))"
        # The depth does not grow with `skip`, so that all pages are of one ranking.
        depth = max(options.pop("depth", _FUSED_DEPTH), k)
        rankings = [
            _as_json((hit.id, hit.score) for hit in self.rank(each, depth, 0, []))
            for each in system.inputs
        ]
        listed = [f"{arguments.add(rankings)}::text[]::jsonb[]", arguments.named(**options)]
        return f"pgir.fuse({', '.join(filter(None, listed))})"


def _as_json(results: Iterable[tuple[Key, float]]) -> str:
    """A composite key stays an array, so that SQL spells it in one way for every ranker."""
    return json.dumps(
        [
            {"id": json.loads(key_text(id)) if isinstance(id, tuple) else str(id), "score": score}
            for id, score in results
        ]
    )


def read_system(index: IndexHandle, text: str, outside: Collection[str] = ()) -> System:
    """`outside` has the names of the caller's own rankers, which the text may use."""
    first, *later = read_stages(text)
    system = _first_stage(index, first, outside)
    for stage in later:
        if stage.kind == "rerank":
            options = {"model": DEFAULT_CROSS_ENCODER} | stage.options()
            system = System(index, text, "rerank", options, (system,))
        elif stage.kind in FEEDBACK_METHODS:
            system = _followed_by_feedback(system, text, stage.options() | {"method": stage.kind})
        else:
            raise InputError(
                f"cannot read {str(stage)!r} in model {text!r}",
                f"After a + comes {', '.join(FEEDBACK_METHODS)} or rerank. To add two rankers"
                " together, write fuse(bm25, dense).",
            )
    return system


def _first_stage(index: IndexHandle, stage: Stage, outside: Collection[str]) -> System:
    text = str(stage)
    members = tuple(read_system(index, each, outside) for each in stage.members().values())
    if stage.kind == "dense":
        return System(index, text, "nearest", stage.options())
    if stage.kind == "hybrid":
        return _hybrid(members[0], text, stage.options())
    if stage.kind == "fuse":
        if len(members) < 2:
            raise InputError(f"{text!r} needs two models or more, as in fuse(bm25, dense)")
        return _fusion(members, text, stage.options())
    if stage.kind.startswith("sql:"):
        return _sql_function(index, stage)
    if stage.kind not in LEXICAL_MODELS:
        if unquoted(text) in outside:
            return System(index, unquoted(text), "outside", {})
        known = [*LEXICAL_MODELS, "dense", "hybrid", "fuse(A, B)", "sql:FUNCTION", *outside]
        raise InputError(f"unknown model {text!r}", f"Choose one of: {', '.join(known)}.")
    fetch_all(index.connection, "SELECT pgir.model($1)", [text])
    return System(index, text, "search", {"model": text})


def _hybrid(lexical: System, text: str, options: dict[str, Any]) -> System:
    """SQL's own takes a plain model. With any other, it is a fusion like the rest."""
    index = lexical.index
    if lexical.method == "search":
        return System(index, text, "hybrid", options)
    dense = System(index, "dense", "nearest", {n: options[n] for n in DENSE if n in options})
    weights = [options.get("lexical_weight", 1), options.get("dense_weight", 1)]
    chosen = {name: options[name] for name in ("fusion", "depth", "rrf_k") if name in options}
    return _fusion((lexical, dense), text, {"depth": _HYBRID_DEPTH, "weights": weights} | chosen)


def _fusion(members: tuple[System, ...], text: str, options: dict[str, Any]) -> System:
    if options.get("depth", 1) < 1:
        raise InputError(f"depth must be 1 or more, not {options['depth']}")
    return System(members[0].index, text, "fuse", options, members)


def _sql_function(index: IndexHandle, stage: Stage) -> System:
    if not all(isinstance(name, str) for name in stage.arguments):
        raise InputError(f"cannot read the arguments of {str(stage)!r}", "Write name=value.")
    query = "SELECT array_to_string(ARRAY(SELECT quote_ident(unnest(parse_ident($1)))), '.')"
    ((function,),) = fetch_all(index.connection, query, [stage.name[len("sql:") :]])
    arguments = {name: unquoted(value) for name, value in stage.arguments.items()}
    return System(index, str(stage), "sql", {"function": function, "arguments": arguments})


def _followed_by_feedback(before: System, text: str, options: dict[str, Any]) -> System:
    """The second search is by the nearest lexical model before it, unless the text names one."""
    if before.method == "search" and "model" not in options:
        return System(before.index, text, "feedback", before.options | options)
    latest = before
    while latest.method == "rerank":
        latest = latest.inputs[0]
    model = latest.options.get("model", "bm25")
    return System(before.index, text, "feedback", {"model": model} | options, (before,))
