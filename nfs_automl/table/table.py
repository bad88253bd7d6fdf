"""A frame seen through its column types."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.table.columns import Column
from nfs_automl.table.target import Target
from nfs_automl.table.values import Kind, combine_hashes, hash_exactly


class Table:
    """Reads each column when it is first needed, and only once.

    `identity` names the columns that tell rows apart: see `row_hashes`.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        columns: Iterable[Column],
        target: Target | None = None,
        identity: Sequence[str] = (),
    ) -> None:
        self.frame = frame
        self.columns = {column.name: column for column in columns}
        self.target = target
        self.identity = tuple(identity)
        self._cells: dict[str, pd.Series] = {}
        self._views: dict[tuple[str, Kind], Any] = {}
        self._row_hashes: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def usable(self) -> list[Column]:
        return [column for column in self.columns.values() if not column.ignored]

    def read(self, name: str, kind: Kind) -> Any:
        """A column's values, which the caller must not change."""
        if (name, kind) not in self._views:
            if name not in self._cells:  # pandas takes longer to find a column than to read a row
                self._cells[name] = self.frame[name]
            self._views[name, kind] = self.columns[name].read(self._cells[name], kind)
        return self._views[name, kind]

    def row_hashes(self) -> np.ndarray:
        """A hash of each row's own values: the same in any batch, container or file format."""
        if self._row_hashes is None:
            self._row_hashes = self.hashes_of(self.identity)
        return self._row_hashes

    def hashes_of(self, names: Iterable[str], rows: slice = slice(None)) -> np.ndarray:
        """A hash of the values that each of `rows` has in the named columns."""
        hashes = np.zeros(len(range(len(self))[rows]), np.uint64)
        for name in names:
            hashes = combine_hashes(hashes, self._cell_hashes(self.columns[name], rows))
        return hashes

    def _cell_hashes(self, column: Column, rows: slice) -> np.ndarray:
        if column.textual:
            return self.read(column.name, Kind.KEYS)[rows].hashes
        numbers = self.read(column.name, Kind.NUMBERS)[rows]
        if column.type == "time":
            return hash_exactly(np.floor(numbers))
        with np.errstate(over="ignore"):
            return hash_exactly(numbers.astype(np.float32))

    def take(self, rows: np.ndarray | slice) -> Table:
        """Some of the rows, keeping whatever has been read of them."""
        target = None if self.target is None else self.target[rows]
        part = Table(self.frame.iloc[rows], self.columns.values(), target, self.identity)
        part._views = {key: view[rows] for key, view in self._views.items()}
        part._row_hashes = None if self._row_hashes is None else self._row_hashes[rows]
        return part
