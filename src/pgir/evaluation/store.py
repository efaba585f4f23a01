"""Queries, judgments and runs in tables, in a schema private to each role."""

from __future__ import annotations

import hashlib
import json
from math import isfinite, nan
from pathlib import Path

from pgir.autogenerate import EVALUATION_PREFIX
from pgir.client.connections import (
    Connectable,
    Cursor,
    cursor_on,
    fetch_value,
    quote_name,
    transaction_on,
)
from pgir.client.tables import Table
from pgir.errors import DatabaseError
from pgir.evaluation.evaluation import Evaluation
from pgir.loading.formats.headers import LONGEST_NAME
from pgir.loading.formats.runs import Run

# A read-only transaction or a standby, a missing privilege, and a newer version's tables.
_CANNOT_WRITE = {"25006", "42501", "55000"}
# Forward-only, and never edited once released. Reading takes none, so that it works on a standby.
_STEPS = sorted(Path(__file__).with_name("store_steps").glob("*.sql"))


class RunStore:
    """The current role's stored runs, as `Database.runs`."""

    def __init__(self, connection: Connectable) -> None:
        self._connection = connection

    @property
    def schema(self) -> str:
        """The name of the schema that holds the tables."""
        with cursor_on(self._connection) as cursor:
            return _schema_name(cursor)

    def list(self) -> Table:
        with cursor_on(self._connection) as cursor:
            if not (schema := _existing_schema(cursor)):
                return Table()
            cursor.execute(
                f"""SELECT run, name, index_name, test_set, date_trunc('second', created),
                           (SELECT count(*) FROM {schema}._rankings WHERE run = runs.run)
                    FROM {schema}.runs ORDER BY run"""
            )
            names = ("run", "name", "index", "test_set", "created", "queries")
            return Table(dict(zip(names, row, strict=True)) for row in cursor)

    def get(self, run: int) -> Run:
        """A stored run. Its name gains its number, so it can be compared with a new one."""
        with cursor_on(self._connection) as cursor:
            schema = _schema_with(cursor, run)
            rows = cursor.execute(
                f"SELECT name, settings, query_id, doc_ids, scores FROM {schema}.runs"
                f" JOIN {schema}._rankings USING (run) WHERE run = $1"
                ' ORDER BY query_id COLLATE "C"',
                [run],
            ).fetchall()
        scores = {query: dict(zip(ids, values, strict=True)) for _, _, query, ids, values in rows}
        return Run(f"{rows[0][0]}#{run}", scores, rows[0][1], run)

    def delete(self, *runs: int) -> None:
        """Remove runs, with the queries and judgments that no other run uses."""
        with transaction_on(self._connection) as cursor:
            for run in dict.fromkeys(runs):
                schema = _schema_with(cursor, run)
                test_set = fetch_value(
                    cursor, f"DELETE FROM {schema}.runs WHERE run = $1 RETURNING test_set", run
                )
                cursor.execute(
                    f"DELETE FROM {schema}.test_sets WHERE id = $1"
                    f" AND NOT EXISTS (SELECT FROM {schema}.runs WHERE test_set = $1)",
                    [test_set],
                )

    def save(self, evaluation: Evaluation) -> str | None:
        """Store all of an evaluation and number its runs, or return why this role cannot."""
        try:
            with transaction_on(self._connection) as cursor:
                schema = _current_schema(cursor)
                test_set = _save_test_set(cursor, schema, evaluation)
                ids = [_save_run(cursor, schema, test_set, evaluation, name) for name in evaluation]
        except DatabaseError as error:
            if error.sqlstate not in _CANNOT_WRITE:
                raise
            return error.message
        for run, id in zip(evaluation.runs.values(), ids, strict=True):
            run.id = id
        return None


def _schema_name(cursor: Cursor) -> str:
    name: str = EVALUATION_PREFIX + fetch_value(cursor, "SELECT current_user::text")
    if len(name.encode()) <= LONGEST_NAME:
        return name
    return EVALUATION_PREFIX + hashlib.sha256(name.encode()).hexdigest()[:32]


