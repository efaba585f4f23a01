"""The result of an evaluation, and writing it up."""

from pgir.errors import InputError
from pgir.evaluation.latex import escape, latex_table
from pgir.evaluation.measurements import Measurements
from pgir.evaluation.report import render
from pgir.evaluation.significance import holm
from pgir.loading.formats.cells import FilePath
from pgir.loading.formats.runs import write_text

# Each test of significance, with its column in `compare` and its name in a caption.
_TESTS = {"t": ("p", "paired t-test"), "randomisation": ("p_randomisation", "randomisation test")}


class Evaluation(Measurements):
    """The means, as `evaluation["bm25"]["nDCG@10"]`, and what lies behind them."""

    def to_latex(self, test: str = "t", alpha: float = 0.05, digits: int = 3) -> str:
        """The means, with the best in bold, and a dagger where one differs from the baseline's."""
        column, title = _TESTS.get(test.replace("z", "s"), (None, None))
        if column is None:
            raise InputError(f"unknown test {test!r}", f"Choose one of: {', '.join(_TESTS)}.")
        comparisons, significant = self.compare(), set()
        for metric in self.metrics:
            rows = [row for row in comparisons if row["metric"] == metric]
            for row, p in zip(rows, holm([row[column] for row in rows]), strict=True):
                if p is not None and p < alpha:
                    significant.add((row["model"], metric))
        caption = f"Means over {len(self.queries):,} queries on {escape(self.index.name)}."
        if comparisons:
            caption += (
                f" A dagger marks a difference from {escape(self.baseline)}"
                f" ({title} with Holm's correction, $p < {alpha:g}$)."
            )
        caption = " ".join([caption, *map(escape, self._notes_on_depth())])
        return latex_table(self, significant, caption, digits)

    def write_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page. The database must still be open."""
        write_text(path, render(self))
