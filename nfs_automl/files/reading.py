"""Read a file into frames: whole and with types guessed to learn, in chunks with types known."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError
from nfs_automl.files.categories import reconcile, respell
from nfs_automl.files.conversion import TextColumn, without_missing_marks
from nfs_automl.files.delimited import CsvSource
from nfs_automl.files.formats import is_parquet
from nfs_automl.files.guessing import guess_type
from nfs_automl.files.names import locate
from nfs_automl.files.notation import Notation
from nfs_automl.files.numbers import first_code
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.parquet import ParquetSource
from nfs_automl.files.source import Chunk, Source
from nfs_automl.files.texts import matches
from nfs_automl.table.columns import Column

_TOTALS = r"(?i)^\s*((grand )?totals?|sum):?\s*$"


def open_table(path: Path, expected: Iterable[str], options: ReadOptions) -> Source:
    """Open a CSV or Parquet file. The `expected` column names show which row is the header."""
    if not path.is_file():
        raise InputError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    return ParquetSource(path, options) if is_parquet(path) else CsvSource(path, options, expected)


def read_whole(
    source: Source, types: Mapping[str, str], untouched: Collection[str] = ()
) -> pd.DataFrame:
    """Every named column, indexed by row number, with numbers and dates where text holds them.

    `types` overrides the guess for some columns, and those in `untouched` stay as they are.
    """
    chunk = _without_totals(source, source.whole())
    positions = locate(filter(None, source.names), source.names, source.path)
    cells = {name: source.cells(chunk, position) for name, position in positions.items()}
    kinds = {
        name: _declared_kind(texts, types[name])
        if name in types
        else _guessed_kind(source, name, texts, chunk)
        for name, texts in cells.items()
        if texts.type == "large_string" and name not in untouched
    }
    notation = Notation(source, [positions[n] for n in kinds if kinds[n] != "categorical"])
    index, columns = pd.Index(chunk.rows), {}
    for name, values in cells.items():
        if kinds.get(name, "categorical") != "categorical":
            advice = f" If the column holds labels, pass {_option(name, 'categorical')}."
            text = TextColumn(name, values, chunk.rows, notation, "" if name in types else advice)
            values = text.times() if kinds[name] == "time" else text.numbers()
        columns[name] = _series(name, values, index)
        if kinds.get(name) == "categorical":
            columns[name], remark = reconcile(columns[name])
            if remark:
                source.note(remark)
    for position, name in enumerate(source.names):
        if not name and source.cells(chunk, position).null_count < len(index):
            source.note(f"Column {position + 1} has no name, and is left out.")
    return pd.DataFrame(columns, index, copy=False)


class TypedReader:
    """Reads a file's chunks with the column types stored at `fit`."""

    def __init__(self, source: Source, columns: Sequence[Column]) -> None:
        self._source = source
        self._columns = columns
        self._positions = locate((column.name for column in columns), source.names, source.path)
        self.notation = Notation(
            source, [self._positions[c.name] for c in columns if not c.textual]
        )

    def __iter__(self) -> Iterator[tuple[Chunk, pd.DataFrame]]:
        """Each chunk as the file holds it, and as a frame of the typed columns."""
        for chunk in self._source.chunks():
            index = pd.Index(chunk.rows)
            columns = {column.name: self._read(chunk, column, index) for column in self._columns}
            yield chunk, pd.DataFrame(columns, index, copy=False)

    def _read(self, chunk: Chunk, column: Column, index: pd.Index) -> pd.Series:
        values = self._source.cells(chunk, self._positions[column.name])
        is_text = values.type == "large_string"
        if is_text and not column.textual:
            text = TextColumn(column.name, values, chunk.rows, self.notation)
            values = text.times() if column.type == "time" else text.numbers()
        cells = _series(column.name, values, index)
        return respell(cells, column.levels) if is_text and column.levels else cells


def _guessed_kind(source: Source, name: str, texts: pa.Array, chunk: Chunk) -> str:
    kind = guess_type(texts)
    if kind != "continuous" or (code := first_code(texts)) is None:
        return kind
    source.note(
        f"Column {name!r}, row {chunk.rows[code]}: {texts[code].as_py()!r} looks like a code, so "
        f"the column holds categories. If not, pass {_option(name, 'continuous')}."
    )
    return "categorical"


def _declared_kind(texts: pa.Array, declared: str) -> str:
    """Whether to read text as "continuous" numbers or as "time", or leave it "categorical"."""
    if declared in ("continuous", "time"):
        return declared
    if declared == "categorical":  # as numbers, the codes 12 and 12.0 are one category
        whole = pc.all(matches(without_missing_marks(texts), r"^(0|-?[1-9]\d{0,14})(\.0)?$"))
        return "continuous" if whole.as_py() else declared
    return "categorical" if declared == "multi_value" else guess_type(texts)


def _option(name: str, kind: str) -> str:
    return f"--type {shlex.quote(f'{name}={kind}')}"


def _without_totals(source: Source, chunk: Chunk) -> Chunk:
    """Leave out a last row that starts with a word such as "Total", which no other row has."""
    if source.separator is None:
        return chunk
    label = next(column for column in chunk.table.itercolumns() if column[-1].as_py().strip())
    totals = matches(label, _TOTALS).combine_chunks()
    if totals.true_count > 1 or not totals[-1].as_py():
        return chunk
    source.note(f"Row {chunk.rows[-1]} holds totals, and is left out.")
    return Chunk(chunk.table.slice(0, len(chunk.rows) - 1), chunk.rows[:-1])


def _series(name: str, values: pa.Array, index: pd.Index) -> pd.Series:
    # As floats, long whole numbers with gaps would lose their last digits.
    gappy = pa.types.is_integer(values.type) and values.null_count
    cells = values.to_pandas(date_as_object=False, types_mapper=pd.ArrowDtype if gappy else None)
    cells.index, cells.name = index, name
    return cells
