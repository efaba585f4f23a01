"""A table of means as a paper prints it, in Markdown or LaTeX."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

_LATEX_ESCAPES = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"α": r"$\alpha$"}
)


@dataclass(frozen=True)
class Column:
    """Each model's mean. `marked` has the models that differ significantly from the baseline.

    `group` names the collection, where the table has several.
    """

    group: str
    metric: str
    means: Mapping[str, float]
    marked: Collection[str]


@dataclass(frozen=True)
class PaperTable:
    """The best of each column is in bold. `test` names the test behind the marks, if any."""

    columns: Sequence[Column]
    summary: str
    baseline: str
    test: str | None
    alpha: float
    notes: Sequence[str]

    def to_markdown(self, digits: int) -> str:
        headings = [_markdown(f"{column.group} {column.metric}") for column in self.columns]
        rows = [["Model", *headings], *self._rows(digits, _markdown, "**{}**", "†")]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        rows.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
        return "\n".join([*lines, "", self._caption(_markdown, f"p < {self.alpha:g}")]) + "\n"

    def to_latex(self, digits: int) -> str:
        def line(cells: list[str]) -> str:
            return " & ".join(cells) + r" \\"

        groups = [
            rf"\multicolumn{{{len(list(columns))}}}{{c}}{{{_latex(group)}}}"
            for group, columns in groupby(self.columns, lambda column: column.group)
            if group
        ]
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{self._caption(_latex, f'$p < {self.alpha:g}$')}}}",
            rf"\begin{{tabular}}{{{'l' * (len(self.columns) + 1)}}}",
            r"\hline",
            *([line(["", *groups])] if groups else []),
            line(["Model", *(_latex(column.metric) for column in self.columns)]),
            r"\hline",
            *map(line, self._rows(digits, _latex, r"\textbf{{{}}}", r"$^{\dagger}$")),
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _rows(
        self, digits: int, escape: Callable[[str], str], bold: str, dagger: str
    ) -> list[list[str]]:
        def cell(model: str, column: Column) -> str:
            text, best = f"{column.means[model]:.{digits}f}", max(column.means.values())
            if len(column.means) > 1 and text == f"{best:.{digits}f}":
                text = bold.format(text)
            return text + (dagger if model in column.marked else "")

        return [
            [escape(model), *(cell(model, column) for column in self.columns)]
            for model in self.columns[0].means
        ]

    def _caption(self, escape: Callable[[str], str], level: str) -> str:
        sentences = [escape(self.summary)]
        if self.test:
            sentences.append(
                f"A dagger marks a difference from {escape(self.baseline)}"
                f" ({self.test} with Holm's correction, {level})."
            )
        return " ".join([*sentences, *map(escape, self.notes)])


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def _markdown(text: str) -> str:
    """An underscore within a word, as in in_expb2, means nothing there."""
    return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
