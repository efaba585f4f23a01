"""Refusing an answer that leans on what the lab did not give it.

A student's database holds more than the grader's: started labs, loaded collections, work done in
psql. An answer that names any of that must fail its check, since it would fail its grading.
"""

import re

from pgir.client.connections import Cursor
from pgir.errors import InputError
from pgir.labs.folders import Lab

_COMMENT_OR_STRING = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.DOTALL)
_QUALIFIED = re.compile(r"\b(\w+)\s*\.\s*(\w+)")
_CALLED = re.compile(r"(?<![\w.])(\w+)\s*\(")
_READ = re.compile(r"\b(?:from|join|table)\s+(\w+)\b(?!\s*[.(])")
_DEFINED = re.compile(
    r"\b(?:create\s+(?:\w+\s+){0,3}?(?:function|procedure|view|table)|exists|as)\s+(\w+)"
    r"|(\w+)\s*(?:\([\w\s,]*\))?\s*\bas\s+(?:not\s+)?(?:materialized\s*)?\("
)

# The tables and functions of these names, and whether every database that runs the lab has them.
_OBJECTS = """
SELECT nspname, name, is_function, nspname = ANY (current_schemas(true)),
       nspname IN ('pg_catalog', 'information_schema', current_schema, current_schema || '_docs')
       OR (nspname = 'pgir' AND NOT name ^@ '_')
       OR EXISTS (SELECT FROM pg_depend JOIN pg_extension ON pg_extension.oid = refobjid
                  WHERE classid = catalog AND objid = objects.oid AND extname = 'vector')
FROM (SELECT tableoid, oid, relnamespace, relname, false FROM pg_class
      UNION ALL SELECT tableoid, oid, pronamespace, proname, true FROM pg_proc
     ) AS objects (catalog, oid, namespace, name, is_function)
JOIN pg_namespace ON pg_namespace.oid = namespace
WHERE name = ANY ($1::name[])
"""


def without_comments(script: str) -> str:
    """Every line keeps its number."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found[0].startswith("'") else " " + "\n" * found[0].count("\n")

    return _COMMENT_OR_STRING.sub(blank, script)


def refuse_borrowing(cursor: Cursor, lab: Lab, script: str, file: str) -> None:
    """This reads the text, so it finds slips and short cuts, but not a name built at run time."""
    code = without_comments(script).lower().replace('"', "")
    own = {created or common for created, common in _DEFINED.findall(code)}
    objects = cursor.execute(_OBJECTS, [list(set(re.findall(r"\b\w{1,63}\b", code)))]).fetchall()
    private = {(schema, name) for schema, name, _, _, given in objects if not given}
    on_path = [(name, is_function, given) for _, name, is_function, seen, given in objects if seen]
    unqualified = {(name, is_function) for name, is_function, given in on_path if not given}
    unqualified -= {(name, is_function) for name, is_function, given in on_path if given}
    forbidden, started = lab.forbidden(), (lab.schema, f"{lab.schema}_docs")

    borrowed = [
        (found.start(), f"{found[1]}.{found[2]}")
        for found in _QUALIFIED.finditer(code)
        if found.groups() in private
        or found[1] in started
        or (found[1] == "pgir" and found[2] in forbidden)
    ]
    borrowed += [
        (found.start(1), found[1])
        for pattern, is_function in [(_CALLED, True), (_READ, False)]
        for found in pattern.finditer(code)
        if found[1] not in own
        and ((found[1], is_function) in unqualified or (is_function and found[1] in forbidden))
    ]
    if borrowed:
        position, name = min(borrowed)
        line = code.count("\n", 0, position) + 1
        raise InputError(
            f"{file}, line {line}: an answer to this lab may not use {name}",
            "Name the lab's tables without a schema, and write all else that you need in the file.",
        )
