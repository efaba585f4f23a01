"""The methods that rank, and fetch each hit's row in the same statement."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from pgir.client.arguments import Arguments, Filter, Vector, as_list, checked_query, vector_text
from pgir.client.matches import grouped_facets
from pgir.client.reranking import DEFAULT_K, reranked
from pgir.client.results import Hit, HybridHit, Key, Neighbour, Page, PageHit, read_key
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
        rerank: Reranker | None = None,
        rerank_depth: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Hit]]:
        """The best k matches (10 by default). `columns` limits what `hit.row` holds."""
        options: dict[str, Any] = {"model": model, "mode": mode, "filter": filter, "among": among}
        options |= {"query": query, "boost": boost, "collapse": collapse}
        if rerank is None:
            return self._ranked(Hit, "search", columns, k=k, skip=skip, **options)

        def first_stage(k: int, columns: Sequence[str]) -> Any:
            return self.search(k=k, columns=columns, **options)

        return reranked(self, query, first_stage, rerank, rerank_depth, k, skip, columns)

    @operation
    def page(
        self,
        query: str | None,
        k: int | None = None,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        boost: str | None = None,
        collapse: str | None = None,
        facets: Sequence[str] = (),
        facet_k: int | None = None,
        words: int | None = None,
        field: str | None = None,
        html: bool | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[Page]:
        """Hits with their rows and snippets, the total and the facets, from one statement.

        Without a query, the hits are the rows that the filter keeps, in the order of their keys.
        """
        arguments, facets = Arguments(), as_list("facets", facets)
        matching = {"query": query, "mode": mode, "filter": filter, "among": among}
        ranking = {"k": k, "model": model, "skip": skip, "boost": boost, "collapse": collapse}
        if query is not None:
            search = self._call(arguments, "search", **matching, **ranking)
        elif boost or collapse:
            raise InputError("boost and collapse need a query")
        else:
            search = (
                "(SELECT row_number() OVER (ORDER BY id) AS rank, id, 0::float8 AS score"
                f" FROM {self._call(arguments, 'keys', filter=filter, among=among)} ORDER BY id"
                f" LIMIT {arguments.add(str(DEFAULT_K if k is None else k))}"
                f" OFFSET {arguments.add(str(skip or 0))})"
            )
        passage = arguments.named(query=query or "", mode=mode, words=words, field=field, html=html)
        counts = f"SELECT NULL::text, NULL::text, {self._call(arguments, 'count', **matching)}"
        if facets:
            call = self._call(arguments, "facets", **matching, columns=facets, k=facet_k)
            counts += f" UNION ALL SELECT facet, value, count FROM {call}"

        def statement(more: str, join: str) -> str:
            # A row of the result holds either a count or a hit.
            return (
                f"SELECT counts.*, hits.* FROM ({counts}) counts FULL JOIN"
                f" (SELECT hit.rank, hit.id, hit.score,"
                f" {self._schema}.snippet({passage}, id => hit.id){more}"
                f" FROM {search} hit{join}) hits ON false"
            )

        names, rows = yield from self._fetch_with_rows(statement, arguments.values, columns)
        hits = [
            PageHit(
                row[3], read_key(row[4]), row[5], dict(zip(names, row[7:], strict=True)), row[6]
            )
            for row in rows
            if row[3] is not None
        ]
        hits.sort(key=lambda hit: hit.rank)
        (total,) = (row[2] for row in rows if row[0] is None and row[3] is None)
        return Page(hits, total, grouped_facets(facets, (r[:3] for r in rows if r[0] is not None)))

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
        columns: Sequence[str] | None = None,
    ) -> Steps[list[Neighbour]]:
        """The k rows nearest to a vector, or to a text, which the recorded model embeds."""
        vector = yield from self._vector(embedding)
        rows = {"k": k, "filter": filter, "among": among, "skip": skip, "collapse": collapse}
        effort = {"exact": exact, "ef_search": ef_search, "probes": probes}
        return (
            yield from self._ranked(Neighbour, "nearest", columns, vector=vector, **rows, **effort)
        )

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
        rerank: Reranker | None = None,
        rerank_depth: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> Steps[list[HybridHit]]:
        """`search` and `nearest`, fused. Without an embedding, the query's own is used."""
        options: dict[str, Any] = {"model": model, "mode": mode, "filter": filter, "among": among}
        options |= {"query": query, "collapse": collapse, "fusion": fusion, "depth": depth}
        options |= {"lexical_weight": lexical_weight, "dense_weight": dense_weight, "rrf_k": rrf_k}
        options |= {"exact": exact, "ef_search": ef_search, "probes": probes}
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
