"""Runs measured against a test set, and the questions that they answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.evaluation.comparisons import Comparisons, among
from pgir.evaluation.metric_names import Metric
from pgir.evaluation.metrics import summarise
from pgir.evaluation.systems import Ranker
from pgir.evaluation.test_sets import TestSet, note
from pgir.loading.formats.runs import Run


class Measurements(Comparisons):
    """Every run's value of every metric, for each query."""

    def __init__(
        self,
        test_set: TestSet,
        rankers: Mapping[str, Ranker],
        runs: Sequence[Run],
        metrics: Sequence[Metric],
        baseline: str,
        notes: list[str],
    ) -> None:
        self.collection = test_set.collection
        self.index = test_set.collection.index
        self.queries = test_set.queries
        self.judge = test_set.judge
        self.rankers = rankers
        self.runs = {run.name: run for run in runs}
        self._metrics = {metric.label: metric for metric in metrics}
        self.metrics = list(self._metrics)
        self.baseline = baseline
        self.notes = notes
        rankings = {run.name: run.rankings() for run in runs}
        # By model, metric and query.
        self.measurements = {
            name: {metric.label: self.judge.measure(metric, ranked) for metric in metrics}
            for name, ranked in rankings.items()
        }
        notes += self.notes_on_depth()
        for name, by_metric in self.measurements.items():
            for label, values in by_metric.items():
                what = f"Queries where {label} of {name} is not defined are left out of its mean"
                note(notes, what, self.queries, values)

    def __getitem__(self, model: str) -> dict[str, float]:
        measured = self.measurements[model].items()
        return {name: summarise(self._metrics[name], by.values()) for name, by in measured}

    def __iter__(self) -> Iterator[str]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def per_query(self) -> Table:
        return Table(
            {"model": model, "query_id": query}
            | {name: by.get(query) for name, by in values.items()}
            for model, values in self.measurements.items()
            for query in self.queries
        )

    def differences(
        self, model: str, metric: str | None = None, baseline: str | None = None
    ) -> dict[str, float]:
        """Each query's gain over the baseline, greatest first, by default in the first metric."""
        label = among(metric or self.metrics[0], self.metrics)
        pair = [among(name, list(self)) for name in (model, baseline or self.baseline)]
        ours, theirs = (self.measurements[name][label] for name in pair)
        if depth := self._shared_depth(pair, self._metrics[label]):
            cut = replace(self._metrics[label], depth=depth)
            ours, theirs = (self.judge.measure(cut, self.runs[name].rankings()) for name in pair)
        # Rounding keeps the noise of floating point from counting as a win.
        gains = {query: round(ours[query] - theirs[query], 12) for query in ours if query in theirs}
        return dict(sorted(gains.items(), key=lambda item: -item[1]))

    def gains(self, model: str, metric: str, baseline: str) -> list[list[float]]:
        return [list(self.differences(model, metric, baseline).values())]

    def scope(self) -> str:
        count = len(self.queries)
        return f"{count:,} {'query' if count == 1 else 'queries'} on {self.index.name}"

    def shortfalls(self, model: str) -> dict[str, float]:
        """The first metric, worst first, of the queries where a better ranking would raise it."""
        values = self.measurements[model][self.metrics[0]]
        best = self.judge.best_possible(self._metrics[self.metrics[0]])
        short = [query for query in values if values[query] < best.get(query, 0) - 1e-9]
        return {query: values[query] for query in sorted(short, key=values.__getitem__)}

    def no_hit(self, model: str | None = None, k: int = 10) -> list[str]:
        """The queries with no relevant document in the top k, by default of the baseline."""
        run = self.runs[among(model or self.baseline, list(self))]
        if not 0 < k <= run.settings.get("depth", k):
            raise InputError(f"k must be from 1 to the depth of the run, not {k}")
        hits = self.judge.measure(Metric("", "Success", k), run.rankings())
        return sorted(query for query, hit in hits.items() if not hit)

    def _shared_depth(self, models: Sequence[str], metric: Metric) -> int | None:
        """That of the shallowest run, if the metric would read further in another."""
        runs = [self.runs[name] for name in models]
        longest = min(max(run.longest for run in runs), metric.depth or 0)
        depth: int = min(run.settings.get("depth", longest) for run in runs)
        return depth if depth < longest else None

    def notes_on_depth(self) -> list[str]:
        notes = []
        for name, run in self.runs.items():
            depth = run.settings.get("depth")
            if depth and (
                labels := [
                    label
                    for label, metric in self._metrics.items()
                    if any(self._shared_depth([name, other], metric) == depth for other in self)
                ]
            ):
                notes.append(
                    f"{name} is only {depth:,} deep, which limits its {', '.join(labels)}."
                    f" Comparisons with it read the top {depth:,} of both runs."
                )
        return notes
