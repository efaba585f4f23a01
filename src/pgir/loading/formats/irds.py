"""Collections that ir_datasets knows by name, written irds:beir/scifact/test."""

from collections.abc import Iterator
from typing import Any

from pgir.errors import InputError
from pgir.extras import require


def is_named(source: object) -> bool:
    return isinstance(source, str) and source.startswith("irds:")


def items(source: object, part: str) -> Iterator[Any]:
    """The named tuples of a collection's docs, queries or qrels."""
    require("ir-datasets")
    import ir_datasets

    try:
        dataset = ir_datasets.load(str(source).removeprefix("irds:"))
    except KeyError:
        raise InputError(f"ir_datasets has no collection {source}") from None
    if not dataset.has(part):
        raise InputError(f"{source} has no {part}", "Name one of its parts, such as .../test.")
    try:
        yield from getattr(dataset, f"{part}_iter")()
    except (OSError, RuntimeError) as error:
        raise InputError(f"ir_datasets cannot get {source}: {error}") from None
