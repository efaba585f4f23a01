"""Draw the kinds of query from the file that `workload.py --json` wrote."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

STYLES = {
    "pgir": {"color": "#0072b2", "marker": "o", "s": 64, "zorder": 4},
    "pg_textsearch": {"color": "#e69f00", "marker": "s", "s": 36, "zorder": 3},
    "pg_search": {"color": "#cc79a7", "marker": "D", "s": 32, "zorder": 3},
    "GIN": {"color": "#555555", "marker": "^", "s": 40, "zorder": 3},
}


def draw(report, path):
    kinds = [kind for kind in report["kinds"] if not kind["extra"]] or report["kinds"]
    figure = Figure(figsize=(8, 1.4 + 0.3 * len(kinds)), layout="constrained")
    axes = figure.subplots()
    for system, style in STYLES.items():
        points = [
            (kind["systems"][system]["mean"], row)
            for row, kind in enumerate(kinds)
            if system in kind["systems"]
        ]
        if points:
            axes.scatter(*zip(*points, strict=True), label=system, **style)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.set_xlabel(f"Mean ms on {report['server']['documents']:,} passages (left is faster)")
    axes.set_yticks(range(len(kinds)), [kind["title"] for kind in kinds])
    axes.set_ylim(len(kinds) - 0.5, -0.5)
    axes.grid(color="#e5e5e5")
    axes.tick_params(which="both", length=0)
    axes.spines[:].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(STYLES), frameon=False)
    figure.savefig(path, dpi=150)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("chart", type=Path, help="a .png or .svg file")
    options = parser.parse_args()
    draw(json.loads(options.figures.read_text()), options.chart)


if __name__ == "__main__":
    main()
