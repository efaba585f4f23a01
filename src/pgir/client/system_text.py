"""The text that names a system, such as "fuse(bm25+rm3(terms=5), dense)+rerank"."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pgir.errors import InputError

_QUOTED = re.compile(r""""[^"]*"|'[^']*\'""")


@dataclass
class Stage:
    """`arguments` are as written, each under its name or, if it has none, its place."""

    name: str
    arguments: dict[str | int, str]

    @property
    def kind(self) -> str:
        return self.name.lower()

    def __str__(self) -> str:
        written = [f"{k}={v}" if isinstance(k, str) else v for k, v in self.arguments.items()]
        return f"{self.name}({', '.join(written)})" if written else self.name

    def options(self) -> dict[str, Any]:
        """The named arguments as values. Only `fuse` has others: the systems that it fuses."""
        readers, options = ARGUMENTS[self.kind], {}
        for name, written in self.arguments.items():
            if self.kind == "fuse" and isinstance(name, int):
                continue
            try:
                options[str(name)] = readers[str(name)](unquoted(written))
            except (KeyError, ValueError):
                argument = f"{name}={written}" if isinstance(name, str) else written
                raise InputError(
                    f"cannot read {argument!r} in model {str(self)!r}",
                    f"Write name=value, with these names: {', '.join(readers)}.",
                ) from None
        return options

    def members(self) -> dict[str | int, str]:
        """The systems inside this stage, by the argument that holds each."""
        if self.kind == "hybrid":
            return {"model": unquoted(self.arguments.get("model", "bm25"))}
        if self.kind == "fuse":
            return {key: text for key, text in self.arguments.items() if isinstance(key, int)}
        return {}


def _boolean(written: str) -> bool:
    return {"true": True, "false": False}[written.lower()]


def _weights(written: str) -> list[float]:
    return [float(weight) for weight in written.split(":")]


FEEDBACK_METHODS = ("rm3", "rocchio", "rsj")
DENSE: dict[str, Callable[[str], Any]] = {
    "exact": _boolean,
    "ef_search": int,
    "probes": int,
    "max_distance": float,
}
_FUSION: dict[str, Callable[[str], Any]] = {"fusion": str.lower, "depth": int, "rrf_k": float}
_FEEDBACK: dict[str, Callable[[str], Any]] = {
    "model": str,
    "documents": int,
    "terms": int,
    "query_weight": float,
    "non_relevant_weight": float,
}
# What each stage takes, and how to read it. SQL reads the arguments of a lexical model.
ARGUMENTS: Mapping[str, Mapping[str, Callable[[str], Any]]] = {
    "dense": DENSE,
    "hybrid": {"model": str, "lexical_weight": float, "dense_weight": float, **_FUSION, **DENSE},
    "fuse": {"weights": _weights, **_FUSION},
    "rerank": {"model": str, "depth": int},
    **dict.fromkeys(FEEDBACK_METHODS, _FEEDBACK),
}
# Each lexical model's arguments, and where its value in SQL keeps them.
LEXICAL_MODELS: Mapping[str, Mapping[str, str]] = {
    "bm25": {name: name for name in ("variant", "k1", "b", "k3")},
    "in_expb2": {"c": "smoothing"},
    "tfidf": {"scheme": "variant"},
    "bim": {},
    "dirichlet": {"mu": "smoothing"},
    "jelinek_mercer": {"lambda": "smoothing"},
}


def read_stages(text: str) -> list[Stage]:
    return [_read_stage(written) for written in _split(text, "+")]


def spell(stages: list[Stage]) -> str:
    return "+".join(map(str, stages))


def unquoted(written: str) -> str:
    return written[1:-1] if _QUOTED.fullmatch(written) else written


def _read_stage(text: str) -> Stage:
    found = re.fullmatch(r'(?s)((?:"[^"]*"|[^("])*)\((.*)\)', text)
    if not found:
        return Stage(text, {})
    arguments: dict[str | int, str] = {}
    for place, written in enumerate(filter(None, _split(found[2], ","))):
        named = re.fullmatch(r"(?s)(\w+)\s*=>?\s*(.+)", written)
        key = named[1].lower() if named else place
        if key in arguments:
            raise InputError(f"cannot read {written!r} in model {text!r}", f"It has {key} twice.")
        arguments[key] = named[2] if named else written
    return Stage(found[1].strip(), arguments)


def _split(text: str, mark: str) -> list[str]:
    """At each mark that is outside brackets and quotation marks."""
    parts, level = [""], 0
    for token in re.findall(f"(?s){_QUOTED.pattern}|.", text):
        level += (token == "(") - (token == ")")
        if token == mark and not level:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]
