"""The commands that measure rankings and look after stored runs."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pgir.cli import options
from pgir.cli.options import chosen_dsn, database_options, dsn_option, wants_json
from pgir.cli.output import show
from pgir.client.tables import printable
from pgir.database import connect

if TYPE_CHECKING:
    from pgir.evaluation import Evaluation

_queries_option = click.option(
    "--queries", metavar="FILE", required=True, help="BEIR, TREC, SMART or TSV queries."
)
_shared_options = options.together(
    click.option("--number-queries", is_flag=True, help="Number the queries 1, 2, ... in order."),
    click.option("--grades", help="as-is (the default), binary, or reversed if 1 is the best."),
    click.option("--encoding", help="Of the files, such as utf-16 or cp1252. Default: UTF-8."),
    click.option("--no-store", "store", flag_value=False, default=True, help="Write no tables."),
    database_options,
)


def _in_a_folder(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {path.parent}")
    return path


@click.command("eval")
@click.argument("name")
@_queries_option
@click.option("--qrels", metavar="FILE", required=True, help="The relevance judgments.")
@click.option(
    "--model", "models", multiple=True, help="'bm25(b=0)', bm25+rm3, hybrid... Repeatable."
)
@click.option("-m", "--metric", "metrics", multiple=True, help="Such as nDCG@10. Repeatable.")
@click.option("--run", "files", metavar="FILE", multiple=True, help="A TREC run to measure too.")
@click.option("--stored-run", "stored", type=int, multiple=True, help="A stored run, by number.")
@click.option("--baseline", help="What the others are compared with. Default: the first.")
@click.option("--only", metavar="ID,ID", type=options.comma_separated, help="A subset of queries.")
@click.option("--depth", type=int, help="Results per query. Default: what the metrics need.")
@options.mode_option
@click.option("--details", is_flag=True, help="Add per-query values and the queries with no hit.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_in_a_folder,
    help="Write an HTML page.",
)
@click.option(
    "--export",
    type=click.Path(file_okay=False, exists=True, writable=True, path_type=Path),
    help="Write each run into this folder as a TREC file.",
)
@_shared_options
def evaluate(
    name: str,
    files: tuple[str, ...],
    stored: tuple[int, ...],
    details: bool,
    report: Path | None,
    export: Path | None,
    **settings: Any,
) -> None:
    """Measure and compare models against relevance judgments."""
    with connect(chosen_dsn()) as db:
        evaluation = db.index(name).evaluate(runs=[*files, *map(db.runs.get, stored)], **settings)
        if export:
            _export(evaluation, export)
        if report:
            evaluation.write_report(report)
        if wants_json():
            show(_details(evaluation) if details else dict(evaluation), "")
            return
        paragraphs = [f"Queries: {len(evaluation.queries):,}\n\n{evaluation}"]
        if details:
            paragraphs.append(str(evaluation.per_query()))
            paragraphs += [
                printable(f"No hit for {model}: {', '.join(ids) or 'none'}")
                for model, ids in _no_hit(evaluation).items()
            ]
        if numbers := [str(run.id) for run in evaluation.runs.values() if run.id]:
            stored_as = f"run{'s' if len(numbers) > 1 else ''} {', '.join(numbers)}"
            paragraphs.append(printable(f"Stored in schema {db.runs.schema} as {stored_as}."))
    click.echo("\n\n".join(paragraphs))


@click.command()
@click.argument("name")
@_queries_option
@click.option("--train", metavar="FILE", required=True, help="The judgments to choose on.")
@click.option("--test", metavar="FILE", required=True, help="The judgments to report on.")
@click.option("-m", "--metric", help="What to maximise. Default: nDCG@10.")
@click.option("--k1", metavar="X,X", type=options.numbers, help="Default: 0.6,0.9,1.2,1.5,2.")
@click.option("--b", metavar="X,X", type=options.numbers, help="Default: 0.3,0.5,0.75,0.9.")
@click.option("--variant", help="The BM25 variant. Default: okapi.")
@_shared_options
def tune(name: str, **settings: Any) -> None:
    """Choose k1 and b on training queries, and report on test queries."""
    with connect(chosen_dsn()) as db:
        tuning = db.index(name).tune(**settings)
    result = {"best": tuning.best, "train": tuning.train, "test": dict(tuning.test)}
    show(result | {"comparisons": tuning.test.compare()}, str(tuning))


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


def _export(evaluation: Evaluation, folder: Path) -> None:
    # Numbered, since names that differ only in punctuation would share a file.
    for number, (name, run) in enumerate(evaluation.runs.items(), 1):
        stem = re.sub(r"[^\w.+=]+", "_", name).strip("_")[-100:]
        run.write_trec(folder / f"{number}-{stem}.run")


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
