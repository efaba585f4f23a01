"""The commands that measure rankings and look after stored runs."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options, dsn_option, wants_json
from pgir.cli.output import show
from pgir.client.tables import printable
from pgir.database import connect
from pgir.errors import InputError
from pgir.loading.formats.runs import write_text

if TYPE_CHECKING:
    from pgir.evaluation import Evaluation, Study

_file = click.Path(dir_okay=False, path_type=Path)
_QUERIES = "BEIR, TREC, SMART or TSV queries."
_shared_options = options.together(
    click.option(
        "--run", "files", metavar="FILE", multiple=True, help="A TREC run to measure too."
    ),
    click.option(
        "--stored-run", "stored", type=int, multiple=True, help="A stored run, by number."
    ),
    click.option("--depth", type=int, help="Results per query."),
    click.option("--query-field", metavar="F,F", help="A topic's title, description or narrative."),
    click.option("--collapse", metavar="COLUMN", help="The document that a row is a passage of."),
    click.option(
        "--ignore-identical-ids/--keep-identical-ids",
        default=None,
        help="Whether to drop a hit with its query's id. Default: if it has its text too.",
    ),
    options.mode_option,
    click.option("--number-queries", is_flag=True, help="Number the queries 1, 2, ... in order."),
    click.option("--grades", help="as-is (the default), binary, or reversed if 1 is the best."),
    click.option("--encoding", help="Of the files, such as utf-16 or cp1252. Default: UTF-8."),
    click.option("--no-store", "store", flag_value=False, default=True, help="Write no tables."),
    database_options,
)


def _grid(context: click.Context, option: click.Parameter, given: list[str]) -> dict[str, Any]:
    grid = {}
    for written in given:
        name, _, values = written.partition("=")
        if not name or not values:
            raise click.BadParameter(f"{written!r} is not a name and its values, as in mu=500,1000")
        grid[name.strip()] = list(map(_number_or_text, options.comma_separated(values)))
    return grid


def _number_or_text(text: str) -> object:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return text


@click.command("eval")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--queries",
    metavar="FILE",
    required=True,
    multiple=True,
    help=f"{_QUERIES} Once for each NAME.",
)
@click.option(
    "--qrels",
    metavar="FILE",
    required=True,
    multiple=True,
    help="The relevance judgments. Once for each NAME.",
)
@click.option(
    "--model", "models", multiple=True, help="'bm25(b=0)', bm25+rm3, sql:schema.fn... Repeatable."
)
@click.option("-m", "--metric", "metrics", multiple=True, help="Such as nDCG@10. Repeatable.")
@click.option("--baseline", help="What the others are compared with. Default: the first.")
@click.option("--only", metavar="ID,ID", type=options.comma_separated, help="A subset of queries.")
@click.option("--details", is_flag=True, help="Add per-query values and the queries with no hit.")
@click.option("--report", type=_file, help="Write an HTML page.")
@click.option("--markdown", type=_file, help="Write a table, with marks of significance.")
@click.option("--latex", type=_file, help="Write that table in LaTeX.")
@click.option(
    "--test",
    type=click.Choice(["t", "randomisation"]),
    default="t",
    help="The test behind those marks. Default: t.",
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    help="Write each run into this folder as a TREC file.",
)
@_shared_options
def evaluate(
    names: tuple[str, ...],
    queries: tuple[str, ...],
    qrels: tuple[str, ...],
    files: tuple[str, ...],
    stored: tuple[int, ...],
    details: bool,
    report: Path | None,
    markdown: Path | None,
    latex: Path | None,
    test: str,
    export: Path | None,
    **settings: Any,
) -> None:
    """Measure and compare models against relevance judgments, on one index or several."""
    collections = _collections(names, queries, qrels)
    if len(names) > 1 and (files or stored):
        raise InputError("a run belongs to one collection", "In Python, give each its own runs.")
    result: Evaluation | Study
    with connect(chosen_dsn()) as db:
        if len(names) > 1:
            result = db.evaluate(collections, **settings)
            evaluations = result.collections
        else:
            given = [*files, *map(db.runs.get, stored)]
            result = db.index(names[0]).evaluate(queries[0], qrels[0], runs=given, **settings)
            evaluations = {names[0]: result}
        exported = [p for each in evaluations.values() if export for p in _export(each, export)]
        if markdown:
            write_text(markdown, result.to_markdown(test))
        if latex:
            write_text(latex, result.to_latex(test))
        if report:
            result.write_report(report)
        if wants_json():
            each = {name: _details(e) if details else dict(e) for name, e in evaluations.items()}
            overall = {"means": dict(result), "comparisons": result.compare()} if names[1:] else {}
            show(overall | {"collections": each} if overall else each[names[0]], "")
            return
        sizes = ", ".join(f"{len(each.queries):,}" for each in evaluations.values())
        paragraphs = [f"Queries: {sizes}\n\n{result}"]
        for evaluation in evaluations.values() if details else ():
            paragraphs.append(str(evaluation.per_query()))
            paragraphs += [
                printable(f"No hit for {model}: {', '.join(ids) or 'none'}")
                for model, ids in _no_hit(evaluation).items()
            ]
        made = [run for each in evaluations.values() for run in each.runs.values()]
        if numbers := [str(run.id) for run in made if run.id]:
            stored_as = f"run{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}"
            paragraphs.append(printable(f"Stored in schema {db.runs.schema} as {stored_as}."))
    if exported:
        paragraphs.append("\n".join(printable(f"Wrote {path}.") for path in exported))
    click.echo("\n\n".join(paragraphs))


def _collections(
    names: Sequence[str], queries: Sequence[str], qrels: Sequence[str]
) -> dict[str, dict[str, str]]:
    """An index that is named twice, as for two sets of judgments, is told apart by its place."""
    if not len(names) == len(queries) == len(qrels):
        raise InputError(
            f"each index needs one --queries and one --qrels, but there are {len(queries)} and"
            f" {len(qrels)} for {len(names)}",
            "Give them in the order of the indexes.",
        )
    collections = {}
    for place, (name, asked, judged) in enumerate(zip(names, queries, qrels, strict=True), 1):
        heading = name if names.count(name) == 1 else f"{name} ({place})"
        collections[heading] = {"index": name, "queries": asked, "qrels": judged}
    return collections


@click.command()
@click.argument("name")
@click.option("--queries", metavar="FILE", required=True, help=_QUERIES)
@click.option(
    "--train", "--qrels", metavar="FILE", required=True, help="The judgments to choose on."
)
@click.option("--test", metavar="FILE", help="The judgments to report on. Default: cross-validate.")
@click.option("--folds", type=int, help="Of the cross-validation. Default: 5.")
@click.option("--model", default="bm25", help="What to tune. Default: bm25.")
@click.option(
    "--grid", metavar="NAME=X,X", multiple=True, callback=_grid, help="Values to try. Repeatable."
)
@click.option("-m", "--metric", help="What to maximise. Default: nDCG@10.")
@click.option("--k1", metavar="X,X", type=options.numbers, help="Default: 0.6,0.9,1.2,1.5,2.")
@click.option("--b", metavar="X,X", type=options.numbers, help="Default: 0.3,0.5,0.75,0.9.")
@click.option("--variant", help="The BM25 variant. Default: okapi.")
@_shared_options
def tune(name: str, files: tuple[str, ...], stored: tuple[int, ...], **settings: Any) -> None:
    """Choose a model's parameters on some queries, and report on others."""
    with connect(chosen_dsn()) as db:
        tuning = db.index(name).tune(runs=[*files, *map(db.runs.get, stored)], **settings)
    result = {
        "best": tuning.best,
        "parameters": tuning.parameters,
        "train": tuning.train,
        "test": dict(tuning.test),
    }
    show(result | {"comparisons": tuning.test.compare(), "folds": tuning.folds}, str(tuning))


