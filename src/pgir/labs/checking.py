"""Checking an answer: the same queries run after the solution and after the answer.

They run in two trials: on the fixed edge cases, and then on data generated from a seed.
"""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from pgir.client.connections import Cursor
from pgir.errors import Error, InputError, from_psycopg
from pgir.labs.borrowing import refuse_borrowing
from pgir.labs.collection import Collection, edge_cases, generated
from pgir.labs.comparing import Row, first_difference
from pgir.labs.folders import Check, Lab, read_text
from pgir.labs.session import Clock, build, drop_privileges, ensure_installed, run_script, scratch
from pgir.labs.statements import Loader

TIME_LIMIT = 30.0
_OWN_TIME_LIMIT = 300.0  # for the lab's own set-up and solution
# These bound the memory that an answer can make its checker use.
_MOST_ROWS, _LONGEST_ROW = 10_000, 10_000
_MOST_ERRORS = 10


@dataclass(slots=True)
class TaskResult:
    task: str
    passed: bool
    query: str | None = None
    columns: list[str] = field(default_factory=list)
    expected: Row | None = None
    actual: Row | None = None
    error: str | None = None
    hint: str | None = None
    on_edge_cases: bool = False  # where it failed; otherwise on the data of the seed


@dataclass(slots=True)
class Report:
    lab: str
    seed: int
    tasks: list[TaskResult]
    error: str | None = None  # the statements that did not load, and the tasks that did not end

    @property
    def passed(self) -> bool:
        return self.error is None and all(task.passed for task in self.tasks)


@dataclass(frozen=True, slots=True)
class Trial:
    """What each check should return on one collection."""

    collection: Collection
    rows: list[tuple[Check, list[Row]]]


@dataclass(frozen=True, slots=True)
class AnswerKey:
    lab: Lab
    seed: int
    trials: list[Trial]


def check(
    dsn: str, lab: Lab, answer: Path, *, seed: int | None = None, seconds: float = TIME_LIMIT
) -> Report:
    """Check your own answer as `grade` would. Other people's need the isolation of `grade`."""
    script = read_text(answer)
    ensure_installed(dsn)
    return judge(dsn, answer_key(dsn, lab, seed), script, answer.name, seconds)


def answer_key(dsn: str, lab: Lab, seed: int | None = None) -> AnswerKey:
    """Without a solution, the key holds only the checks that state their own rows."""
    seed = secrets.randbelow(10**9) if seed is None else seed
    checks = lab.checks()
    if not lab.has("solution.sql"):
        stated = [(check, check.expected) for check in checks if check.expected is not None]
        if not stated:
            raise InputError(f"{lab.name} has no solution.sql, and no check with '-- expect:'")
        return AnswerKey(lab, seed, [Trial(edge_cases(), stated)])
    unstated = [check for check in checks if check.expected is None]
    trials = [_solve(dsn, lab, edge_cases(), checks), _solve(dsn, lab, generated(seed), unstated)]
    return AnswerKey(lab, seed, trials)


def _solve(dsn: str, lab: Lab, collection: Collection, checks: list[Check]) -> Trial:
    rows = []
    data = "the edge cases" if collection.is_edge_cases else f"seed {collection.seed}"
    with scratch(dsn, Clock(_OWN_TIME_LIMIT)) as cursor:
        drop_privileges(cursor)
        build(cursor, lab, collection)
        run_script(cursor, lab.read("solution.sql"), "solution.sql")
        for check in checks:
            try:
                _, found = _rows_of(cursor, check)
            except Error as error:
                raise InputError(f"the solution fails {check.task} on {data}: {error}") from None
            if check.expected is not None and first_difference(check.expected, found):
                raise InputError(f"for {check.task} the solution gives {found}, not what is stated")
            rows.append((check, found))
    return Trial(collection, rows)


