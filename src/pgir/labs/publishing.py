"""The copy of a lab that students get: it has no solution, and still checks every task."""

import json
from pathlib import Path

from pgir.errors import InputError
from pgir.labs.checking import answer_key
from pgir.labs.folders import LARGEST_FILE, Lab
from pgir.labs.session import ensure_installed

# Only these are copied, so that no draft or backup of the solution goes out with them.
_HANDED_OUT = ("handout.md", "starter.sql", "setup.sql", "edge_cases.sql", "measures.sql")


def publish(dsn: str, lab: Lab, folder: Path) -> Lab:
    """Copy the lab into `folder`, with the solution's rows on the edge cases in its checks."""
    if not lab.has("solution.sql"):
        raise InputError(f"{lab.folder} has no solution.sql to take the expected rows from")
    ensure_installed(dsn)
    blocks = [f"-- forbid: {', '.join(lab.forbidden())}\n"] if lab.forbidden() else []
    blocks += [
        f"-- task: {check.task}\n-- hint: {check.hint}\n"
        f"-- expect: {json.dumps(rows)}\n{check.query};\n"
        for check, rows in answer_key(dsn, lab).trials[0].rows
    ]
    names = [*filter(lab.has, _HANDED_OUT), *(path.name for path in lab.folder.glob("*.ipynb"))]
    files = {name: lab.read(name) for name in names} | {"checks.sql": "\n".join(blocks)}
    if len(files["checks.sql"].encode()) > LARGEST_FILE:
        raise InputError("the expected rows are larger than 1 MB", "Let the checks return fewer.")
    copy = folder / lab.name
    try:
        copy.mkdir(parents=True)
        for name, text in files.items():
            (copy / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot create {copy}: {error.strerror}") from None
    return Lab(copy.resolve())
