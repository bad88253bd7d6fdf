"""Parquet files, whose columns come with their types."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nfs_automl.errors import InputError
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.source import CHUNK_ROWS, Chunk, Source

_CHUNK_CELLS = 2_000_000
_BUFFER_BYTES = 2**16  # without a buffer, a whole row group is read at once
_UNNAMED_INDEX = "__index_level_"


class ParquetSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        with _opened(path) as file:
            super().__init__(path, options, file.schema_arrow)
        self.names = ["" if name.startswith(_UNNAMED_INDEX) else name for name in self.names]

    def values(self, chunk: Chunk, position: int) -> pa.Array:
        # A copy, because if_else in Arrow 21 garbles text that is a slice of a longer array.
        values = pa.concat_arrays(chunk.table.column(position).chunks)
        if pa.types.is_decimal(values.type):
            return values.cast(pa.float64())
        if values.type in ("string", "string_view"):
            return values.cast(pa.large_string())
        return values

    def _blocks(self) -> Iterator[Chunk]:
        first, length = 1, min(max(_CHUNK_CELLS // len(self.names), 256), CHUNK_ROWS)
        with _opened(self.path) as file:
            for batch in file.iter_batches(length):
                yield Chunk(pa.Table.from_batches([batch]), first + np.arange(len(batch)))
                first += len(batch)


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
