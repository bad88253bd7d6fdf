"""Open a table, and read it whole with its types guessed, as a command that learns does."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError
from nfs_automl.files.categories import merge_two, rival_spelling
from nfs_automl.files.conversion import TextColumn, without_missing_marks
from nfs_automl.files.dates import COMPACT_DATE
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
from nfs_automl.files.totals import ends_in_totals, first_sum
from nfs_automl.files.units import without_units

_RECENT_DAYS = (32_874, 51_136)  # 1990 to 2039, as a spreadsheet counts days
_WHOLE_NUMBER = r"^(0|-?[1-9]\d{0,14})(\.0)?$"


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
    chunk = source.whole()
    if len(chunk.rows) > 1 and ends_in_totals(chunk):
        source.note(f"Row {chunk.rows[-1]} holds totals, and is left out.")
        chunk = Chunk(chunk.table[:-1], chunk.rows[:-1])
    positions = locate(filter(None, source.names), source.names, source.path)
    for position, name in enumerate(source.names):
        if not name and source.cells(chunk, position).null_count < len(chunk.rows):
            source.note(f"Column {position + 1} has no name, and is left out.")
    cells = {name: source.cells(chunk, position) for name, position in positions.items()}
    kinds = {
        name: _declared_kind(texts, types[name])
        if name in types
        else _guessed_kind(source, name, texts, chunk)
        for name, texts in cells.items()
        if texts.type == "large_string" and name not in untouched
    }
    converted = [name for name, kind in kinds.items() if kind != "categorical"]
    notation = Notation(source, [positions[name] for name in converted])
    for name in converted:
        advice = f" If the column holds labels, pass {_option(name, 'categorical')}."
        text = TextColumn(name, cells[name], chunk.rows, notation, "" if name in types else advice)
        cells[name] = text.times() if kinds[name] == "time" else text.numbers()
    columns = {name: chunk.series(name, values) for name, values in cells.items()}
    for name, kind in kinds.items():
        if kind == "categorical":
            columns[name] = _reconciled(source, columns[name])
        elif kind == "continuous" and name not in types:
            _remark_on_dates(source, name, cells[name])
    return _without_sums(source, pd.DataFrame(columns, chunk.index, copy=False))


def _guessed_kind(source: Source, name: str, texts: pa.Array, chunk: Chunk) -> str:
    kind = guess_type(without_units(texts, source.options.units))
    if kind != "continuous" or (code := first_code(texts)) is None:
        return kind
    source.note(
        f"Column {name!r}, row {chunk.rows[code]}: {texts[code].as_py()!r} looks like a code, so "
        f"the column holds categories. If not, pass {_option(name, 'continuous')}."
    )
    return "categorical"


def _declared_kind(texts: pa.Array, declared: str) -> str:
    """Whether to read text as "continuous" numbers or as "time", or leave it "categorical"."""
    if declared == "categorical":  # as numbers, the codes 12 and 12.0 are one category
        return "continuous" if _all_match(texts, _WHOLE_NUMBER) else declared
    if declared == "time":  # 20240131 stays the number that a data frame would hold
        return "continuous" if _all_match(texts, COMPACT_DATE) else declared
    if declared in ("binary", "ordinal"):
        return guess_type(texts)
    return "continuous" if declared == "continuous" else "categorical"


def _all_match(texts: pa.Array, pattern: str) -> bool:
    return bool(pc.all(matches(without_missing_marks(texts), pattern)).as_py())


def _reconciled(source: Source, cells: pd.Series) -> pd.Series:
    if not rival_spelling(cells):
        return cells
    merged = merge_two(cells)
    source.note(
        rival_spelling(merged)
        or f"Column {cells.name!r} spells two values in several ways, which are merged."
    )
    return merged


def _remark_on_dates(source: Source, name: str, numbers: pa.Array) -> None:
    low, high = pc.min_max(numbers).as_py().values()
    found = f"Column {name!r} is read as numbers. If {low} is"
    if low is not None and _RECENT_DAYS[0] <= low < high <= _RECENT_DAYS[1]:
        source.note(f"{found} a spreadsheet's count of days, format it as a date and save again.")
    elif _all_match(pa.array([str(low), str(high)]), COMPACT_DATE):
        source.note(f"{found} a date, pass {_option(name, 'time')}.")


def _without_sums(source: Source, frame: pd.DataFrame) -> pd.DataFrame:
    for name, cells in frame.items():
        if (row := first_sum(cells)) is not None:
            source.note(
                f"Row {row} holds the total of {name!r}. It and any later rows are left out."
            )
            return frame.loc[: row - 1]
    return frame


def _option(name: str, kind: str) -> str:
    return f"--type {shlex.quote(f'{name}={kind}')}"
