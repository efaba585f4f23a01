"""The result of an evaluation, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.evaluation.metrics import Metric
from pgir.evaluation.significance import holm, paired_t_test
from pgir.evaluation.systems import System
from pgir.evaluation.test_sets import TestSet, some
from pgir.index import Index
from pgir.loading.formats.cells import FilePath
from pgir.loading.formats.runs import Run, write_text

if TYPE_CHECKING:
    import pandas


class Evaluation(Mapping[str, dict[str, float]]):
    """The means, as `evaluation["bm25"]["nDCG@10"]`, and what lies behind them."""

    def __init__(
        self,
        index: Index,
        test_set: TestSet,
        systems: Sequence[System],
        runs: Sequence[Run],
        metrics: Sequence[Metric],
        baseline: str,
        notes: list[str],
    ) -> None:
        self.index = index
        self.queries = test_set.queries
        self.judge = test_set.judge
        self.systems = {system.name: system for system in systems}
        self.runs = {run.name: run for run in runs}
        self.metrics = list(dict.fromkeys(metric.label for metric in metrics))
        self.baseline = baseline
        self.notes = notes
        rankings = {run.name: run.rankings() for run in runs}
        # By model, metric and query.
        self.measurements = {
            name: {metric.label: self.judge.measure(metric, ranked) for metric in metrics}
            for name, ranked in rankings.items()
        }

    def __getitem__(self, model: str) -> dict[str, float]:
        return {name: fmean(by.values()) for name, by in self.measurements[model].items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in (self.means(), self.compare()) if table)

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in (self.means(), self.compare()) if table)

    def means(self) -> Table:
        return Table({"model": model, **means} for model, means in self.items())

    def to_pandas(self) -> pandas.DataFrame:
        """The means, indexed by model."""
        return self.means().to_pandas().set_index("model")

    def per_query(self) -> Table:
        return Table(
            {"model": model, "query_id": query} | {name: by[query] for name, by in values.items()}
            for model, values in self.measurements.items()
            for query in self.queries
        )

    def differences(
        self, model: str, metric: str | None = None, baseline: str | None = None
    ) -> dict[str, float]:
        """Each query's gain over the baseline, greatest first, by default in the first metric."""
        metric = _among(metric or self.metrics[0], self.metrics)
        ours = self.measurements[_among(model, list(self))][metric]
        theirs = self.measurements[_among(baseline or self.baseline, list(self))][metric]
        # Rounding keeps the noise of floating point from counting as a win.
        gains = {query: round(ours[query] - theirs[query], 12) for query in self.queries}
        return dict(sorted(gains.items(), key=lambda item: -item[1]))

    def compare(self, baseline: str | None = None) -> Table:
        """Each model against the baseline: a paired t-test, with Holm's correction per metric."""
        baseline = _among(baseline or self.baseline, list(self))
        rivals = [model for model in self if model != baseline]
        rows = Table()
        for metric in self.metrics:
            gains = [list(self.differences(model, metric, baseline).values()) for model in rivals]
            tests = [paired_t_test(each) for each in gains]
            rows.extend(
                {
                    "metric": metric,
                    "model": model,
                    "baseline": baseline,
                    "difference": fmean(each),
                    "wins": sum(gain > 0 for gain in each),
                    "losses": sum(gain < 0 for gain in each),
                    "ties": each.count(0),
                    "p": p,
                    "p_holm": corrected,
                }
                for model, each, p, corrected in zip(rivals, gains, tests, holm(tests), strict=True)
            )
        return rows

    def no_hit(self, model: str | None = None, k: int = 10) -> list[str]:
        """The queries with no relevant document in the top k, by default of the baseline."""
        run = self.runs[_among(model or self.baseline, list(self))]
        if not 0 < k <= run.settings.get("depth", k):
            raise InputError(f"k must be from 1 to the depth of the run, not {k}")
        hits = self.judge.measure(Metric("", "Success", k), run.rankings())
        return sorted(query for query, hit in hits.items() if not hit)

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page. The database must still be open."""
        from pgir.evaluation.report import render

        write_text(path, render(self))


def _among(name: str, known: list[str]) -> str:
    if name not in known:
        raise InputError(f'"{name}" was not evaluated', f"Choose one of: {some(known)}.")
    return name
