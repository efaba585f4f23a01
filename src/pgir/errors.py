"""The exceptions that pgir raises."""

import psycopg


class Error(Exception):
    """The root of the tree: a message that names the cause, and often a hint at the cure."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nHint: {self.hint}" if self.hint else self.message


class InputError(Error):
    """A file, a document or an argument cannot be used."""


class ServerError(Error):
    """The server cannot be reached, or the embedded one cannot be installed or started."""


class DatabaseError(Error):
    """PostgreSQL refused a call; `sqlstate` is its error code."""

    def __init__(self, message: str, hint: str | None = None, sqlstate: str | None = None) -> None:
        super().__init__(message, hint)
        self.sqlstate = sqlstate


def from_psycopg(error: psycopg.Error) -> Error:
    """Keep what a user can act on, and drop the PL/pgSQL call stack."""
    report = error.diag
    if report.message_primary is None:
        kind = ServerError if isinstance(error, psycopg.OperationalError) else InputError
        return kind(" ".join(str(error).split()))
    message = report.message_primary
    if report.message_detail:
        message += f": {report.message_detail}"
    hint = report.message_hint
    if isinstance(error, psycopg.errors.UndefinedFunction) and "pgir." in message:
        hint = 'If the database has an older pgir than this client, run "pgir install".'
    return DatabaseError(message, hint, error.sqlstate)
