"""Documents that are already in Python: strings, dicts, named tuples and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats.records import Record


def rows_of(source: Any) -> Any:
    """A DataFrame of pandas or Polars as dicts, and anything else as it is."""
    if hasattr(source, "iter_rows"):
        return source.iter_rows(named=True)
    return _pandas_rows(source) if hasattr(source, "itertuples") else source


def read_objects(items: Iterable[Any], origin: str = "document") -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        item = item._asdict() if hasattr(item, "_asdict") else item
        if not isinstance(item, str | Mapping):
            found = type(item).__name__
            raise InputError(f"{origin} {number}: expected a string or a dict, found {found}")
        values = {"text": item} if isinstance(item, str) else dict(item)
        size = 0
        for name, value in values.items():
            if hasattr(value, "tolist"):  # NumPy's numbers and arrays
                value = values[name] = value.tolist()
            if isinstance(value, float) and value != value:  # pandas' mark for a missing value
                values[name] = None
            size += len(value) if isinstance(value, str | list) else 0
        yield values, origin, number, size


def _pandas_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if any(frame.index.names):
        frame = frame.reset_index(drop=set(frame.index.names) <= set(frame.columns))
    if not frame.columns.is_unique:
        raise InputError("the DataFrame has two columns of one name")
    for start in range(0, len(frame), 1000):
        part = frame.iloc[start : start + 1000].rename(columns=str).astype(object)
        yield from part.where(part.notna(), None).to_dict("records")
