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

from nfs_automl.errors import InputError
from nfs_automl.files.options import ReadOptions
from nfs_automl.table.frames import MAX_COLUMNS


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows, exactly as the file holds them."""

    table: pa.Table
    rows: np.ndarray  # each row's number, as a spreadsheet would show it

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.rows)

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
    def chunks(self) -> Iterator[Chunk]:
        """The rows, from the first."""

    @abstractmethod
    def cells(self, chunk: Chunk, position: int) -> pa.Array:
        """A column's values, with nulls where they are missing."""

    def ends_in_totals(self, chunk: Chunk) -> bool:
        """Whether the last row looks like a spreadsheet's totals."""
        return False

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
