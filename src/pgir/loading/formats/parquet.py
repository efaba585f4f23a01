"""Parquet files, a few rows at a time."""

import re
from collections.abc import Iterator
from typing import Any

from pgir.errors import InputError
from pgir.extras import require
from pgir.loading.formats import files
from pgir.loading.formats.files import File
from pgir.loading.formats.records import Reading, Record

_BATCH_ROWS = 500
_NOT_TEXT = re.compile("[\0-\x08\x0e-\x1f\udc80-\udcff]")


def read_parquet(file: File, reading: Reading) -> Iterator[Record]:
    require("parquet")
    import pyarrow
    import pyarrow.parquet

    origin, number = f"{file.name}, row", 0
    with file.open() as stored:
        try:
            table = pyarrow.parquet.ParquetFile(
                stored,
                buffer_size=2**20,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            )
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            files.refuse_a_bomb(file.name, file.size, sum(g.total_byte_size for g in groups))
            types = _column_types(file, table)
            for batch in table.iter_batches(batch_size=_BATCH_ROWS):
                size = batch.nbytes // max(len(batch), 1)
                columns = [_values(file, name, batch[name], kind) for name, kind in types.items()]
                for values in zip(*columns, strict=True):
                    number += 1
                    yield dict(zip(types, values, strict=True)), origin, number, size
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{file.name}: not a readable Parquet file ({cause})") from None


def _column_types(file: File, table: Any) -> dict[str, Any]:
    """The Arrow type to read each column as."""
    types = {}
    for field in table.schema_arrow:
        if field.name in types:
            raise InputError(f'{file.name}: two columns are called "{field.name}"', "Rename one.")
        is_bytes = "binary" in str(field.type) and not field.type.num_fields
        is_text = is_bytes and _holds_text(table, field.name)
        types[field.name] = "large_string" if is_text else _in_microseconds(field.type)
    return types


def _holds_text(table: Any, name: str) -> bool:
    """Older writers store text as plain bytes."""
    batches = table.iter_batches(batch_size=_BATCH_ROWS, columns=[name])
    values = (value or b"" for batch in batches for value in batch[name].to_pylist())
    return not any(_NOT_TEXT.search(value.decode(errors="surrogateescape")) for value in values)


def _in_microseconds(kind: Any) -> Any:
    """Neither Python nor PostgreSQL keeps nanoseconds."""
    import pyarrow

    if getattr(kind, "unit", None) != "ns":
        return kind
    if pyarrow.types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    return pyarrow.time64("us") if pyarrow.types.is_time(kind) else pyarrow.duration("us")


def _values(file: File, name: str, column: Any, kind: Any) -> list[Any]:
    try:
        column = column if column.type == kind else column.cast(kind, safe=False)
        return list(column.to_pylist(maps_as_pydicts="strict"))
    except (OverflowError, ValueError, KeyError, TypeError) as error:
        raise InputError(f'{file.name}: cannot read column "{name}" ({error})') from None
