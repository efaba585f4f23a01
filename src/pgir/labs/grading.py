"""Marking a folder of submissions, none of which is trusted."""

import csv
import io
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from psycopg.conninfo import make_conninfo

from pgir.client.connections import Cursor, cursor_on, open_connection
from pgir.client.tables import printable
from pgir.errors import InputError, ServerError
from pgir.labs import accounts
from pgir.labs.borrowing import without_comments
from pgir.labs.checking import TIME_LIMIT, AnswerKey, answer_key, judge
from pgir.labs.folders import Lab, read_text
from pgir.labs.workspace import ANSWER


@dataclass(slots=True)
class Mark:
    student: str
    tasks: dict[str, bool]
    seed: int
    note: str
    identical_to: list[str] = field(default_factory=list)

    @property
    def score(self) -> int:
        return sum(self.tasks.values())


def grade(
    dsn: str, lab: Lab, folder: Path, *, seed: int | None = None, seconds: float = TIME_LIMIT
) -> list[Mark]:
    """Each submission runs alone on the same data, as a new role, in a throwaway database."""
    submissions = _submissions(lab, folder)
    if not lab.has("solution.sql"):
        raise InputError(f"{lab.folder} has no solution.sql to grade against")
    database = f"pgir_grading_{secrets.token_hex(6)}"
    roles: list[str] = []

    def new_login() -> str:
        role = f"{database}_{len(roles)}"
        roles.append(role)
        with _administrator(make_conninfo(dsn, dbname=database)) as cursor:
            password = accounts.create_login(cursor, role)
            accounts.allow_lab_work(cursor, role)
        return make_conninfo(dsn, dbname=database, user=role, password=password)

    with open_connection(dsn) as connection, cursor_on(connection) as cursor:
        accounts.require_superuser(cursor, "grading")
        accounts.create_database(cursor, database)
    try:
        accounts.furnish(dsn, database)
        key = answer_key(new_login(), lab, seed)
        marks = [_mark(name, path, key, new_login(), dsn, seconds) for name, path in submissions]
    finally:
        with _administrator(dsn) as cursor:
            accounts.drop(cursor, [database], roles)
    _flag_identical(marks, [path for _, path in submissions])
    return marks


def write_marks(marks: list[Mark]) -> str:
    """The marks as CSV, in which no cell can be taken for a formula."""

    def text(cell: str) -> str:
        cell = printable(" ".join(cell.split()))
        return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell

    out = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons finds no new cell in a note.
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    tasks = marks[0].tasks if marks else {}
    writer.writerow(
        ["student", "score", "out_of", *map(text, tasks), "seed", "note", "identical_to"]
    )
    for mark in marks:
        points = [mark.score, len(mark.tasks), *map(int, mark.tasks.values())]
        remarks = [text(mark.note), text(", ".join(mark.identical_to))]
        writer.writerow([text(mark.student), *points, mark.seed, *remarks])
    return out.getvalue()


def _submissions(lab: Lab, folder: Path) -> list[tuple[str, Path]]:
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    found, others = [], []
    for entry in entries:
        if entry.is_dir():
            found.append((entry.name, _answer_in(entry, lab)))
        elif entry.suffix.lower() == ".sql":
            found.append((entry.stem, entry))
        else:
            others.append(entry.name)
    if others:
        note = f"Note: These are not SQL files, and get no marks: {', '.join(others)}."
        logging.getLogger("pgir").warning(printable(note))
    if not found:
        raise InputError(f"{folder} holds no STUDENT.sql and no STUDENT/{ANSWER}")
    return [(name, folder.resolve() / path.relative_to(folder)) for name, path in found]


def _answer_in(folder: Path, lab: Lab) -> Path:
    """A student's only SQL file is the answer, whatever its name. With none, it is the folder."""
    usual = [path for path in (folder / lab.schema / ANSWER, folder / ANSWER) if path.exists()]
    scripts = [path for path in _files_in(folder) if path.suffix.lower() == ".sql"]
    return (usual or (scripts if len(scripts) == 1 else [folder]))[0]


def _files_in(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path for path in files if not path.name.startswith("."))


def _read(path: Path) -> str:
    if path.is_dir() and path.resolve() == path:
        names = [str(file.relative_to(path)) for file in _files_in(path)]
        raise InputError(
            f"there is no {ANSWER}; the folder has {', '.join(names[:10]) or 'no files'}"
        )
    # A link in an unpacked archive could point at the solution, or at a classmate's file.
    if not path.is_file() or path.resolve() != path:
        raise InputError(f"{path.name} is a link, or no ordinary file")
    return read_text(path)


def _flag_identical(marks: list[Mark], paths: list[Path]) -> None:
    """Comments, spacing and capitals are the first things that a copier changes."""
    groups: dict[str, list[Mark]] = defaultdict(list)
    for mark, path in zip(marks, paths, strict=True):
        with suppress(InputError):
            if code := "".join(without_comments(_read(path)).lower().split()):
                groups[code].append(mark)
    for group in groups.values():
        for mark in group:
            mark.identical_to = [other.student for other in group if other is not mark]


def _mark(student: str, path: Path, key: AnswerKey, login: str, dsn: str, seconds: float) -> Mark:
    try:
        script = _read(path)
    except InputError as error:
        return Mark(student, dict.fromkeys(key.lab.tasks, False), key.seed, error.message)
    report = judge(login, key, script, path.name, seconds, supervisor=dsn)
    errors = [f"{task.task}: {task.error}" for task in report.tasks if task.error]
    passed = {task.task: task.passed for task in report.tasks}
    is_misnamed = path.name != ANSWER and path.stem != student
    notes = [f"graded {path.name}, as there is no {ANSWER}"] if is_misnamed else []
    notes += [report.error] if report.error else []
    return Mark(student, passed, key.seed, "; ".join(notes + errors))


@contextmanager
def _administrator(dsn: str) -> Iterator[Cursor]:
    """Waits out a restart, such as follows a backend that the system killed for its memory."""
    deadline = time.monotonic() + 60
    while True:
        try:
            connection = open_connection(dsn)
            break
        except ServerError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
    with connection, cursor_on(connection) as cursor:
        yield cursor
