"""`pgir lab`: the course, for students and teachers."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pgir.cli.options import Command, chosen_dsn, database_options, format_option, together
from pgir.cli.output import show
from pgir.client.tables import printable, table
from pgir.errors import InputError
from pgir.server import Server

if TYPE_CHECKING:
    from pgir.labs import Collection, Lab, TaskResult

_PATH = click.Path(path_type=Path)
_SHOWN_ROWS = 40

lab_argument = click.argument("name", metavar="LAB")
folder_option = click.option("--folder", type=_PATH, help="Your files. Default: ./labNN.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), help="Use the generated data of this seed."
)
corpus_options = together(
    click.option("--corpus", metavar="NAME", help='Use a collection from "pgir load".'),
    click.option("--queries", type=_PATH, help="The corpus's queries."),
    click.option("--qrels", type=_PATH, help="Their judgments."),
    click.option("--limit", type=click.IntRange(1), help="Take only this many documents."),
)


def time_limit_option(default: int) -> Callable[[Command], Command]:
    seconds = click.FloatRange(1, 86_400)
    return click.option("--time-limit", type=seconds, default=default, help="In seconds.")


@click.group()
@database_options
def lab() -> None:
    """A course in information retrieval, in SQL. Start with "pgir lab list"."""


@lab.command("list")
@database_options
def list_labs() -> None:
    """List the built-in labs."""
    from pgir import labs

    found = [
        {"lab": n, "name": each.name, "title": each.title, "tasks": each.tasks}
        for n, each in enumerate(labs.catalog(), 1)
    ]
    show(found, "\n".join(each.title for each in labs.catalog()))


@lab.command()
@lab_argument
@folder_option
@corpus_options
@database_options
def start(name: str, folder: Path | None, **corpus: Any) -> None:
    """Make the lab's tables, handout and answer file. Nothing is overwritten."""
    from pgir import labs

    chosen, dsn = labs.find(name), _dsn()
    folder = folder or Path(chosen.schema)
    written = labs.start(dsn, chosen, folder, _collection(dsn, **corpus))
    show(
        {"schema": chosen.schema, "folder": folder, "written": written},
        f"{chosen.title}\nThe tables are in the schema {chosen.schema}."
        f" Read {folder / 'handout.md'}, and write in {folder / 'answer.sql'}.",
    )


@lab.command()
@lab_argument
@folder_option
@seed_option
@time_limit_option(30)
@database_options
def check(name: str, folder: Path | None, seed: int | None, time_limit: float) -> None:
    """Check your answer on the edge cases and on freshly generated data."""
    from pgir import labs

    chosen = labs.find(name)
    report = labs.check(_dsn(), chosen, _answer(chosen, folder), seed=seed, seconds=time_limit)
    checked = {task.task: task.passed for task in report.tasks}
    lines = [f"{'pass' if passed else 'FAIL'}  {task}" for task, passed in checked.items()]
    if first := next((task for task in report.tasks if task.query), None):
        lines += ["", *_explanation(first, report.seed)]
    if report.error:
        lines += ["", *report.error.split("\n")]
    data = "the edge cases"
    if chosen.has("solution.sql"):
        data += f" and the data of --seed {report.seed}"
    else:
        lines += ["", "This lab came without its solution. Grading will use generated data too."]
        if unchecked := [task for task in chosen.tasks if task not in checked]:
            lines.append(f"It states no rows for {', '.join(unchecked)}, which went unchecked.")
    lines += ["", f"{sum(checked.values())} of {len(checked)} tasks pass, on {data}"]
    show({"passed": report.passed, **asdict(report)}, "\n".join(map(printable, lines)))
    if not report.passed:
        raise SystemExit(1)


@lab.command()
@lab_argument
@click.argument("query", required=False)
@folder_option
@seed_option
@click.option("--edge-cases", is_flag=True, help="Use the fixed data of the checks.")
@time_limit_option(600)
@database_options
def run(
    name: str,
    query: str | None,
    folder: Path | None,
    seed: int | None,
    edge_cases: bool,
    time_limit: float,
) -> None:
    """Run QUERY after your answer; without one, take the lab's measures and draw its plots."""
    from pgir import labs
    from pgir.labs.plots import draw

    chosen = labs.find(name)
    answer = _answer(chosen, folder)
    results = labs.run(
        _dsn(), chosen, answer, query, seed=seed, on_edge_cases=edge_cases, seconds=time_limit
    )
    parts = []
    for n, result in enumerate(results, 1):
        shown = result.rows if query else result.rows[:_SHOWN_ROWS]
        lines = [f"{n}. {result.title}"] if result.title else []
        # A query may repeat a column's name, which a dict cannot.
        names = [c + " " * result.columns[:i].count(c) for i, c in enumerate(result.columns)]
        rows = [dict(zip(names, row, strict=True)) for row in shown]
        lines.append(table(rows) if rows else "No rows.")
        if len(shown) < len(result.rows):
            lines.append(f"... of {len(result.rows):,} rows")
        if result.plot and not find_spec("matplotlib"):
            lines.append("To draw this, run in your clone of pgir: pip install '.[plot]'")
        elif result.plot and result.rows:
            draw(result, picture := answer.with_name(f"plot{n}.png"))
            lines.append(f"Drawn in {picture}")
        parts.append("\n".join(lines))
    show([asdict(result) for result in results], "\n\n".join(parts))


