"""An evaluation's means as a LaTeX table."""

from collections.abc import Collection, Mapping

_ESCAPES = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"α": r"$\alpha$"}
)


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def latex_table(
    means: Mapping[str, Mapping[str, float]],
    significant: Collection[tuple[str, str]],
    caption: str,
    digits: int,
) -> str:
    """`significant` holds the model and metric of each mean that gets a dagger."""
    metrics = list(next(iter(means.values())))
    best = {metric: max(round(row[metric], digits) for row in means.values()) for metric in metrics}

    def cell(model: str, metric: str) -> str:
        text = f"{means[model][metric]:.{digits}f}"
        if len(means) > 1 and round(means[model][metric], digits) == best[metric]:
            text = rf"\textbf{{{text}}}"
        return text + (r"$^{\dagger}$" if (model, metric) in significant else "")

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{caption}}}",
        rf"\begin{{tabular}}{{{'l' * (len(metrics) + 1)}}}",
        r"\hline",
        line(["Model", *map(escape, metrics)]),
        r"\hline",
        *(line([escape(model), *(cell(model, metric) for metric in metrics)]) for model in means),
        r"\hline",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
