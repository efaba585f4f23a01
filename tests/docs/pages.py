"""Reading the examples out of the manual. docs/development.md gives the conventions."""

import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("examples/*/README.md")),
]

_FENCE = re.compile(r"^ *```(.*?)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
_EXCERPT = re.compile(r"(?:#|--) From (\S+/\S+)\n(.*)", re.DOTALL)
_CONTINUES = re.compile(r"examples\s+continue\s+from\s+\[[^]]+\]\(([^)#]+)")


@dataclass
class Example:
    place: str
    language: str
    code: str
    shown: str = ""

    @property
    def excerpt(self):
        """The file and the lines that it quotes, or None if it stands alone."""
        found = _EXCERPT.match(self.code)
        return found and (ROOT / found[1], found[2])


def examples(page):
    """A page's blocks in order, after those of the page that it continues from."""
    text = page.read_text(encoding="utf-8")
    earlier = _CONTINUES.search(text)
    found, end = examples(page.parent / earlier[1]) if earlier else [], 0
    for fence in _FENCE.finditer(text):
        language, body = fence[1], dedent(fence[2])
        if language != "text":
            line = len(text[: fence.start()].splitlines()) + 1
            found.append(Example(f"{page.relative_to(ROOT)}:{line}", language, body))
        elif not text[end : fence.start()].strip():
            found[-1].shown = body
        end = fence.end()
    return found


def shows(shown, output):
    """Whether `shown` is a run of the output's lines, spacing apart. … is any part of a line."""
    pattern = ".*".join(map(re.escape, _plain(shown).split("…")))
    return not shown or bool(re.search(f"^{pattern}$", _plain(output), re.MULTILINE))


def _plain(text):
    """Without blank lines, padding and the rules under a table's header."""
    return "\n".join(" ".join(line.split()) for line in text.splitlines() if line.strip("-+ "))
