"""The methods that rank, and fetch each hit's row in the same statement."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pgir.client.arguments import Arguments, Filter, Vector, as_list, checked_query, vector_text
from pgir.client.reranking import reranked
from pgir.client.results import Hit, HybridHit, Key, Neighbour, read_key
from pgir.client.steps import Steps, operation
from pgir.client.upkeep import UpkeepCalls
from pgir.encoders import Encoder, Reranker, encode, open_encoder
from pgir.encoders.pretrained import Pretrained
from pgir.errors import InputError

_Result = TypeVar("_Result", Hit, HybridHit, Neighbour)
_RANKING_COLUMNS = {
    Hit: ("rank", "id", "score"),
    HybridHit: ("rank", "id", "score", "lexical_rank", "dense_rank"),
    Neighbour: ("rank", "id", "distance"),
}


class RankingCalls(UpkeepCalls):
    # The function that embeds queries, if it is not a model that pgir can load by name.
    encoder: Encoder | None = None

    @operation
    def search(
        self,
        query: str,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        boost: str | None = None,
        collapse: str | None = None,
        sort: str | None = None,
        rerank: Reranker | None = None,
        rerank_depth: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Hit]]:
        """The best k matches (10 by default). `columns` limits what `hit.row` holds."""
        options: dict[str, Any] = {"model": model, "mode": mode, "filter": filter, "among": among}
        options |= {"query": query, "boost": boost, "collapse": collapse}
        if rerank is None:
            return self._ranked(Hit, "search", columns, k=k, skip=skip, sort=sort, **options)
        if sort is not None:
            raise InputError("sort and rerank each decide the order, so pass only one of them")

        def first_stage(k: int, columns: Sequence[str]) -> Any:
            return self.search(k=k, columns=columns, **options)

        return reranked(self, query, first_stage, rerank, rerank_depth, k, skip, columns)

    @operation
    def search_terms(
        self,
        terms: Sequence[str],
        weights: Sequence[float] | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Hit]]:
        """As `search`, from terms already analysed. Without weights, each counts once."""
        terms = as_list("terms", terms)
        weights = [1] * len(terms) if weights is None else weights
        options = {"model": model, "mode": mode, "filter": filter, "among": among, "skip": skip}
        return self._ranked(
            Hit, "search_terms", columns, terms=terms, weights=weights, k=k, **options
        )

    @operation
    def more_like_this(
        self,
        id: Key,
        k: int | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        terms: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Hit]]:
        """The documents most like one, searched by `terms` of its terms."""
        options = {"model": model, "filter": filter, "among": among, "skip": skip}
        return self._ranked(Hit, "more_like_this", columns, id=id, k=k, terms=terms, **options)

    @operation
    def feedback(
        self,
        query: str,
        relevant: Iterable[Key] | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        method: str | None = None,
        documents: int | None = None,
        terms: int | None = None,
        query_weight: float | None = None,
        non_relevant: Iterable[Key] | None = None,
        non_relevant_weight: float | None = None,
        scores: Sequence[float] | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Hit]]:
        """Search again in the light of the relevant documents, or else of the top results."""
        options: dict[str, Any] = {"model": model, "mode": mode, "skip": skip}
        options |= {"filter": filter, "among": among}
        options |= {"method": method, "documents": documents, "terms": terms}
        options |= {"relevant": relevant, "scores": scores, "query_weight": query_weight}
        options |= {"non_relevant": non_relevant, "non_relevant_weight": non_relevant_weight}
        return self._ranked(Hit, "feedback", columns, query=query, k=k, **options)

    @operation
    def nearest(
        self,
        embedding: str | Vector,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        collapse: str | None = None,
        exact: bool | None = None,
        ef_search: int | None = None,
        probes: int | None = None,
        max_distance: float | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Neighbour]]:
        """The k rows nearest to a vector, or to a text, which the recorded model embeds."""
        vector = yield from self._vector(embedding)
        options: dict[str, Any] = {"k": k, "filter": filter, "among": among, "skip": skip}
        options |= {"collapse": collapse, "max_distance": max_distance}
        options |= {"exact": exact, "ef_search": ef_search, "probes": probes}
        return (yield from self._ranked(Neighbour, "nearest", columns, vector=vector, **options))

    @operation
    def hybrid(
        self,
        query: str,
        embedding: str | Vector | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        collapse: str | None = None,
        fusion: str | None = None,
        depth: int | None = None,
        lexical_weight: float | None = None,
        dense_weight: float | None = None,
        rrf_k: float | None = None,
        exact: bool | None = None,
        ef_search: int | None = None,
        probes: int | None = None,
        max_distance: float | None = None,
        rerank: Reranker | None = None,
        rerank_depth: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[HybridHit]]:
        """`search` and `nearest`, fused. Without an embedding, the query's own is used."""
        options: dict[str, Any] = {"model": model, "mode": mode, "filter": filter, "among": among}
        options |= {"query": query, "collapse": collapse, "fusion": fusion, "depth": depth}
        options |= {"lexical_weight": lexical_weight, "dense_weight": dense_weight, "rrf_k": rrf_k}
        options |= {"exact": exact, "ef_search": ef_search, "probes": probes}
        options |= {"max_distance": max_distance}
        if rerank is None:
            options["vector"] = yield from self._vector(
                checked_query(query) or "" if embedding is None else embedding
            )
            return (
                yield from self._ranked(HybridHit, "hybrid", columns, k=k, skip=skip, **options)
            )

        def first_stage(k: int, columns: Sequence[str]) -> Any:
            return self.hybrid(embedding=embedding, k=k, columns=columns, **options)

        return (
            yield from reranked(self, query, first_stage, rerank, rerank_depth, k, skip, columns)
        )

    @operation
    def embed_query(self, text: str) -> Steps[list[float]]:
        """A query's vector, by the recorded model and with its query prefix."""
        vectors: list[list[float]] = yield self.embed_queries([text])
        return vectors[0]

    @operation
    def embed_queries(self, texts: Iterable[str]) -> Steps[list[list[float]]]:
        """As `embed_query`, in one batch. Even with no texts, it needs the model."""
        while (attached := (yield self.vectors())) is None:
            # This raises, and says whether pgvector or the column is missing.
            yield self._link.fetch("SELECT pgir.require_vectors($1)", [self.name])
        if not (self.encoder or attached.model):
            raise InputError(
                f'index "{self.name}" has no recorded model to embed the text with',
                "Pass a vector, or record the column's model with set_embedding_model.",
            )
        encoder = self.encoder or (yield self._link.compute(open_encoder, attached.model))
        encoder = encoder.queries if isinstance(encoder, Pretrained) else encoder
        queries = [(attached.query_prefix or "") + text for text in as_list("texts", texts)]
        return (yield self._link.compute(encode, encoder, queries)) if queries else []

    def _vector(self, embedding: str | Vector) -> Steps[str | None]:
        if not isinstance(embedding, str):
            return vector_text(embedding)
        # A blank text is near to nothing, as it matches nothing.
        vectors = yield self.embed_queries([embedding] if embedding.strip() else [])
        return vector_text(vectors[0]) if vectors else None

    def _ranked(
        self, kind: type[_Result], function: str, columns: Sequence[str] | None, /, **options: Any
    ) -> Steps[list[_Result]]:
        arguments, listed = Arguments(), []
        if "vector" in options:
            listed.append(f"embedding => {arguments.add(options.pop('vector'))}::text")
        listed.append(arguments.named(**options))
        call = f"{self._schema}.{function}({', '.join(filter(None, listed))})"
        return self._hits(kind, call, arguments.values, columns)

    def _hits(
        self, kind: type[_Result], call: str, values: list[object], columns: Sequence[str] | None
    ) -> Steps[list[_Result]]:
        ranking = _RANKING_COLUMNS[kind]
        ranks, extras = "hit." + ", hit.".join(ranking), len(ranking) - 3

        def statement(more: str, join: str) -> str:
            return f"SELECT {ranks}{more} FROM {call} hit{join} ORDER BY hit.rank"

        names, rows = yield from self._fetch_with_rows(statement, values, columns)
        make: Callable[..., _Result] = kind
        return [
            make(
                rank,
                read_key(id),
                score,
                dict(zip(names, rest[extras:], strict=True)),
                *rest[:extras],
            )
            for rank, id, score, *rest in rows
        ]
