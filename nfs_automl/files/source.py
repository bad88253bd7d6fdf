"""A table in a file, as a stream of chunks."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError
from nfs_automl.files.options import ReadOptions
from nfs_automl.table.frames import MAX_COLUMNS

CHUNK_ROWS = 65_536  # bounds the memory of new columns, however short the file's own rows are
_MARKABLE = (
    pa.types.is_large_string,
    pa.types.is_dictionary,
    pa.types.is_integer,
    pa.types.is_floating,
)


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, exactly as the file holds them."""

    table: pa.Table
    rows: np.ndarray  # each row's number, as a spreadsheet would show it

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.rows)

    def take(self, positions: np.ndarray) -> Chunk:
        """The rows at these positions, which ascend."""
        if len(positions) == len(self.rows):
            return self
        return Chunk(self.table.take(positions), self.rows[positions])

    def series(self, name: str, values: pa.Array) -> pd.Series:
        """One value for each row, indexed so that any later message names the right row."""
        # As floats, long whole numbers with gaps would lose their last digits.
        exact = pd.ArrowDtype if pa.types.is_integer(values.type) and values.null_count else None
        cells = values.to_pandas(date_as_object=False, types_mapper=exact)
        cells.index, cells.name = self.index, name
        return cells


class Source(ABC):
    """A file that can be read any number of times."""

    separator: str | None = None  # None if the format is not text

    def __init__(self, path: Path, options: ReadOptions, schema: pa.Schema) -> None:
        if len(schema) > MAX_COLUMNS:
            raise InputError(
                f"{path} has {len(schema):,} columns and the limit is {MAX_COLUMNS:,}. "
                "Select the relevant ones first."
            )
        self.path = path
        self.options = options
        self.schema = schema
        self.names: list[str] = schema.names  # empty for a column that has no name
        self.notes: list[str] = []  # what was passed over, for the user to see

    @abstractmethod
    def _blocks(self) -> Iterator[Chunk]:
        """The rows, in whatever lengths suit the format."""

    @abstractmethod
    def values(self, chunk: Chunk, position: int) -> pa.Array:
        """A column's values, with nulls where the format itself says that there is none."""

    def chunks(self) -> Iterator[Chunk]:
        """The rows from the first, without those that the user skips. No chunk is empty."""
        for block in self._blocks():
            kept = np.flatnonzero(~np.isin(block.rows, self.options.skip_rows))
            for start in range(0, len(kept), CHUNK_ROWS):
                yield block.take(kept[start : start + CHUNK_ROWS])

    def cells(self, chunk: Chunk, position: int) -> pa.Array:
        """A column's values, with nulls too for those that the user counts as missing."""
        values = self.values(chunk, position)
        if not (self.options.missing and any(kind(values.type) for kind in _MARKABLE)):
            return values
        zeros = ("", ".0", ".00", ",0", ",00")  # -999 is often saved as -999.0
        marks = pa.array([mark + ending for mark in self.options.missing for ending in zeros])
        return pc.if_else(pc.is_in(values.cast(pa.large_string()), marks), None, values)

    def whole(self) -> Chunk:
        chunks = list(self.chunks())
        if not chunks:
            raise InputError(f"{self.path} has column names but no rows.")
        return Chunk(
            pa.concat_tables(chunk.table for chunk in chunks),
            np.concatenate([chunk.rows for chunk in chunks]),
        )

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
