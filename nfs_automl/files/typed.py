"""Read a table in chunks, with the column types stored at `fit`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from nfs_automl.files.categories import recognise, replaced, respell, rival_spelling
from nfs_automl.files.conversion import TextColumn
from nfs_automl.files.names import locate
from nfs_automl.files.notation import Notation
from nfs_automl.files.source import Chunk, Source
from nfs_automl.files.totals import ends_in_totals
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.table.columns import Column
from nfs_automl.table.values import Kind


class TypedReader:
    """Reads `columns` from `source`. For some, `known` has the hashes of the fitted categories."""

    def __init__(
        self,
        source: Source,
        columns: Sequence[Column],
        known: Mapping[str, np.ndarray] | None = None,
    ) -> None:
        self.source = source
        self._columns = columns
        self._known = known or {}
        self._remarked: set[str] = set()
        self._positions = locate((column.name for column in columns), source.names, source.path)
        self.notation = Notation(
            source, [self._positions[column.name] for column in columns if not column.textual]
        )

    @classmethod
    def for_features(cls, source: Source, fitted: FeatureSet) -> TypedReader:
        """Read what `fitted` needs. Columns that it excluded or ignored may be absent."""
        used = fitted.needed
        known: dict[str, np.ndarray] = {}
        for formula, tally in fitted.statistics.items():
            key, kind = [*formula.inputs][-1]  # a statistic within groups names them last
            if key.operator is None and kind == Kind.KEYS:
                known[key.name] = np.union1d(known.get(key.name, tally.keys), tally.keys)
        return cls(source, [c for c in fitted.columns if c.name in used or not c.ignored], known)

    @property
    def text_positions(self) -> set[int]:
        """Where the columns are that were text at `fit`, though they may look like numbers now."""
        return {self._positions[column.name] for column in self._columns if column.textual}

    def __iter__(self) -> Iterator[tuple[Chunk, pd.DataFrame]]:
        """Each chunk as the file holds it, and as a frame of the typed columns."""
        last = None
        for chunk in self.source.chunks():
            columns = {column.name: self._read(chunk, column) for column in self._columns}
            frame = pd.DataFrame(columns, chunk.index, copy=False)
            if last is None and len(columns) > 1 and frame.iloc[0].isna().all():
                self._doubt(chunk.rows[0], "units")
            yield chunk, frame
            last = chunk
        if last is not None and ends_in_totals(last):
            self._doubt(last.rows[-1], "totals")

    def _read(self, chunk: Chunk, column: Column) -> pd.Series:
        values = self.source.cells(chunk, self._positions[column.name])
        if values.type != "large_string":
            return chunk.series(column.name, values)
        if not column.textual:
            text = TextColumn(column.name, values, chunk.rows, self.notation)
            numbers_or_times = text.times() if column.type == "time" else text.numbers()
            return chunk.series(column.name, numbers_or_times)
        if column.type == "time":  # pandas writes 20240131.0 if the column has a blank
            values = pc.replace_substring_regex(values, r"^(\d{8})\.0*$", r"\1")
        cells = chunk.series(column.name, values)
        if column.levels:
            return respell(cells, column.levels)
        return self._categories(column.name, cells) if column.type == "categorical" else cells

    def _categories(self, name: str, cells: pd.Series) -> pd.Series:
        if name in self._known and (spellings := recognise(cells, self._known[name])):
            self.source.note(
                f"Column {name!r} spells categories unlike the training data, in letter "
                "case for example. They are read as the categories that they resemble."
            )
            cells = replaced(cells, spellings)
        if name not in self._remarked and (remark := rival_spelling(cells)):
            self._remarked.add(name)
            self.source.note(remark)
        return cells

    def _doubt(self, row: int, what: str) -> None:
        """A row is never dropped on a guess: results must line up with the user's rows."""
        self.source.note(f"Row {row} may hold {what}. If so, leave it out with --skip-row {row}.")
