"""How records become rows: their key and their passages. A table keeps this for later appends."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from pgir.errors import InputError
from pgir.loading import types
from pgir.loading.formats.headers import find_column
from pgir.loading.formats.records import KEY_NAMES, Record, place

PARENT = "parent_id"
POSITION = "passage_number"
_KEY_TYPES = ("bigint", "text", "uuid")
# Chinese and Japanese put no spaces between words, so each character counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")


@dataclass
class Recipe:
    """`source_key` is the key as the records spell it; None numbers the documents instead."""

    key: str
    source_key: str | None
    passages: int | None = None
    overlap: int = 0
    split: str | None = None

    @property
    def is_beir(self) -> bool:
        return (self.source_key, self.key) == ("_id", "id")

    def key_of(self, values: dict[str, Any]) -> Any:
        key = values.get(self.source_key or "")
        if isinstance(key, str):
            key = key.strip()
        if key is None or key == "":
            raise ValueError(f'the key "{self.source_key}" is missing or empty')
        kind = types.type_of(key)
        if kind not in (*_KEY_TYPES, "numeric"):
            raise ValueError(f"the key {key!r} is not a whole number, a text or a UUID")
        if len(str(key).encode(errors="replace")) > types.LONGEST_KEY:
            raise ValueError(f"the key is longer than {types.LONGEST_KEY:,} bytes")
        return str(key) if kind == "numeric" or self.is_beir else key


def choose_recipe(
    first: list[Record],
    key: str | None,
    fields: Sequence[str] | None,
    passages: int | None,
    overlap: int | None,
) -> Recipe:
    names = column_names(first)
    source_key = _choose_key(names, key)
    renamed = source_key is None or (source_key == "_id" and "id" not in names)
    if passages is None:
        if overlap is not None:
            raise InputError("--overlap goes with --passages")
        return Recipe("id" if renamed else str(source_key), source_key)
    overlap = passages // 5 if overlap is None else overlap
    if passages < 1 or not 0 <= overlap <= passages * 0.9:
        raise InputError("a passage needs at least one word, and may overlap by 0 to 90% of them")
    lengths = {
        name: sum(len(text) for record in first if isinstance(text := record[0].get(name), str))
        for name in ([require_column(field, names) for field in fields] if fields else names)
        if name != source_key
    }
    split = "text" if "text" in lengths else max(lengths, key=lengths.__getitem__, default=None)
    return Recipe("id", source_key, passages, overlap, split)


def into_passages(records: Iterable[Record], recipe: Recipe, numbered: int) -> Iterator[Record]:
    """A record for each passage, with the other columns of its parent."""
    for ordinal, record in enumerate(records, numbered + 1):
        values, origin, number, size = record
        try:
            parent = ordinal if recipe.source_key is None else recipe.key_of(values)
            rest = {name: value for name, value in values.items() if name != recipe.source_key}
            for name in rest.keys() & {"id", PARENT, POSITION}:
                raise ValueError(f'passages need the column name "{name}"; rename that column')
        except ValueError as error:
            raise InputError(f"{place(record)}: {error}") from None
        text = rest.get(recipe.split or "")
        if not isinstance(text, str):
            parts: Iterable[Any] = [text]
        else:
            parts, size = _windows(text, recipe.passages or 1, recipe.overlap), size - len(text)
        for count, part in enumerate(parts, 1):
            row = {"id": f"{parent}#{count}", PARENT: parent, POSITION: count, **rest}
            length = max(size, 0) + len(str(part))
            yield row | {recipe.split or "text": part}, origin, number, length


def column_names(batch: list[Record]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(map(itemgetter(0), batch))))


def require_column(written: str, names: Iterable[str]) -> str:
    names = [str(name) for name in names]
    if (found := find_column(written, names)) is None:
        raise InputError(
            f'the documents have no column "{written}"', f"Their columns are: {', '.join(names)}."
        )
    return found


def as_columns(written: list[str] | None, names: Collection[str]) -> list[str] | None:
    """Headers become their columns' names. Anything else, such as a JSON path, stays."""
    return written and [find_column(each, names) or each for each in written]


def _choose_key(names: list[str], named: str | None) -> str | None:
    names = [str(name) for name in names]
    if named is None:
        return next(filter(None, (find_column(usual, names) for usual in KEY_NAMES)), None)
    if named == "id" and "_id" in names and "id" not in names:
        return "_id"
    return require_column(named, names)


def _windows(text: str, length: int, overlap: int) -> Iterator[str]:
    words = (word.span() for word in _WORD.finditer(text))
    window = list(islice(words, length))
    yield text[window[0][0] : window[-1][1]] if window else ""
    while more := list(islice(words, length - overlap)):
        window = window[length - overlap :] + more
        yield text[window[0][0] : window[-1][1]]