def _version(cursor: Cursor) -> int:
    """How many steps the role's schema has taken."""
    name = _schema_name(cursor)
    row = cursor.execute(
        "SELECT pg_get_userbyid(nspowner) = current_user,"
        " ARRAY(SELECT relname::text FROM pg_class WHERE relnamespace = n.oid)"
        " FROM pg_namespace n WHERE nspname = $1",
        [name],
    ).fetchone()
    # Whoever made the schema could read what goes into it, and run triggers with our rights.
    if row and not row[0]:
        raise DatabaseError(f'schema "{name}" belongs to another role', None, "42501")
    if not row or "_version" not in row[1]:
        return int(bool(row and "_rankings" in row[1]))
    version: int = fetch_value(cursor, f"SELECT max(step) FROM {quote_name(name)}._version")
    if version > len(_STEPS):
        raise DatabaseError(
            f'the runs in schema "{name}" were stored by a newer pgir', "Upgrade pgir.", "55000"
        )
    return version


def _existing_schema(cursor: Cursor) -> str | None:
    """The schema's name in SQL, if it has its tables."""
    return quote_name(_schema_name(cursor)) if _version(cursor) else None


def _schema_with(cursor: Cursor, run: int) -> str:
    schema = _existing_schema(cursor)
    if not schema or not fetch_value(cursor, f"SELECT true FROM {schema}.runs WHERE run = $1", run):
        raise DatabaseError(f"there is no stored run {run}", 'See "pgir runs list".', "42704")
    return schema


def _current_schema(cursor: Cursor) -> str:
    """The schema's name in SQL, once it has taken every step."""
    name = _schema_name(cursor)
    schema = quote_name(name)
    if _version(cursor) == len(_STEPS):
        return schema
    cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [name])
    steps = _STEPS[_version(cursor) :]  # another session may have been first
    # A role that may not create schemas can be given an empty one.
    if not fetch_value(cursor, "SELECT true FROM pg_namespace WHERE nspname = $1", name):
        cursor.execute(f"CREATE SCHEMA {schema}")
        # Default privileges, meant for an application's schemas, would open this one too.
        grantees = cursor.execute(
            "SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END"
            " FROM pg_namespace, aclexplode(nspacl) WHERE nspname = $1 AND grantee <> nspowner",
            [name],
        ).fetchall()
        for (grantee,) in grantees:
            cursor.execute(f"REVOKE ALL ON SCHEMA {schema} FROM {grantee}")
    for step in steps:
        cursor.execute(step.read_text(encoding="utf-8").replace("{schema}", schema), prepare=False)
    return schema


def _save_test_set(cursor: Cursor, schema: str, evaluation: Evaluation) -> int:
    queries, judgments = evaluation.queries, evaluation.judge.judgments
    digest = hashlib.sha256(json.dumps([queries, judgments], sort_keys=True).encode()).hexdigest()
    id: int = fetch_value(
        cursor,
        f"INSERT INTO {schema}.test_sets (digest) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id",
        digest,
    )
    if id is None:
        id = fetch_value(cursor, f"SELECT id FROM {schema}.test_sets WHERE digest = $1", digest)
        return id
    with cursor.copy(f"COPY {schema}.queries FROM STDIN") as copy:
        for query, text in queries.items():
            copy.write_row((id, query, text))
    with cursor.copy(f"COPY {schema}.judgments FROM STDIN") as copy:
        for query, judged in judgments.items():
            for document, grade in judged.items():
                copy.write_row((id, query, document, grade))
    return id


def _save_run(cursor: Cursor, schema: str, test_set: int, evaluation: Evaluation, name: str) -> int:
    run = evaluation.runs[name]
    id: int = fetch_value(
        cursor,
        f"INSERT INTO {schema}.runs (test_set, index_name, name, settings)"
        " VALUES ($1, $2, $3, $4) RETURNING run",
        test_set,
        evaluation.index.name,
        name,
        json.dumps(run.settings),
    )
    with cursor.copy(f"COPY {schema}._rankings FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["int4", "text", "text[]", "float8[]", "jsonb"])
        for query in evaluation.queries:
            scores = run.scores.get(query, {})
            measured = evaluation.measurements[name].items()
            metrics = {metric: by[query] for metric, by in measured if isfinite(by.get(query, nan))}
            copy.write_row((id, query, list(scores), list(scores.values()), metrics))
    return id
