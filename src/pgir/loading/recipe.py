"""How records become rows: their key and their passages. A table keeps this for later appends."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from pgir.errors import InputError
from pgir.loading import types
from pgir.loading.formats.headers import find_column, require_column
from pgir.loading.formats.records import KEY_NAMES, Record, place
from pgir.loading.passages import cut

PARENT = "parent_id"
POSITION = "passage_number"
# The key of whole documents whose own keys may repeat between loads.
ROW_KEY = "row_id"


@dataclass(frozen=True)
class Settings:
    """The arguments of `Database.load` that shape the table."""

    key: str | None
    fields: list[str] | None
    analyzer: str | None
    weights: list[int] | None
    attributes: list[str] | None
    passages: int | None
    overlap: int | None
    replace: bool
    append: bool
    sync: bool
    values: dict[str, Any]
    progress: bool


@dataclass
class Recipe:
    """`source_key` is the key as the records spell it; None numbers the documents instead."""

    key: str
    source_key: str | None
    passages: int | None = None
    overlap: int = 0
    split: str | None = None
    # The column with a document's own key. If it is not `key`, pgir makes the rows' keys.
    document: str = ""
    # The columns that loads have made, and those for which they gave `values`.
    columns: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.document = self.document or (PARENT if self.passages else self.key)

    @property
    def is_beir(self) -> bool:
        return self.source_key == "_id" and "id" in (self.key, self.document)

    def key_of(self, values: dict[str, Any]) -> Any:
        key = values.get(self.source_key or "")
        # The usual key needs no more checks, which shows in the time of a load.
        if isinstance(key, str) and 0 < len(key := key.strip()) <= types.LONGEST_KEY // 4:
            return key
        if key is None or key == "":
            raise ValueError(f'the key "{self.source_key}" is missing or empty')
        kind = types.type_of(key)
        if kind not in ("bigint", "numeric", "text", "uuid"):
            raise ValueError(f"the key {key!r} is not a whole number, a text or a UUID")
        if len(str(key).encode(errors="replace")) > types.LONGEST_KEY:
            raise ValueError(f"the key is longer than {types.LONGEST_KEY:,} bytes")
        return str(key) if kind == "numeric" or self.is_beir else key


def choose_recipe(first: list[Record], settings: Settings) -> Recipe:
    names, passages, overlap = column_names(first), settings.passages, settings.overlap
    source_key = _choose_key(names, settings.key)
    renamed = source_key is None or (source_key == "_id" and "id" not in names)
    if passages is None:
        if overlap is not None:
            raise InputError("--overlap goes with --passages")
        document = "id" if renamed else str(source_key)
        return Recipe(ROW_KEY if settings.values else document, source_key, document=document)
    overlap = passages // 5 if overlap is None else overlap
    if passages < 1 or not 0 <= overlap <= passages * 0.9:
        raise InputError("a passage needs at least one word, and may overlap by 0 to 90% of them")
    lengths = {
        name: sum(len(text) for record in first if isinstance(text := record[0].get(name), str))
        for name in [require_column(field, names) for field in settings.fields or ()] or names
        if name != source_key
    }
    split = "text" if "text" in lengths else max(lengths, key=lengths.__getitem__, default=None)
    return Recipe("id", source_key, passages, overlap, split)


def into_rows(
    records: Iterable[Record], recipe: Recipe, given: dict[str, Any], numbered: int
) -> Iterator[Record]:
    """A record for each document or passage, with its key and the `given` values."""
    prefix = "".join(_label(name, given[name]) for name in sorted(given) if given[name] is not None)
    made = {recipe.key, recipe.document, *given, *([POSITION] if recipe.passages else [])}
    for ordinal, record in enumerate(records, numbered + 1):
        values, origin, number, size = record
        rest = {name: value for name, value in values.items() if name != recipe.source_key}
        try:
            document = ordinal if recipe.source_key is None else recipe.key_of(values)
            for name in made.intersection(rest):
                raise ValueError(f'this load makes a column "{name}"; rename the one in the source')
        except ValueError as error:
            raise InputError(f"{place(record)}: {error}") from None
        if not recipe.passages:
            row = {recipe.key: f"{prefix}{document}", recipe.document: document, **rest, **given}
            yield row, origin, number, size
            continue
        text = rest.get(split := recipe.split or "text")
        shared = max(size - len(str(text)), 0)
        for count, (part, where) in enumerate(cut(text, recipe.passages, recipe.overlap), 1):
            row = {recipe.key: f"{prefix}{document}#{count}", PARENT: document, POSITION: count}
            row |= {**rest, split: part, **where, **given}
            yield row, origin, number, shared + len(str(part))


def _label(name: str, value: Any) -> str:
    """As in "tenant=7/report.md#3", a row's key says whose it is. A key cannot be very long."""
    text = quote(types.as_text(value), safe=" @")
    return f"{name}={text if len(text) <= 64 else sha256(text.encode()).hexdigest()[:32]}/"


def column_names(batch: list[Record]) -> list[str]:
    return list(dict.fromkeys(name for record in batch for name in record[0]))


def as_columns(written: list[str] | None, names: Collection[str]) -> list[str] | None:
    """Headers become their columns' names. Anything else, such as a JSON path, stays."""
    return written and [find_column(each, names) or each for each in written]


def _choose_key(names: list[str], named: str | None) -> str | None:
    if named is None:
        return next(filter(None, (find_column(usual, names) for usual in KEY_NAMES)), None)
    if named == "id" and "_id" in names and "id" not in names:
        return "_id"
    return require_column(named, names)