@lab.command()
@lab_argument
@folder_option
@corpus_options
@click.option("--answer", is_flag=True, help="Also restore the starter, keeping a backup.")
@click.confirmation_option(prompt="Drop the lab's schema, with anything you made in it from psql?")
@database_options
def reset(name: str, folder: Path | None, answer: bool, **corpus: Any) -> None:
    """Rebuild the lab's tables, on the built-in collection or another."""
    from pgir import labs

    chosen, dsn = labs.find(name), _dsn()
    file = _answer(chosen, folder) if answer else None
    backup = labs.reset(dsn, chosen, _collection(dsn, **corpus), answer=file)
    kept = f"Your answer is kept as {backup}." if backup else "Your files are unchanged."
    show({"schema": chosen.schema, "backup": backup}, f"Rebuilt {chosen.schema}. {kept}")


@lab.command()
@click.argument("folder", type=_PATH)
@click.option("--like", metavar="LAB", help="Copy this lab instead of the small example.")
@format_option
def new(folder: Path, like: str | None) -> None:
    """Make a lab of your own in FOLDER."""
    from pgir import labs

    made = labs.new(folder, labs.find(like) if like else None)
    show({"folder": made.folder}, f"Made {folder}. Give that path wherever a command takes a LAB.")


@lab.command()
@lab_argument
@click.argument("folder", type=_PATH)
@database_options
def publish(name: str, folder: Path) -> None:
    """Copy a lab into FOLDER for students: without its solution, and still able to check."""
    from pgir import labs

    made = labs.publish(_dsn(), labs.find(name), folder)
    show({"folder": made.folder}, f"Made {folder / made.name}. Hand that folder out.")


@lab.command()
@lab_argument
@click.argument("submissions", type=_PATH)
@seed_option
@time_limit_option(30)
@database_options
def grade(name: str, submissions: Path, seed: int | None, time_limit: float) -> None:
    """Mark a folder of submissions, and print the marks as CSV."""
    from pgir import labs

    marks = labs.grade(_dsn(), labs.find(name), submissions, seed=seed, seconds=time_limit)
    show([{**asdict(m), "score": m.score} for m in marks], labs.write_marks(marks).rstrip("\n"))


@lab.command("class")
@click.argument("name")
@click.argument("roster", type=_PATH)
@click.option("--corpus", type=_PATH, help="A file or BEIR folder that all students can read.")
@click.option("--logins", type=_PATH, default="logins.csv", help="The new file for their DSNs.")
@database_options
def set_up_class(name: str, roster: Path, corpus: Path | None, logins: Path) -> None:
    """Give each student in ROSTER, one login a line, a role and a private database."""
    from pgir import labs
    from pgir.labs.folders import read_text

    if (dsn := chosen_dsn()) is None:
        raise InputError(
            "the embedded server has no passwords and no network port, so it cannot host a class",
            "Give a shared server with --dsn.",
        )
    students = [line.strip() for line in read_text(roster).splitlines() if line.strip()]
    added = labs.set_up_class(dsn, name, students, logins, corpus)
    show({"added": added, "logins": logins}, f"Added {len(added)} to {name}; see {logins}.")


def _dsn() -> str:
    return chosen_dsn() or Server().start()


def _answer(chosen: Lab, folder: Path | None) -> Path:
    if folder is None:
        folder = Path() if Path.cwd().name == chosen.schema else Path(chosen.schema)
    if not (answer := folder / "answer.sql").exists():
        if others := ", ".join(path.name for path in sorted(folder.glob("*.sql"))):
            raise InputError(f"there is no {answer}, only {others}", "Rename your answer.")
        raise InputError(f"there is no {answer}", 'Run "pgir lab start", or give --folder.')
    return answer


def _collection(dsn: str, corpus: str | None, **options: Any) -> Collection | None:
    from pgir import labs

    if corpus is None and any(options.values()):
        raise InputError("--queries, --qrels and --limit need --corpus")
    return labs.loaded(dsn, corpus, **options) if corpus else None


def _explanation(task: TaskResult, seed: int) -> list[str]:
    def row(values: list[Any] | None) -> str:
        return "no such row" if values is None else json.dumps(values, ensure_ascii=False)

    lines = [f"{task.task}:", *(f"    {line}" for line in (task.query or "").split("\n"))]
    lines.append(f"  data      {'--edge-cases' if task.on_edge_cases else f'--seed {seed}'}")
    if task.error:
        lines.append(f"  error     {task.error}")
    else:
        lines += [f"  columns   {', '.join(task.columns)}"] if task.columns else []
        lines += [f"  expected  {row(task.expected)}", f"  yours     {row(task.actual)}"]
    return lines + ([f"  hint      {task.hint}"] if task.hint else [])