@click.group()
def runs() -> None:
    """List, export and delete the runs that evaluations have stored."""


@runs.command("list")
@database_options
def list_runs() -> None:
    """List this role's stored runs."""
    with connect(chosen_dsn()) as db:
        stored = db.runs.list()
    show(stored, str(stored) if stored else "There are no stored runs.")


@runs.command("export")
@click.argument("run", type=int)
@dsn_option
def export_run(run: int) -> None:
    """Print stored run number RUN as a TREC file."""
    with connect(chosen_dsn()) as db:
        text = db.runs.get(run).to_trec()
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    click.echo(text.encode(), nl=False)


@runs.command("delete")
@click.argument("numbers", metavar="RUN...", type=int, nargs=-1, required=True)
@database_options
def delete_runs(numbers: tuple[int, ...]) -> None:
    """Delete stored runs, by number."""
    with connect(chosen_dsn()) as db:
        db.runs.delete(*numbers)
    show({"deleted": numbers}, f"Deleted: {', '.join(map(str, numbers))}.")


def _export(evaluation: Evaluation, folder: Path) -> list[Path]:
    """Files are named after the index and the model, and numbered if another run has the name."""
    paths = []
    for name, run in evaluation.runs.items():
        stem = re.sub(r"[^\w.+=-]+", "_", f"{evaluation.index.name}-{name}")[:60].strip("_.")
        text = run.to_trec()
        choices = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.run" for n in count(1))
        path = next(p for p in choices if not p.exists() or p.read_bytes() == text.encode())
        write_text(path, text)
        paths.append(path)
    return paths


def _no_hit(evaluation: Evaluation) -> dict[str, list[str]]:
    return {
        model: evaluation.no_hit(model, min(10, run.settings.get("depth", 10)))
        for model, run in evaluation.runs.items()
    }


def _details(evaluation: Evaluation) -> dict[str, object]:
    return {
        "means": dict(evaluation),
        "comparisons": evaluation.compare(),
        "per_query": evaluation.per_query(),
        "no_hit": _no_hit(evaluation),
        "runs": {name: run.id for name, run in evaluation.runs.items()},
        "notes": evaluation.notes,
    }
