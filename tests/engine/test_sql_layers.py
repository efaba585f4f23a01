"""The folders of sql/ are layers, in the order of install_order.txt."""

import re
from itertools import groupby

import pytest

from pgir.install import SQL_FOLDER

LISTED = re.findall(r"(?m)^\w.*", (SQL_FOLDER / "install_order.txt").read_text())
DEFINITION = re.compile(
    r"(?m)^CREATE (?:OR REPLACE |UNLOGGED )?(?:FUNCTION|PROCEDURE|VIEW|TABLE|TYPE|SEQUENCE) (\w+)"
    r"|_define_type\('(\w+)'"
)
# Only named, in a function that each index gets so that a later upgrade can act as its owner.
HOOKS = {"_refresh_index"}


def code_of(file):
    return re.sub(r"--.*", "", (SQL_FOLDER / file).read_text(encoding="utf-8"))


def layer_of(file):
    return file.split("/")[1]


def files_in(tree):
    return [file for file in LISTED if file.startswith(f"{tree}/")]


def names_used(file):
    """The private names, less those of the other tree."""
    own = "pgir" if file.startswith("core/") else "@store@"
    # Without a bracket, _plan is the type in core/, and not a store's function.
    code = code_of(file) if own == "pgir" else re.sub(r"\b_plan\b(?!\()", "", code_of(file))
    used = re.findall(r"(?<![\w'.$])(?:([\w@%$]+)\.)?(_\w+)", code)
    return {name for schema, name in used if schema in ("", own)} - HOOKS


def test_every_file_is_listed_once():
    found = [path.relative_to(SQL_FOLDER).as_posix() for path in SQL_FOLDER.rglob("*.sql")]
    assert sorted(LISTED) == sorted(f for f in found if not f.startswith("migrations/core/"))


@pytest.mark.parametrize("tree", ["core", "index"])
def test_no_folder_calls_into_a_later_one(tree):
    files = files_in(tree)
    layers = [layer for layer, _ in groupby(map(layer_of, files))]
    assert len(layers) == len(set(layers)), "a folder's files must stand together"

    first_defined = {}
    for file in files:
        for names in DEFINITION.findall(code_of(file)):
            first_defined.setdefault("".join(names), layers.index(layer_of(file)))
    calls = [(file, name) for file in files for name in names_used(file) & first_defined.keys()]
    assert len(calls) > 300
    assert [(f, name) for f, name in calls if first_defined[name] > layers.index(layer_of(f))] == []
