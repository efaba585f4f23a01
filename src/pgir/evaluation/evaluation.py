"""The result of evaluating on one collection, and on several."""

from collections.abc import Iterator, Mapping
from statistics import fmean

from pgir.evaluation.comparisons import Comparisons
from pgir.evaluation.measurements import Measurements
from pgir.evaluation.report import render
from pgir.loading.formats.cells import FilePath
from pgir.loading.formats.runs import write_text

MEAN = "mean"


class Evaluation(Measurements):
    """The means, as `evaluation["bm25"]["nDCG@10"]`, and what lies behind them."""

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page. The database must still be open."""
        write_text(path, render(self, {self.index.name: self}))


class Study(Comparisons):
    """The means over several collections, each of which counts the same, however many its queries.

    `collections` has each one's own evaluation.
    """

    def __init__(self, collections: Mapping[str, Evaluation]) -> None:
        self.collections = dict(collections)
        self._first = next(iter(collections.values()))
        self.metrics = self._first.metrics
        self.baseline = self._first.baseline

    def __getitem__(self, model: str) -> dict[str, float]:
        means = [evaluation[model] for evaluation in self.collections.values()]
        return {metric: fmean(each[metric] for each in means) for metric in self.metrics}

    def __iter__(self) -> Iterator[str]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def gains(self, model: str, metric: str, baseline: str) -> list[list[float]]:
        return [
            group
            for evaluation in self.collections.values()
            for group in evaluation.gains(model, metric, baseline)
        ]

    def scope(self) -> str:
        sizes = [f"{len(each.queries):,} on {name}" for name, each in self.collections.items()]
        return f"collections of equal weight (queries: {', '.join(sizes)})"

    def notes_on_depth(self) -> list[str]:
        return [
            f"On {name}, {note}"
            for name, evaluation in self.collections.items()
            for note in evaluation.notes_on_depth()
        ]

    def parts(self) -> Mapping[str, Comparisons]:
        return {**self.collections, MEAN: self}

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page. The database must still be open."""
        write_text(path, render(self, self.collections))
