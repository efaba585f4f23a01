"""Pictures of a lab's measures."""

from pathlib import Path

from pgir.errors import InputError
from pgir.labs.workspace import Result


def draw(result: Result, path: Path) -> None:
    """The first column runs along the x axis, and each other column is a series."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    xs, names = [row[0] for row in result.rows], result.columns[1:]
    for n, name in enumerate(names):
        try:
            ys = [float("nan" if row[n + 1] is None else row[n + 1]) for row in result.rows]
        except (TypeError, ValueError):
            raise InputError(f"cannot plot {result.title!r}: {name} is not a number") from None
        if result.plot == "bar":
            width = 0.8 / len(names)
            axes.bar([x - 0.4 + (n + 0.5) * width for x in range(len(xs))], ys, width, label=name)
            axes.set_xticks(range(len(xs)), map(str, xs), rotation=20, parse_math=False)
        else:
            axes.plot(xs, ys, marker=".", label=name)
    if result.plot == "loglog":
        axes.set(xscale="log", yscale="log")
    axes.set(title=result.title, xlabel=result.columns[0])
    figure.legend(loc="outside lower center", ncols=4)
    try:
        figure.savefig(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
