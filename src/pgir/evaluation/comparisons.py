"""Comparing models, on one collection or on several."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from pgir.client.tables import Table
from pgir.errors import InputError
from pgir.evaluation.paper import Column, PaperTable
from pgir.evaluation.significance import holm, paired_t_test, randomisation_test
from pgir.evaluation.test_sets import some

if TYPE_CHECKING:
    import pandas

# Each test of significance, with its column in `compare` and its name in a caption.
_TESTS = {"t": ("p", "paired t-test"), "randomisation": ("p_randomisation", "randomisation test")}


class Comparisons(Mapping[str, dict[str, float]]):
    """A mapping of means, by model and then by metric, with the tests of their differences."""

    metrics: list[str]
    baseline: str

    @abstractmethod
    def gains(self, model: str, metric: str, baseline: str) -> list[list[float]]:
        """Each query's gain over the baseline, in a list for each collection."""

    @abstractmethod
    def scope(self) -> str:
        """What the means are over, such as "300 queries on scifact"."""

    @abstractmethod
    def notes_on_depth(self) -> list[str]:
        """Where a run is too shallow to be compared in full."""

    def parts(self) -> Mapping[str, Comparisons]:
        """What a table has a group of columns for, by its heading."""
        return {"": self}

    def __repr__(self) -> str:
        return "\n\n".join(repr(table) for table in (self.means(), self.compare()) if table)

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in (self.means(), self.compare()) if table)

    def means(self) -> Table:
        columns = {
            f"{heading} {metric}".strip(): {model: part[model][metric] for model in self}
            for heading, part in self.parts().items()
            for metric in self.metrics
        }
        return Table(
            {"model": model} | {name: means[model] for name, means in columns.items()}
            for model in self
        )

    def to_pandas(self) -> pandas.DataFrame:
        """The means, indexed by model."""
        return self.means().to_pandas().set_index("model")

    def compare(self, baseline: str | None = None) -> Table:
        """Each model against the baseline: a t-test, Holm's correction, a randomisation test."""
        baseline = among(baseline or self.baseline, list(self))
        rivals = [model for model in self if model != baseline]
        rows = Table()
        for metric in self.metrics:
            gains = [self.gains(model, metric, baseline) for model in rivals]
            tests = [paired_t_test(*each) for each in gains]
            for model, each, p, corrected in zip(rivals, gains, tests, holm(tests), strict=True):
                pooled = [gain for group in each for gain in group]
                rows.append(
                    {
                        "metric": metric,
                        "model": model,
                        "baseline": baseline,
                        "difference": fmean(fmean(group or [0]) for group in each),
                        "wins": sum(gain > 0 for gain in pooled),
                        "losses": sum(gain < 0 for gain in pooled),
                        "ties": pooled.count(0),
                        "p": p,
                        "p_holm": corrected,
                        "p_randomisation": randomisation_test(*each),
                    }
                )
        return rows

    def verdict(self, alpha: float = 0.05) -> str:
        """Which model is best by the first metric, and whether that is significant, in words."""
        metric = self.metrics[0]
        means = {model: self[model][metric] for model in self}
        best = max(means, key=means.__getitem__)
        figure = f"by {metric}, with {means[best]:.4f} over {self.scope()}"
        if len(means) == 1:
            return f"{best} is the only model, so there is no difference to test; {figure}."
        tied = [model for model in means if math.isclose(means[model], means[best], abs_tol=1e-12)]
        if len(tied) > 1:
            return f"{_listed(tied)} tie for best {figure}, with no significant difference."
        gains = {model: self.gains(best, metric, model) for model in means if model != best}
        tests = holm([paired_t_test(*each) for each in gains.values()])
        beaten: list[str] = []
        unbeaten: list[str] = []
        for (model, each), p in zip(gains.items(), tests, strict=True):
            # On the top that two runs share, the one with the lower mean can be ahead.
            is_ahead = sum(fmean(group or [0]) for group in each) > 0
            chosen = beaten if is_ahead and p is not None and p < alpha else unbeaten
            chosen.append(f"{model} ({_p_value(p)})")
        leads = [f"is significant over {_listed(beaten)}"] if beaten else []
        leads += [f"is not significant over {_listed(unbeaten)}"] if unbeaten else []
        return f"{best} is best {figure}; its lead {', but '.join(leads)}."

    def to_markdown(self, test: str = "t", alpha: float = 0.05, digits: int = 3) -> str:
        """The means, with the best in bold, and a dagger where one differs from the baseline's."""
        return self._paper_table(test, alpha).to_markdown(digits)

    def to_latex(self, test: str = "t", alpha: float = 0.05, digits: int = 3) -> str:
        """The same table as `to_markdown`."""
        return self._paper_table(test, alpha).to_latex(digits)

    def _paper_table(self, test: str, alpha: float) -> PaperTable:
        p_column, title = _TESTS.get(test.replace("z", "s"), (None, None))
        if p_column is None:
            raise InputError(f"unknown test {test!r}", f"Choose one of: {', '.join(_TESTS)}.")
        columns = []
        for heading, part in self.parts().items():
            comparisons = part.compare()
            for metric in self.metrics:
                rows = [row for row in comparisons if row["metric"] == metric]
                corrected = zip(rows, holm([row[p_column] for row in rows]), strict=True)
                marked = {row["model"] for row, p in corrected if p is not None and p < alpha}
                means = {model: part[model][metric] for model in self}
                columns.append(Column(heading, metric, means, marked))
        summary, title = f"Means over {self.scope()}.", title if len(self) > 1 else None
        return PaperTable(columns, summary, self.baseline, title, alpha, self.notes_on_depth())


def among(name: str, known: list[str]) -> str:
    if name not in known:
        raise InputError(f'"{name}" was not evaluated', f"Choose one of: {some(known)}.")
    return name


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def _p_value(p: float | None) -> str:
    if p is None:
        return "too few queries to test"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
