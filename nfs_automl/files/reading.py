"""Open a table, and read it whole with its types guessed, as a command that learns does."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError
from nfs_automl.files.categories import reconcile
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

_RECENT_DAYS = (32_874, 51_136)  # 1990 to 2039, as a spreadsheet counts days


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
    columns = {}
    for name, values in cells.items():
        if kinds.get(name, "categorical") != "categorical":
            advice = f" If the column holds labels, pass {_option(name, 'categorical')}."
            text = TextColumn(name, values, chunk.rows, notation, "" if name in types else advice)
            values = text.times() if kinds[name] == "time" else text.numbers()
        if kinds.get(name) == "continuous" and name not in types and _may_count_days(values):
            source.note(
                f"Column {name!r} is read as numbers. If {values.drop_null()[0]} is a "
                "spreadsheet's count of days, format the column as dates and save it again."
            )
        columns[name] = chunk.series(name, values)
        if kinds.get(name) == "categorical":
            columns[name], remark = reconcile(columns[name])
            if remark:
                source.note(remark)
    for position, name in enumerate(source.names):
        if not name and source.cells(chunk, position).null_count < len(chunk.rows):
            source.note(f"Column {position + 1} has no name, and is left out.")
    return pd.DataFrame(columns, chunk.index, copy=False)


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
    if not source.ends_in_totals(chunk):
        return chunk
    source.note(f"Row {chunk.rows[-1]} holds totals, and is left out.")
    return Chunk(chunk.table.slice(0, len(chunk.rows) - 1), chunk.rows[:-1])


def _may_count_days(numbers: pa.Array) -> bool:
    low, high = pc.min_max(numbers).as_py().values()
    return low is not None and _RECENT_DAYS[0] <= low < high <= _RECENT_DAYS[1]
