"""Loading an answer a statement at a time, so that a mistake in one task spares the others."""

import re
from collections.abc import Iterator

from psycopg import errors

from pgir.client.connections import Cursor
from pgir.errors import DatabaseError
from pgir.labs.session import run_script

_TOKEN = re.compile(
    r"""(?P<blank> \s+ | --[^\n]* )
      | [eE]' (?: [^'\\] | \\. | '' )* '? | '[^']*'? | "[^"]*"?
      | (?P<tag> \$ (?: [^\W\d]\w* )? \$ ) .*? (?: (?P=tag) | \Z )
      | \w[\w$]* | /\* | .""",
    re.VERBOSE | re.DOTALL,
)
_COMMENT_MARK = re.compile(r"/\*|\*/|\Z")
# A function's body may make a temporary table, but hardly ever these.
_DEFINITION = re.compile(
    r"(?im)^create\s+(or\s+replace\s+)?(function|procedure|aggregate|view|materialized|table)\b"
)


class Loader:
    """Loads one script into session after session, leaving out each statement that ended one."""

    def __init__(self, script: str, name: str) -> None:
        self._script, self._name = script, name
        self._fatal: set[int] = set()
        self._running: int | None = None  # where the statement that is being run starts

    def load(self, cursor: Cursor) -> Iterator[str]:
        """Gives the error of each statement that fails."""
        script, end = self._script, 0
        while (span := _next_statement(script, end)) is not None:
            start, end = span
            if start in self._fatal:
                continue
            self._running = start
            cursor.execute("SAVEPOINT before_statement")
            try:
                run_script(cursor, script[start:end], self._name, self._line(start))
            except DatabaseError as error:
                if cursor.connection.closed:
                    raise
                cursor.execute("ROLLBACK TO before_statement")
                yield str(error)
                # After an open quote or a missing semicolon, the statement has swallowed others.
                if error.sqlstate == errors.SyntaxError.sqlstate:
                    following = _DEFINITION.search(script, start + 1, end)
                    end = following.start() if following else end
            cursor.execute("RELEASE before_statement")
        self._running = None

    def give_up_statement(self) -> str | None:
        """Call this when the session has ended. Returns the place of the statement that ran."""
        start, self._running = self._running, None
        if start is None:
            return None
        self._fatal.add(start)
        return f"{self._name}, line {self._line(start)}"

    def _line(self, position: int) -> int:
        return self._script.count("\n", 0, position) + 1


def _next_statement(script: str, position: int) -> tuple[int, int] | None:
    """Where it starts and ends. Semicolons between BEGIN ATOMIC and its END do not end it."""
    start, depth, previous = None, 0, ""
    for token in _tokens(script, position):
        word = token[0].lower()
        start = token.start() if start is None else start
        if word == ";" and not depth:
            return start, token.end()
        if (previous, word) == ("begin", "atomic") or (depth and word == "case"):
            depth += 1
        elif depth and word == "end":
            depth -= 1
        previous = word
    return None if start is None else (start, len(script))


def _tokens(script: str, position: int) -> Iterator[re.Match[str]]:
    """Without spaces and comments, which nest. One that is never closed is left for the server."""
    while token := _TOKEN.match(script, position):
        position, depth = token.end(), int(token[0] == "/*")
        for mark in _COMMENT_MARK.finditer(script, position) if depth else ():
            position, depth = mark.end(), depth + {"/*": 1, "*/": -1, "": 0}[mark[0]]
            if not depth:
                break
        if depth or not (token["blank"] or token[0] == "/*"):
            yield token
