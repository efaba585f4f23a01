"""One index: the methods for its SQL functions, and the long jobs that Python drives."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pgir.client.arguments import Vector
from pgir.client.connections import Connectable, Link
from pgir.client.handle import IndexHandle

if TYPE_CHECKING:
    from pgir.encoders import Model
    from pgir.evaluation import Evaluation, Tuning
    from pgir.loading.formats.cells import FilePath, Source
    from pgir.vectors.comparison import Comparison


class Index(IndexHandle):
    """An index, as returned by `Database.index`, `load` and `create_index`."""

    def using(self, connection: Connectable) -> Index:
        """The same index on another connection, such as a request's. It makes no round trip."""
        return self._copy_on(Link(connection))

    def evaluate(
        self,
        queries: Source,
        qrels: Source,
        models: Iterable[Any] | None = None,
        metrics: Sequence[Any] | None = None,
        *,
        runs: Iterable[Any] = (),
        baseline: str | None = None,
        only: Iterable[object] | None = None,
        depth: int | None = None,
        mode: str | None = None,
        query_field: str | Sequence[str] | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        collapse: str | None = None,
        ignore_identical_ids: bool | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Evaluation:
        """Measure models, functions and runs made earlier against relevance judgments."""
        from pgir.evaluation import Experiment, TestSetOptions, read_test_set

        options = TestSetOptions(
            query_field, number_queries, grades, collapse, ignore_identical_ids, encoding
        )
        return Experiment(
            read_test_set(self, queries, qrels, options, only),
            models,
            metrics,
            runs=runs,
            baseline=baseline,
            depth=depth,
            mode=mode,
            encoding=encoding,
            store=store,
        ).run()

    def tune(
        self,
        queries: Source,
        train: Source,
        test: Source | None = None,
        metric: Any = None,
        *,
        model: str | Callable[..., Any] = "bm25",
        grid: Mapping[str, Sequence[Any]] | None = None,
        runs: Iterable[Any] = (),
        folds: int | None = None,
        depth: int | None = None,
        k1: Sequence[float] | None = None,
        b: Sequence[float] | None = None,
        variant: str | None = None,
        mode: str | None = None,
        query_field: str | Sequence[str] | None = None,
        number_queries: bool = False,
        grades: str | None = None,
        collapse: str | None = None,
        ignore_identical_ids: bool | None = None,
        encoding: str | None = None,
        store: bool = True,
    ) -> Tuning:
        """Choose a model's parameters on `train` and measure them on `test`, or cross-validate."""
        from pgir.evaluation import TestSetOptions, read_test_set, tune
        from pgir.evaluation.grids import choose_grid

        options = TestSetOptions(
            query_field, number_queries, grades, collapse, ignore_identical_ids, encoding
        )
        training = read_test_set(self, queries, train, options)
        testing = None if test is None else read_test_set(self, queries, test, options)
        model, grid = choose_grid(model, grid, k1, b, variant)
        return tune(
            training,
            testing,
            model,
            grid,
            metric,
            runs=runs,
            folds=folds,
            depth=depth,
            mode=mode,
            encoding=encoding,
            store=store,
        )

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

        self._is_stale = True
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
