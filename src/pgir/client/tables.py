"""Rows as a table: in a terminal, in Jupyter and in pandas."""

from __future__ import annotations

import html
import re
import shutil
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pgir.errors import InputError

if TYPE_CHECKING:
    import pandas

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell control characters out, so that a document cannot give a terminal orders."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class Table(list[dict[str, Any]]):
    """A list of dicts that shows as a table."""

    def __repr__(self) -> str:
        return table(self) if self else "(no rows)"

    def _repr_html_(self) -> str:
        if not self:
            return "<p>(no rows)</p>"
        head = "".join(f"<th>{html.escape(name)}</th>" for name in self[0])
        rows = ("".join(f"<td>{html.escape(_cell(v))}</td>" for v in row.values()) for row in self)
        body = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from reading the text between dollar signs as TeX.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )

    def to_pandas(self) -> pandas.DataFrame:
        try:
            import pandas
        except ImportError:
            raise InputError("pandas is not installed", "Run: pip install pandas") from None
        return pandas.DataFrame(list(self))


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
