"""A stream's column types, and one batch read through them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from nfs_automl.formulas.keyed import CROSS
from nfs_automl.table.columns import Column, distinct_texts
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target
from nfs_automl.table.values import MISSING_KEY, Keys, Kind, hash_numbers, hash_texts

_TYPED_ROWS, _DIGESTED_ROWS = 10_000, 50
_EXACT_DIGITS, _LONGEST_CODE = 15, 20
_EMPTY = "empty"


@dataclass(frozen=True)
class Schema:
    """How every batch is read."""

    columns: tuple[Column, ...] = ()
    rounded: tuple[str, ...] = ()  # long codes that are compared as floats

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def usable(self) -> list[Column]:
        return [column for column in self.columns if not column.ignored]

    def extended(
        self,
        frame: pd.DataFrame,
        column_types: Mapping[Any, str] | None,
        exclude: Iterable[Any] | None,
    ) -> Schema:
        """With a type for each column that has its first values in `frame`."""
        settled = {c.name: c for c in self.columns if c.ignored != _EMPTY}
        if not any(cells.count() for name, cells in frame.items() if name not in settled):
            return self if self.columns else Schema(tuple(map(_empty, frame.columns)))
        sample = frame.iloc[:: max(len(frame) // _TYPED_ROWS, 1)]
        inferred = infer_columns(sample, column_types, exclude, len(frame))
        declared = {
            n if n in frame else frame.columns[int(n)] for n in map(str, column_types or ())
        }
        columns = tuple(
            settled.get(c.name) or _for_streams(c, sample[c.name], c.name in declared)
            for c in inferred
        )
        new = (c for c in columns if c.name not in settled and c.textual and not c.ignored)
        rounded = [c.name for c in new if _survive_rounding(sample[c.name])]
        return Schema(columns, (*self.rounded, *rounded))


def _empty(name: str) -> Column:
    return Column(name, "continuous", ignored=_EMPTY)


def _for_streams(column: Column, cells: pd.Series, declared: bool) -> Column:
    """One batch does not show that a column stays constant, or that its categories are all in."""
    if column.ignored == "excluded" or (column.ignored == "id-like" and column.is_numeric):
        return column
    if not cells.count():
        return _empty(column.name)
    if (column.type == "binary" and column.textual) or (not declared and _are_codes(column, cells)):
        return Column(column.name, "categorical", textual=True)
    return replace(column, ignored=None)


def _are_codes(column: Column, cells: pd.Series) -> bool:
    """Whole numbers that come as text and repeat may well be followed by "A1"."""
    if not column.is_numeric or column.levels or infer_dtype(cells) != "string":
        return False
    values = np.unique(np.nan_to_num(column.read(cells, Kind.NUMBERS)))
    repeated = column.type != "continuous" or 3 * len(values) <= len(cells)
    return repeated and not (values % 1).any()


def _as_floats(texts: np.ndarray) -> np.ndarray:
    codes = (
        float(text) if _EXACT_DIGITS < len(text) <= _LONGEST_CODE and text.isdecimal() else np.nan
        for text in texts
    )
    return np.fromiter(codes, float, len(texts))


def _survive_rounding(cells: pd.Series) -> bool:
    """Whether there are long codes, such as hashes, that stay distinct as floats.

    One export that passes them through floats would otherwise turn all into new categories.
    """
    floats = _as_floats(pd.unique(distinct_texts(cells)[1]))
    floats = floats[~np.isnan(floats)]
    return 0 < len(floats) == len(np.unique(floats))


def _rounded_keys(cells: pd.Series) -> Keys:
    codes, texts = distinct_texts(cells)
    floats = _as_floats(texts)
    hashes, others = hash_numbers(floats), np.isnan(floats) & (texts != "")
    hashes[others] = hash_texts(texts[others])
    return Keys.from_hashes(np.append(hashes, MISSING_KEY))[codes]


def digest(frame: pd.DataFrame, target: Target) -> str | None:
    """What a batch is known by if it comes again. A few rows may well repeat by chance."""
    if len(frame) < _DIGESTED_ROWS:
        return None
    cells = repr(frame.iloc[:: len(frame) // _DIGESTED_ROWS].to_numpy(object).tolist())
    labels = target.values.tobytes() + target.weights.tobytes()
    return hashlib.sha256(cells.encode() + labels).hexdigest()


class Groups(NamedTuple):
    """Which rows belong to which of `levels`: to one each for keys, and to any for tokens."""

    members: sparse.csr_matrix
    levels: np.ndarray

    @property
    def keys(self) -> Keys:
        return Keys(self.members.indices, self.levels)


class Batch:
    """Reads each column when it is first needed, and only once."""

    def __init__(self, frame: pd.DataFrame, schema: Schema) -> None:
        self.frame, self.schema = frame, schema
        self._table = Table(frame, schema.columns)
        self._groups: dict[tuple[str, ...], Groups] = {}
        # Shared by the matrices of all keys.
        self._ones, self._starts = np.ones(len(frame)), np.arange(len(frame) + 1, dtype=np.int32)

    def __len__(self) -> int:
        return len(self.frame)

    def read(self, name: str, kind: Kind = Kind.NUMBERS) -> Any:
        return self._table.read(name, kind)

    def groups(self, *names: str) -> Groups:
        """The groups of one column, or of the cross of two."""
        if names not in self._groups:
            self._groups[names] = self._grouped(names)
        return self._groups[names]

    def _grouped(self, names: tuple[str, ...]) -> Groups:
        column, cells = self._table.columns[names[0]], self.frame[names[0]]
        if column.type == "multi_value":
            tokens = column.read(cells, Kind.TOKENS)
            return Groups(tokens.counts, hash_texts(tokens.names))
        if len(names) > 1:
            keys = CROSS.function(*(self.groups(name).keys for name in names))
        elif column.name in self.schema.rounded:
            keys = _rounded_keys(cells)
        else:
            keys = column.read(cells, Kind.KEYS)
        layout = self._ones, keys.codes.astype(np.int32), self._starts
        return Groups(sparse.csr_matrix(layout, (len(self), len(keys.levels))), keys.levels)
