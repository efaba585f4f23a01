"""One index: a method for each function in its schema."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pgir.client.arguments import Filter, Vector, as_list, named_arguments, vector_text
from pgir.client.connections import Connectable, cursor_on, fetch_all, quote_name
from pgir.client.results import (
    Hit,
    HybridHit,
    Key,
    Neighbour,
    Problem,
    Stats,
    Suggestion,
    TermScore,
    TopTerm,
)
from pgir.client.rows import RowReader
from pgir.vectors.attachment import Attachment, find_attachment

if TYPE_CHECKING:
    from pgir.evaluation import Evaluation, Run, Tuning
    from pgir.loading.formats.cells import FilePath, Source
    from pgir.vectors.comparison import Comparison
    from pgir.vectors.encoders import Encoder, Model


class Index:
    """An index, as returned by `Database.index`, `load` and `create_index`."""

    def __init__(self, connection: Connectable, name: str) -> None:
        self.name = name
        self.connection = connection
        # The function that embeds queries, if it is not a model that pgir can load by name.
        self.encoder: Encoder | None = None
        self._schema = quote_name(name)
        self._rows = RowReader(connection, name)

    def __repr__(self) -> str:
        return f"<pgir.Index {self.name!r}>"

    @property
    def key(self) -> str:
        return self._rows.table.key

    @property
    def fields(self) -> list[str]:
        return self._rows.table.fields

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
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """The best k matches (10 by default). `columns` limits what `hit.row` holds."""
        call, values = self._call(
            "search", query, k=k, model=model, mode=mode, filter=filter, among=among, skip=skip
        )
        return self._rows.ranked(Hit, call, values, columns)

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
    ) -> list[Hit]:
        """As `search`, from terms already analysed. Without weights, each counts once."""
        terms = as_list("terms", terms)
        weights = [1] * len(terms) if weights is None else weights
        options = {"model": model, "mode": mode, "filter": filter, "among": among, "skip": skip}
        call, values = self._call("search_terms", terms=terms, weights=weights, k=k, **options)
        return self._rows.ranked(Hit, call, values, columns)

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
    ) -> list[Hit]:
        """The documents most like one, searched by `terms` of its terms."""
        options = {"model": model, "filter": filter, "among": among, "skip": skip}
        call, values = self._call("more_like_this", id=id, k=k, terms=terms, **options)
        return self._rows.ranked(Hit, call, values, columns)

    def feedback(
        self,
        query: str,
        relevant: Iterable[Key] | None = None,
        k: int | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        skip: int | None = None,
        method: str | None = None,
        documents: int | None = None,
        terms: int | None = None,
        query_weight: float | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Hit]:
        """Search again in the light of the relevant documents, or else of the top results."""
        options = {"model": model, "filter": filter, "among": among, "skip": skip}
        call, values = self._call(
            "feedback",
            query,
            relevant=relevant,
            k=k,
            method=method,
            documents=documents,
            terms=terms,
            query_weight=query_weight,
            **options,
        )
        return self._rows.ranked(Hit, call, values, columns)

    def nearest(
        self,
        embedding: str | Vector,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        exact: bool | None = None,
        ef_search: int | None = None,
        probes: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[Neighbour]:
        """The k rows nearest to a vector, or to a text, which the recorded model embeds."""
        options = {"exact": exact, "ef_search": ef_search, "probes": probes}
        call, values = self._vector_call(
            "nearest", embedding, k=k, filter=filter, among=among, **options
        )
        return self._rows.ranked(Neighbour, call, values, columns)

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
        fusion: str | None = None,
        depth: int | None = None,
        lexical_weight: float | None = None,
        dense_weight: float | None = None,
        rrf_k: float | None = None,
        exact: bool | None = None,
        ef_search: int | None = None,
        probes: int | None = None,
        columns: Sequence[str] | None = None,
    ) -> list[HybridHit]:
        """`search` and `nearest`, fused. Without an embedding, the query's own is used."""
        call, values = self._vector_call(
            "hybrid",
            query if embedding is None else embedding,
            query=query,
            k=k,
            model=model,
            mode=mode,
            filter=filter,
            among=among,
            fusion=fusion,
            depth=depth,
            lexical_weight=lexical_weight,
            dense_weight=dense_weight,
            rrf_k=rrf_k,
            exact=exact,
            ef_search=ef_search,
            probes=probes,
        )
        return self._rows.ranked(HybridHit, call, values, columns)

    def scores(
        self,
        query: str,
        *,
        model: str | None = None,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> dict[Key, float]:
        """The score of every match, by id."""
        call, values = self._call(
            "scores", query, model=model, mode=mode, filter=filter, among=among
        )
        return dict(self._fetch(f"SELECT id, score FROM {call}", values))

    def matches(
        self,
        query: str,
        *,
        mode: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[Key]:
        """The id of every match, unranked."""
        call, values = self._call("matches", query, mode=mode, filter=filter, among=among)
        return [key for (key,) in self._fetch(f"SELECT * FROM {call}", values)]

    def explain(
        self, query: str, id: Key, *, model: str | None = None, mode: str | None = None
    ) -> list[TermScore]:
        """A document's score, word by word."""
        call, values = self._call("explain", query, id=id, model=model, mode=mode)
        rows = self._fetch(f"SELECT word, term, tf, df, length, idf, score FROM {call}", values)
        return [TermScore(*row) for row in rows]

    def expand(
        self,
        query: str,
        relevant: Iterable[Key] | None = None,
        *,
        model: str | None = None,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
        method: str | None = None,
        documents: int | None = None,
        terms: int | None = None,
        query_weight: float | None = None,
    ) -> dict[str, float]:
        """The terms that `feedback` searches with, and their weights."""
        options = {"model": model, "filter": filter, "among": among, "method": method}
        sizes = {"documents": documents, "terms": terms, "query_weight": query_weight}
        call, values = self._call("expand", query, relevant=relevant, **options, **sizes)
        return dict(self._fetch(f"SELECT term, weight FROM {call}", values))

    def snippet(
        self,
        query: str,
        id: Key,
        *,
        mode: str | None = None,
        words: int | None = None,
        field: str | None = None,
        html: bool | None = None,
        start_mark: str | None = None,
        stop_mark: str | None = None,
    ) -> str | None:
        """A document's best passage, with the matches marked; None if there is no such document."""
        marks = {"html": html, "start_mark": start_mark, "stop_mark": stop_mark}
        call, values = self._call(
            "snippet", query, id=id, mode=mode, words=words, field=field, **marks
        )
        passage: str | None = self._fetch(f"SELECT {call}", values)[0][0]
        return passage

    def suggest(self, query: str, k: int | None = None) -> list[Suggestion]:
        """Likelier spellings of a query, best first; none if it looks right."""
        call, values = self._call("suggest", query, k=k)
        return [Suggestion(*row) for row in self._fetch(f"SELECT * FROM {call}", values)]

    def complete(self, prefix: str, k: int | None = None) -> dict[str, int]:
        """Ways to finish the last word, best first, and how many documents each finds."""
        call, values = self._call("complete", prefix=prefix, k=k)
        return dict(self._fetch(f"SELECT suggestion, df FROM {call}", values))

    def top_terms(
        self,
        k: int | None = None,
        *,
        filter: Filter | None = None,
        among: Iterable[Key] | None = None,
    ) -> list[TopTerm]:
        """The terms that set some rows apart from the rest."""
        call, values = self._call("top_terms", k=k, filter=filter, among=among)
        return [TopTerm(*row) for row in self._fetch(f"SELECT * FROM {call}", values)]

    def evaluate(
        self,
        queries: Source,
        qrels: Source,
        models: Sequence[str] | None = None,
        metrics: Sequence[str] | None = None,
        *,
        runs: Sequence[FilePath | Run] = (),
        baseline: str | None = None,
        only: Iterable[object] | None = None,
        depth: int | None = None,
        mode: str | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Evaluation:
        """Measure models, and runs made earlier, against relevance judgments."""
        from pgir.evaluation import evaluate, read_test_set

        test_set = read_test_set(self, queries, qrels, only, number_queries, grades, encoding)
        return evaluate(
            self,
            test_set,
            models,
            metrics,
            runs=runs,
            baseline=baseline,
            depth=depth,
            mode=mode,
            encoding=encoding,
            store=store,
        )

    def tune(
        self,
        queries: Source,
        train: Source,
        test: Source,
        metric: str | None = None,
        *,
        k1: Sequence[float] | None = None,
        b: Sequence[float] | None = None,
        variant: str | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Tuning:
        """Choose BM25's k1 and b on the `train` judgments, and measure them on the `test` ones."""
        from pgir.evaluation import read_test_set, tune

        training, testing = (
            read_test_set(self, queries, qrels, None, number_queries, grades, encoding)
            for qrels in (train, test)
        )
        return tune(self, training, testing, metric, k1, b, variant, store)

    def embed(
        self,
        model: Model | None = None,
        *,
        name: str | None = None,
        column: str | None = None,
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
        metric: str | None = None,
        method: str | None = None,
        batch_size: int | None = None,
        replace: bool = False,
        progress: bool = True,
    ) -> int:
        """Embed the rows that have no embedding and index the vectors. Returns how many."""
        from pgir.vectors.embedding import embed

        self._rows.table_changed = True
        return embed(
            self,
            model,
            name=name,
            column=column,
            query_prefix=query_prefix,
            passage_prefix=passage_prefix,
            metric=metric,
            method=method,
            batch_size=batch_size,
            replace=replace,
            progress=progress,
        )

    def embed_query(self, text: str) -> list[float]:
        """A query's vector, by the recorded model and with its query prefix."""
        from pgir.vectors.queries import embed_queries

        return embed_queries(self, [text])[0]

    def attach_vectors(
        self,
        embedding: str,
        metric: str | None = None,
        method: str | None = None,
        *,
        m: int | None = None,
        ef_construction: int | None = None,
        lists: int | None = None,
    ) -> str | None:
        """Name the table's vector column. Returns the vector index, built or reused."""
        options = {"m": m, "ef_construction": ef_construction, "lists": lists}
        built: str | None = self._alter(
            "attach_vectors", embedding=embedding, metric=metric, method=method, **options
        )
        return built

    def detach_vectors(self) -> None:
        """Forget the vector column, and drop its vector index if pgir built it."""
        self._alter("detach_vectors")

    def set_embedding_model(
        self,
        model: str | None,
        query_prefix: str = "",
        passage_prefix: str = "",
        *,
        clear_on_change: bool = True,
    ) -> None:
        """Record which model fills the vector column. None forgets it."""
        self._fetch(
            "SELECT pgir.set_embedding_model($1, $2, $3, $4, $5)",
            [self.name, model, query_prefix, passage_prefix, clear_on_change],
        )

    def vectors(self) -> Attachment | None:
        """The vector column and its model, if there is one."""
        with cursor_on(self.connection) as cursor:
            return find_attachment(cursor, self.name)

    def compare_vectors(
        self,
        queries: FilePath | Iterable[str | Vector] | None = None,
        k: int = 10,
        *,
        sample: int = 100,
        progress: bool = True,
    ) -> Comparison:
        """Measure exact search, IVFFlat and HNSW on a copy of the vectors."""
        from pgir.vectors.comparison import compare

        return compare(self, queries, k, sample, progress)

    def stats(self) -> Stats:
        (row,) = self._fetch(f"SELECT documents, tokens, avg_length FROM {self._schema}.stats")
        return Stats(*row)

    def maintain(self) -> None:
        """Fold pending changes in and merge segments."""
        self._fetch(f"SELECT {self._schema}.maintain()")

    def rebuild(self) -> None:
        """Index the table afresh."""
        self._fetch(f"SELECT {self._schema}.rebuild()")

    def verify(self) -> list[Problem]:
        """Compare the index with its table. The list is empty when they agree."""
        rows = self._fetch(f"SELECT problem, id, term, detail FROM {self._schema}.verify()")
        return [Problem(*row) for row in rows]

    def _call(
        self, function: str, query: str | None = None, /, **options: Any
    ) -> tuple[str, list[object]]:
        arguments, values = named_arguments(**options, query=query)
        return f"{self._schema}.{function}({arguments})", values

    def _vector_call(
        self, function: str, embedding: str | Vector, /, **options: Any
    ) -> tuple[str, list[object]]:
        if isinstance(embedding, str):
            from pgir.vectors.queries import embed_queries

            # A blank text is near to nothing, as it matches nothing.
            vectors: Sequence[Vector] = embed_queries(
                self, [embedding] if embedding.strip() else []
            )
        else:
            vectors = [embedding]
        arguments, values = named_arguments(**options)
        values.append(vector_text(vectors[0]) if vectors else None)
        arguments += f"{arguments and ', '}embedding => ${len(values)}::text"
        return f"{self._schema}.{function}({arguments})", values

    def _alter(self, function: str, /, **options: Any) -> Any:
        arguments, values = named_arguments(name=self.name, **options)
        self._rows.table_changed = True
        return self._fetch(f"SELECT pgir.{function}({arguments})", values)[0][0]

    def _fetch(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        return fetch_all(self.connection, query, values)
