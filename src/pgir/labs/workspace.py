"""A student's copy of a lab: a folder of files, and a schema of tables."""

import itertools
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgir.client.connections import Cursor, fetch_value, open_connection, quote_name, transaction_on
from pgir.errors import InputError
from pgir.labs.collection import Collection, built_in, edge_cases, generated
from pgir.labs.folders import Lab, Measure, read_text
from pgir.labs.session import Clock, build, ensure_installed, enter, run_script, scratch

ANSWER = "answer.sql"
_MARK = "The tables of a pgir lab"


@dataclass(slots=True)
class Result:
    title: str
    columns: list[str]
    rows: list[tuple[Any, ...]]
    plot: str | None = None


def start(dsn: str, lab: Lab, folder: Path, collection: Collection | None = None) -> list[Path]:
    """Make whichever of the tables and files are missing; returns the files that it wrote."""
    files = {ANSWER: lab.read("starter.sql"), "handout.md": lab.read("handout.md")}
    files |= {path.name: read_text(path) for path in lab.folder.glob("*.ipynb")}
    ensure_installed(dsn)
    written = []
    with open_connection(dsn) as connection, transaction_on(connection) as cursor:
        if not _is_started(cursor, lab):
            _build(cursor, lab, collection)
        elif collection:
            raise InputError(
                f"{lab.schema} is already started", 'Change its corpus with "pgir lab reset".'
            )
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                if not (folder / name).exists():
                    with open(folder / name, "x", encoding="utf-8") as file:
                        file.write(text)
                    written.append(folder / name)
        except OSError as error:
            raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    return written


def reset(
    dsn: str, lab: Lab, collection: Collection | None = None, *, answer: Path | None = None
) -> Path | None:
    """Rebuild the lab's schema. `answer` becomes the starter again; returns its backup."""
    starter = lab.read("starter.sql")
    ensure_installed(dsn)
    with open_connection(dsn) as connection, transaction_on(connection) as cursor:
        if _is_started(cursor, lab):
            cursor.execute(
                "SELECT pgir.drop_index(name) FROM pgir.indexes WHERE source::text ^@ $1",
                [f"{lab.schema}."],
            )
            cursor.execute(f"DROP SCHEMA {quote_name(lab.schema)} CASCADE")
        _build(cursor, lab, collection)
        if answer is None:
            return None
        backups = (answer.with_suffix(f".{n}.bak") for n in itertools.count(1))
        backup = next(path for path in backups if not path.exists())
        try:
            shutil.copy2(answer, backup)
            answer.write_text(starter, encoding="utf-8")
        except OSError as error:
            raise InputError(f"cannot replace {answer}: {error.strerror}") from None
        return backup


def run(
    dsn: str,
    lab: Lab,
    answer: Path,
    query: str | None = None,
    *,
    seed: int | None = None,
    on_edge_cases: bool = False,
    seconds: float = 600,
) -> list[Result]:
    """Load the answer, run a query or else the lab's measures, and undo it all.

    The data is that of the started lab, or with `seed` or `on_edge_cases` that of a check.
    """
    if on_edge_cases and seed is not None:
        raise InputError("the edge cases have no seed: ask for one or the other")
    script = read_text(answer)
    measures = lab.measures() if query is None else [Measure("", query, None)]
    results = []
    with scratch(dsn, Clock(seconds)) as cursor:
        if on_edge_cases:
            build(cursor, lab, edge_cases())
        elif seed is not None:
            build(cursor, lab, generated(seed))
        elif _is_started(cursor, lab):
            enter(cursor, lab.schema)
        else:
            raise InputError(f"{lab.schema} is not started", 'Run "pgir lab start" first.')
        run_script(cursor, script, answer.name)
        cursor.execute("SAVEPOINT before_measure")
        for measure in measures:
            cursor.execute(measure.query)
            while cursor.nextset():  # of several statements, the last gives the rows
                pass
            columns = [column.name for column in cursor.description or []]
            rows = cursor.fetchall() if columns else []
            results.append(Result(measure.title, columns, rows, measure.plot))
            cursor.execute("ROLLBACK TO before_measure")
    return results


def _is_started(cursor: Cursor, lab: Lab) -> bool:
    comment = fetch_value(
        cursor,
        "SELECT coalesce(obj_description(oid, 'pg_namespace'), '') FROM pg_namespace"
        " WHERE nspname = $1",
        lab.schema,
    )
    if comment not in (None, _MARK):
        raise InputError(f"the schema {lab.schema} was not made by a lab", "Rename it first.")
    return comment is not None


def _build(cursor: Cursor, lab: Lab, collection: Collection | None) -> None:
    build(cursor, lab, collection or built_in(), lab.schema)
    cursor.execute(f"COMMENT ON SCHEMA {quote_name(lab.schema)} IS '{_MARK}'")
