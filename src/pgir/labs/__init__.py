"""The lab course: exercises in SQL, checked on fixed edge cases and on freshly generated data."""

from pgir.labs.checking import Report, TaskResult, check
from pgir.labs.classroom import set_up_class
from pgir.labs.collection import Collection, built_in, edge_cases, generated, loaded
from pgir.labs.folders import Lab, catalog, find, new
from pgir.labs.grading import Mark, grade, write_marks
from pgir.labs.publishing import publish
from pgir.labs.workspace import Result, reset, run, start

__all__ = [
    "Collection",
    "Lab",
    "Mark",
    "Report",
    "Result",
    "TaskResult",
    "built_in",
    "catalog",
    "check",
    "edge_cases",
    "find",
    "generated",
    "grade",
    "loaded",
    "new",
    "publish",
    "reset",
    "run",
    "set_up_class",
    "start",
    "write_marks",
]
