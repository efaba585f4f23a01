"""A lab's folder: finding it, reading it, and making a new one."""

import json
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pgir.errors import InputError

# A wheel carries the labs inside the package; a checkout has them at the top.
_PACKAGED = Path(__file__).parents[1] / "_labs"
COURSE = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[3] / "labs"
SHARED = COURSE / "_shared"
PLOTS = ("line", "loglog", "bar")

LARGEST_FILE = 1_000_000
_LABEL = re.compile(r"^-- (\w+):(.*)\n", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Check:
    task: str
    query: str
    hint: str
    expected: list[list[Any]] | None  # on the edge cases; None: whatever the solution gives


@dataclass(frozen=True, slots=True)
class Measure:
    title: str
    query: str
    plot: str | None


@dataclass(frozen=True, slots=True)
class Lab:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def schema(self) -> str:
        """Also the name of the student's folder."""
        if self.folder.parent == COURSE:
            return f"lab{self.name[:2]}"
        return "lab_" + re.sub(r"[^a-z0-9]", "_", self.name.lower())[:40]

    @property
    def argument(self) -> str:
        """How a command names it."""
        is_built_in = self.folder.parent == COURSE
        return self.name[:2].lstrip("0") if is_built_in else shlex.quote(f"./{self.name}")

    @property
    def title(self) -> str:
        return self.read("handout.md").partition("\n")[0].lstrip("# ")

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(check.task for check in self.checks()))

    def has(self, file: str) -> bool:
        return (self.folder / file).is_file()

    def read(self, file: str) -> str:
        return read_text(self.folder / file)

    def checks(self) -> list[Check]:
        checks: list[Check] = []
        hints: dict[str, str] = {}
        for labels, query in self._blocks("checks.sql", "task"):
            task = labels["task"]
            hints[task] = labels.get("hint", hints.get(task, ""))
            checks.append(Check(task, query, hints[task], self._rows(task, labels.get("expect"))))
        if not checks:
            raise InputError(f"{self.folder / 'checks.sql'} has no line '-- task: NAME'")
        return checks

    def forbidden(self) -> list[str]:
        """The functions that would do a task's work for the student."""
        labels = _LABEL.findall(self.read("checks.sql"))
        lists = [names for label, names in labels if label == "forbid"]
        return re.findall(r"(\w+)(?![\w.])", " ".join(lists).lower())

    def measures(self) -> list[Measure]:
        blocks = self._blocks("measures.sql", "measure") if self.has("measures.sql") else []
        for labels, _ in blocks:
            if labels.get("plot", "line") not in PLOTS:
                raise InputError(f"the plot {labels['plot']!r} is not one of {', '.join(PLOTS)}")
        return [Measure(labels["measure"], query, labels.get("plot")) for labels, query in blocks]

    def _blocks(self, file: str, opener: str) -> list[tuple[dict[str, str], str]]:
        parts = re.split(rf"^(?=-- {opener}:)", self.read(file) + "\n", flags=re.MULTILINE)[1:]
        return [
            (
                {label: value.strip() for label, value in _LABEL.findall(part)},
                _LABEL.sub("", part).strip().removesuffix(";"),
            )
            for part in parts
        ]

    def _rows(self, task: str, text: str | None) -> list[list[Any]] | None:
        if text is None:
            return None
        try:
            rows = json.loads(text)
        except ValueError:
            rows = None
        if not isinstance(rows, list) or not all(isinstance(row, list) for row in rows):
            raise InputError(f'"expect" of the task {task} is not JSON rows, such as [["a", 1]]')
        return rows


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is larger than 1 MB")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text")
    return text


def catalog() -> list[Lab]:
    return [Lab(folder) for folder in sorted(COURSE.glob("[0-9][0-9]-*"))]


def find(name: str | int | Path) -> Lab:
    """A built-in lab by its number or name, or any lab by its folder."""
    text = str(name)
    for lab in catalog():
        if text.zfill(2) in (lab.name[:2], lab.name[3:], lab.name, lab.schema):
            return lab
    if (Path(text) / "checks.sql").is_file():
        return Lab(Path(text).resolve())
    raise InputError(
        f"there is no lab {text!r}",
        'Give a number from "pgir lab list", or a folder that holds checks.sql.',
    )


def new(folder: Path, like: Lab | None = None) -> Lab:
    """Make a working lab to edit: a small example, or a copy of another."""
    try:
        shutil.copytree(like.folder if like else SHARED / "example", folder)
        made = Lab(folder.resolve())
        for file in ("handout.md", "starter.sql"):
            if like and made.has(file):
                (folder / file).write_text(_renamed(made.read(file), like, made), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot create {folder}: {error.strerror}") from None
    return made


def _renamed(text: str, old: Lab, new: Lab) -> str:
    """A copy that still said "pgir lab check 13" would have its students check the wrong lab."""
    text = re.sub(
        rf"(pgir lab \w+ ){re.escape(old.argument)}(?![\w-])", lambda m: m[1] + new.argument, text
    )
    text = re.sub(rf"\b{old.schema}(?=\b|_docs\b)", new.schema, text)
    return re.sub(r"\A(#|--) Lab [^:\n]+:", lambda m: f"{m[1]} Lab {new.name}:", text)
