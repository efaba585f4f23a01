"""Documents that are already in Python: strings, dicts, named tuples and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from pgir.errors import InputError
from pgir.loading.formats.records import Documents, Record


def open_objects(source: Any) -> Documents:
    if hasattr(source, "itertuples"):
        return Documents(lambda: read_objects(_pandas_rows(source)), repeatable=True)
    if hasattr(source, "iter_rows"):
        return Documents(lambda: read_objects(source.iter_rows(named=True)), repeatable=True)
    # Iterating over a dict gives its keys, which would load as documents.
    if not isinstance(source, Iterable) or isinstance(source, Mapping):
        raise InputError(
            f"cannot load documents from a {type(source).__name__}",
            "Pass a path, a DataFrame, or a list or generator of strings or dicts.",
        )
    return Documents(partial(read_objects, source), repeatable=isinstance(source, list | tuple))


def read_objects(items: Iterable[Any], origin: str = "document") -> Iterator[Record]:
    for number, item in enumerate(items, 1):
        item = item._asdict() if hasattr(item, "_asdict") else item
        if not isinstance(item, str | Mapping):
            raise InputError(
                f"{origin} {number}: expected a string or a dict, found {type(item).__name__}"
            )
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
