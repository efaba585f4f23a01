"""Parquet files, a few rows at a time."""

from collections.abc import Iterator

from pgir.errors import InputError
from pgir.loading.formats import files
from pgir.loading.formats.extras import import_extra
from pgir.loading.formats.files import File
from pgir.loading.formats.records import Reading, Record


def read_parquet(file: File, reading: Reading) -> Iterator[Record]:
    arrow = import_extra("pyarrow", "parquet")
    origin, number = f"{file.name}, row", 0
    with files.seekable(file) as stored:
        try:
            table = import_extra("pyarrow.parquet", "parquet").ParquetFile(
                stored, buffer_size=2**20
            )
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            files.refuse_a_bomb(file.name, file.size, sum(g.total_byte_size for g in groups))
            for batch in table.iter_batches(batch_size=500):
                size = batch.nbytes // max(len(batch), 1)
                for values in batch.to_pylist():
                    number += 1
                    yield values, origin, number, size
        except arrow.ArrowException as error:
            raise InputError(f"{file.name}: not a readable Parquet file ({error})") from None
