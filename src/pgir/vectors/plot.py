"""A comparison of vector indexes as a picture: recall against latency, build time and size."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pgir.errors import InputError
from pgir.extras import require

_COLOURS = {"exact": "#000000", "ivfflat": "#d55e00", "hnsw": "#0072b2"}


def check_plot(path: str | os.PathLike[str]) -> None:
    """Raise now what `write_plot` would raise after a long comparison."""
    file = Path(path)
    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"the name of the plot must end in .png, .svg or .pdf, unlike {file}")
    if not file.parent.is_dir():
        raise InputError(f"there is no folder {file.parent}")
    require("plot")


def write_plot(rows: Sequence[Mapping[str, Any]], title: str, path: str | os.PathLike[str]) -> None:
    check_plot(path)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.5), layout="constrained")
    curves, build, size = figure.subplots(1, 3, width_ratios=[4, 1, 1])
    for method in dict.fromkeys(row["method"] for row in rows):
        own, colour = [row for row in rows if row["method"] == method], _COLOURS[method]
        _draw_curve(curves, method, own)
        if method != "exact":
            build.bar(method, own[0]["build_s"], color=colour)
            size.bar(method, own[0]["MB"], color=colour)
    curves.set(title=title, xlabel="Median latency, ms", ylabel="Recall", xscale="log")
    curves.xaxis.set_major_formatter("{x:g}")
    curves.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    curves.grid(alpha=0.3)
    curves.legend(loc="lower right")
    build.set_title("Build, s")
    size.set_title("Size, MB")
    try:
        figure.savefig(path, dpi=150)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _draw_curve(axes: Any, method: str, rows: list[Mapping[str, Any]]) -> None:
    colour = _COLOURS[method]
    points = {row["setting"]: (row["median_ms"], row["recall"]) for row in rows}
    default = points.pop("default", None)
    if points:
        name = next(iter(points)).partition("=")[0]
        label = f"{method}, by {name}" if name else method
        axes.plot(*zip(*points.values(), strict=True), "o-", color=colour, label=label)
    for setting, point in points.items():
        value = setting.partition("=")[2]
        axes.annotate(value, point, (4, -11), textcoords="offset points", color=colour, size=8)
    if default:
        axes.plot(*default, "*", color=colour, markersize=13, label=f"{method}, default")
