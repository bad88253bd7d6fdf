"""Parquet files, whose columns come with their types."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nfs_automl.errors import InputError
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.source import Chunk, Source

_CHUNK_CELLS = 2_000_000
_BUFFER_BYTES = 2**16  # without a buffer, a whole row group is read at once
_UNNAMED_INDEX = "__index_level_"


class ParquetSource(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        with _opened(path) as file:
            super().__init__(path, options, file.schema_arrow)
        self.names = ["" if name.startswith(_UNNAMED_INDEX) else name for name in self.names]

    def cells(self, chunk: Chunk, position: int) -> pa.Array:
        # A copy, because if_else in Arrow 21 garbles text that is a slice of a longer array.
        cells = pa.concat_arrays(chunk.table.column(position).chunks)
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.float64())
        elif cells.type in ("string", "large_string", "string_view"):
            cells = cells.cast(pa.large_string())
            marks = pa.array(self.options.missing, pa.string())
            cells = pc.if_else(pc.is_in(cells, marks), None, cells)
        return cells

    def chunks(self) -> Iterator[Chunk]:
        first = 1
        with _opened(self.path) as file:
            for batch in file.iter_batches(max(_CHUNK_CELLS // len(self.names), 256)):
                table, rows = pa.Table.from_batches([batch]), first + np.arange(len(batch))
                first += len(batch)
                kept = ~np.isin(rows, self.options.skip_rows)
                if kept.any():
                    yield Chunk(table if kept.all() else table.filter(kept), rows[kept])


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            yield file
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"Cannot read {path} as Parquet: {error}") from error
