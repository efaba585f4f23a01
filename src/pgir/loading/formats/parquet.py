"""Parquet files, a few rows at a time."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from pgir.errors import InputError
from pgir.extras import require
from pgir.loading.formats import files
from pgir.loading.formats.files import File
from pgir.loading.formats.records import Literal, Reading, Record

_BATCH_ROWS = 500
_CONTROL_BYTES = re.compile("[\0-\x08\x0e-\x1f]")
_MICROSECONDS = {"day": 86_400 * 10**6, "s": 10**6, "ms": 1000, "us": 1}
# The calendar repeats itself every 400 years.
_MICROSECONDS_IN_400_YEARS = 146_097 * _MICROSECONDS["day"]


def read_parquet(file: File, reading: Reading) -> Iterator[Record]:
    require("parquet")
    import pyarrow
    import pyarrow.parquet

    origin, number = f"{file.name}, row", 0
    with files.seekable(file) as stored:
        try:
            table = pyarrow.parquet.ParquetFile(
                stored,
                buffer_size=2**20,
                coerce_int96_timestamp_unit="us",
                page_checksum_verification=True,
            )
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            files.refuse_a_bomb(file.name, file.size, sum(g.total_byte_size for g in groups))
            types = _column_types(file, table, reading.notes)
            for batch in table.iter_batches(batch_size=_BATCH_ROWS):
                size = batch.nbytes // max(len(batch), 1)
                columns = [_values(file, name, batch[name], kind) for name, kind in types.items()]
                for values in zip(*columns, strict=True):
                    number += 1
                    yield dict(zip(types, values, strict=True)), origin, number, size
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{file.name}: not a readable Parquet file ({cause})") from None


def _column_types(file: File, table: Any, notes: list[str]) -> dict[str, Any]:
    """The Arrow type to read each column as."""
    import pyarrow

    types = {}
    for field in table.schema_arrow:
        if field.name in types:
            raise InputError(f'{file.name}: two columns are called "{field.name}"', "Rename one.")
        is_text = "binary" in str(field.type) and not field.type.num_fields
        is_text = is_text and _holds_text(table, field.name)
        types[field.name] = pyarrow.large_string() if is_text else _in_microseconds(field.type)
        if re.search(r"metadata: \w*binary.*value: |parquet\.variant", str(field.type)):
            notes.append(f'Column "{field.name}" is a Variant, and is kept in its binary encoding.')
    return types


def _holds_text(table: Any, name: str) -> bool:
    """Older writers store text as plain bytes."""
    try:
        return not any(
            _CONTROL_BYTES.search(value.decode())
            for batch in table.iter_batches(batch_size=_BATCH_ROWS, columns=[name])
            for value in batch[name].to_pylist()
            if isinstance(value, bytes)
        )
    except UnicodeDecodeError:
        return False


def _in_microseconds(kind: Any) -> Any:
    """Neither Python nor PostgreSQL keeps nanoseconds."""
    import pyarrow
    from pyarrow import types

    def inner(field: Any) -> Any:
        return field.with_type(_in_microseconds(field.type))

    if "[ns" not in str(kind):
        return kind
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_time(kind):
        return pyarrow.time64("us")
    if types.is_duration(kind):
        return pyarrow.duration("us")
    if types.is_struct(kind):
        return pyarrow.struct(map(inner, kind))
    if types.is_map(kind):
        return pyarrow.map_(inner(kind.key_field), inner(kind.item_field))
    return pyarrow.large_list(inner(kind.value_field)) if hasattr(kind, "value_field") else kind


def _values(file: File, name: str, column: Any, kind: Any) -> list[Any]:
    if column.type != kind:
        column = column.cast(kind, safe=False)
    try:
        try:
            return list(column.to_pylist(maps_as_pydicts="strict"))
        except OverflowError:
            return list(map(_in_any_year, column))
    except (OverflowError, ValueError, KeyError, TypeError) as error:
        raise InputError(f'{file.name}: cannot read column "{name}" ({error})') from None


def _in_any_year(scalar: Any) -> Any:
    from pyarrow import types

    kind = scalar.type
    if not scalar.is_valid:
        return None
    if types.is_date32(kind) or types.is_timestamp(kind):
        unit = getattr(kind, "unit", "day")
        sql_type = "date" if unit == "day" else "timestamptz" if kind.tz else "timestamp"
        # Writers mean "never" by the highest or lowest number that the type can hold.
        if abs(scalar.value) >= 2 ** (kind.bit_width - 1) - 1:
            return Literal(sql_type, "infinity" if scalar.value > 0 else "-infinity")
        return _moment(scalar.value * _MICROSECONDS[unit], sql_type)
    if types.is_struct(kind):
        return {name: _in_any_year(value) for name, value in scalar.items()}
    if types.is_map(kind):
        return {_in_any_year(pair[0]): _in_any_year(pair[1]) for pair in scalar.values}
    return list(map(_in_any_year, scalar.values)) if types.is_nested(kind) else scalar.as_py()


def _moment(microseconds: int, sql_type: str) -> Literal:
    """A time since 1970, in any year. Python's own end with 9999."""
    cycles, rest = divmod(microseconds, _MICROSECONDS_IN_400_YEARS)
    alike = datetime(1970, 1, 1) + timedelta(microseconds=rest)
    year = alike.year + 400 * cycles
    if not -4712 <= year <= (5_874_897 if sql_type == "date" else 294_276):
        raise ValueError(f"a value reads as the year {year}, which PostgreSQL cannot store")
    clock = {"date": "", "timestamp": " %H:%M:%S.%f", "timestamptz": " %H:%M:%S.%f+00"}[sql_type]
    written, era = (year, "") if year > 0 else (1 - year, " BC")
    return Literal(sql_type, f"{written:04}{alike.strftime('-%m-%d' + clock)}{era}")
