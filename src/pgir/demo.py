"""Real text that every machine has: the docstrings of Python's standard library."""

import ast
import sysconfig
from collections.abc import Iterator
from pathlib import Path

NAME = "pydocs"
QUERY = "delete a directory tree recursively"

_Definition = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
_PACKAGES = ("asyncio", "collections", "email", "http", "json", "logging", "pathlib", "urllib")


def docstrings() -> Iterator[dict[str, str]]:
    """The documented public modules, classes and functions, read without importing them."""
    library = Path(sysconfig.get_path("stdlib"))
    patterns = ["*.py", *(f"{package}/*.py" for package in _PACKAGES)]
    texts: dict[str, str] = {}
    for path in sorted(path for pattern in patterns for path in library.glob(pattern)):
        module = ".".join(path.relative_to(library).with_suffix("").parts).removesuffix(".__init__")
        if not module.startswith("_"):
            texts.update(_documented(module, ast.parse(path.read_bytes())))
    for name, text in texts.items():
        yield {"name": name, "module": name.partition(".")[0], "doc": text}


def _documented(name: str, node: ast.Module | _Definition) -> Iterator[tuple[str, str]]:
    text = ast.get_docstring(node)
    if text and "".join(text.split()).isprintable():
        yield name, text
    if isinstance(node, ast.Module | ast.ClassDef):
        for child in node.body:
            if isinstance(child, _Definition) and not child.name.startswith("_"):
                yield from _documented(f"{name}.{child.name}", child)
