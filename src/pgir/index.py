"""One index: the methods for its SQL functions, and the long jobs that Python drives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pgir.client.arguments import Vector
from pgir.client.handle import IndexHandle

if TYPE_CHECKING:
    from pgir.encoders import Model
    from pgir.evaluation import Evaluation, Run, Tuning
    from pgir.loading.formats.cells import FilePath, Source
    from pgir.vectors.comparison import Comparison


class Index(IndexHandle):
    """An index, as returned by `Database.index`, `load` and `create_index`."""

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
