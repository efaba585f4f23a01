"""Printing results as text or JSON."""

import json
import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence

import click

from pgir.cli.options import wants_json

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell control characters out, so that a document cannot give a terminal orders."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def show(result: object, text: str) -> None:
    click.echo(json.dumps(result, default=str) if wants_json() else text)


def table(rows: Sequence[Mapping[str, object]], *, fit: bool = False) -> str:
    """Aligned columns under a header. `fit` cuts the last column to the terminal's width."""
    names = list(rows[0])
    lines = [names, *([_cell(row[name]) for name in names] for row in rows)]
    starts = [""] * len(lines)
    for position, name in enumerate(names[:-1] if fit else names):
        width = max(len(line[position]) for line in lines)
        is_number = any(isinstance(row[name], int | float) for row in rows)
        for number, line in enumerate(lines):
            starts[number] += f"{line[position]:{'>' if is_number else '<'}{width}}  "
    room = max(shutil.get_terminal_size((100, 24)).columns - len(starts[0]), 20)
    ends = [_shorten(line[-1], room) if fit else "" for line in lines]
    return "\n".join((start + end).rstrip() for start, end in zip(starts, ends, strict=True))


def _shorten(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    return textwrap.wrap(text[: width + 1], width - 4)[0] + " ..."


def _cell(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.4f}" if isinstance(value, float) else printable(" ".join(str(value).split()))