def judge(
    dsn: str, key: AnswerKey, script: str, name: str, seconds: float, supervisor: str | None = None
) -> Report:
    """Loading has the time limit, and so has each task. One that ends its session fails alone.

    Each trial tries only the tasks that passed the one before.
    """
    results = {check.task: TaskResult(check.task, True) for check, _ in key.trials[0].rows}
    loader, errors = Loader(script, name), dict[str, None]()
    # A statement that ends a session is left out of the next, but not without end.
    reloads = len(results)
    for trial in key.trials:
        waiting = list(dict.fromkeys(c.task for c, _ in trial.rows if results[c.task].passed))
        results |= {task: TaskResult(task, False) for task in waiting}
        while waiting:
            clock, started, task = Clock(_OWN_TIME_LIMIT), False, None
            try:
                with scratch(dsn, clock, supervisor) as cursor:
                    drop_privileges(cursor)
                    build(cursor, key.lab, trial.collection)
                    started = True
                    clock.restart(seconds)
                    refuse_borrowing(cursor, key.lab, script, name)
                    for message in loader.load(cursor):
                        errors[message] = None
                    while waiting:
                        task = waiting.pop(0)
                        clock.restart(seconds)
                        results[task] = try_task(cursor, trial, task)
            except Error as error:
                if not started:
                    raise
                place = task or loader.give_up_statement()
                errors[str(error) if place is None else _at(place, error)] = None
                if task is None and (place is None or (reloads := reloads - 1) < 0):
                    break
    shown = "\n".join(message[:1000] for message in list(errors)[:_MOST_ERRORS])
    return Report(key.lab.name, key.seed, list(results.values()), shown or None)


def _at(place: str, error: Error) -> str:
    """The error of a statement may name its place already."""
    return str(error) if error.message.startswith(f"{place}:") else f"{place}: {error}"


def try_task(cursor: Cursor, trial: Trial, task: str) -> TaskResult:
    """The cursor has the trial's tables, with an answer loaded."""
    failures = (_failure(cursor, *pair) for pair in trial.rows if pair[0].task == task)
    if failure := next(filter(None, failures), None):
        failure.on_edge_cases = trial.collection.is_edge_cases
    return failure or TaskResult(task, True)


def _failure(cursor: Cursor, check: Check, expected: list[Row]) -> TaskResult | None:
    result = TaskResult(check.task, False, check.query, hint=check.hint)
    try:
        result.columns, actual = _rows_of(cursor, check)
        difference = first_difference(expected, actual)
        if difference is None:
            return None
        result.expected, result.actual = difference
    except Error as error:
        result.error = error.message[:500]
    except RecursionError:
        result.error = "a row is too deeply nested to compare"
    return result


def _as_lists(members: list[tuple[str, object]]) -> list[Row]:
    """A dict would lose one of two columns with the same name."""
    return [list(member) for member in members]


def _rows_of(cursor: Cursor, check: Check) -> tuple[list[str], list[Row]]:
    """Each check starts from the same state, whatever the one before it wrote."""
    cursor.execute("SAVEPOINT before_check")
    try:
        cursor.execute(
            f"SELECT pg_catalog.left(pg_catalog.row_to_json(checked.*)::pg_catalog.text,"
            f" {_LONGEST_ROW}) FROM ({check.query}\n) AS checked LIMIT {_MOST_ROWS + 1}"
        )
        rows = [json.loads(text, object_pairs_hook=_as_lists) for (text,) in cursor]
    except psycopg.Error as error:
        if cursor.connection.closed:
            raise
        raise from_psycopg(error) from None
    except ValueError:
        raise InputError(f"a row is unreadable, or over {_LONGEST_ROW:,} characters") from None
    finally:
        if not cursor.connection.closed:
            cursor.execute("ROLLBACK TO before_check")
    if len(rows) > _MOST_ROWS:
        raise InputError(f"the query returns more than {_MOST_ROWS:,} rows")
    columns = [name for name, _ in rows[0]] if rows else []
    return columns, [[value for _, value in row] for row in rows]
