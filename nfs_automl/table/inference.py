"""Decide each column's type, and which columns are of no use."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from nfs_automl.errors import InputError, listing
from nfs_automl.table.columns import (
    TOKEN_SEPARATORS,
    TYPES,
    Column,
    distinct_texts,
    is_missing_mark,
    parse_numbers,
    parse_times,
)
from nfs_automl.table.values import Kind

_MAX_ORDINAL_LEVELS = 32
_MIN_ROWS_TO_CALL_ID = 50
_EXACT_INTEGERS = 2**53
_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_TIME_NAME = re.compile(r"time|date|epoch|(^|_)ts$|_at$", re.IGNORECASE)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_PADDED_CODE = re.compile(r"0\d")


def infer_columns(
    frame: pd.DataFrame,
    column_types: Mapping[Any, str] | None = None,
    exclude: Iterable[Any] | None = None,
    sampled_from: int = 0,
) -> list[Column]:
    """Type every column of `frame`, which may be a sample of `sampled_from` rows.

    `column_types` and `exclude` refer to columns by name or by position.
    """
    if not isinstance(column_types or {}, Mapping):
        raise InputError(f"column_types is {column_types!r}. Give a dict from column to type.")
    for name, kind in (column_types or {}).items():
        if kind not in TYPES:
            raise InputError(f"Column {name!r} has type {kind!r}. Choose from {listing(TYPES)}.")
    declared = {_resolve(frame, n, "column_types"): t for n, t in (column_types or {}).items()}
    if isinstance(exclude, Iterator):  # a second fit would find it empty, and search them all
        raise InputError("exclude is an iterator, which can be read only once. Pass a list.")
    excluded = [] if exclude is None else exclude if is_list_like(exclude) else [exclude]
    skipped = {_resolve(frame, name, "exclude") for name in excluded}
    return [
        Column(name, "categorical", textual=True, ignored="excluded")
        if name in skipped
        else _infer(name, cells, declared.get(name), max(sampled_from, len(frame)))
        for name, cells in frame.items()
    ]


def _resolve(frame: pd.DataFrame, column: Any, setting: str) -> str:
    if str(column) in frame.columns:
        return str(column)
    if str(column).isdecimal() and int(column) < frame.shape[1]:
        return frame.columns[int(column)]
    raise InputError(
        f"{setting} names {column!r}, which is not a column. Choose from {listing(frame.columns)}."
    )


def _infer(name: str, cells: pd.Series, declared: str | None, all_rows: int) -> Column:
    column = _typed(name, cells, declared)
    if declared or column.ignored or not _is_id_like(column, cells, all_rows):
        return column
    return replace(column, ignored="id-like")


def _is_id_like(column: Column, cells: pd.Series, all_rows: int) -> bool:
    """Text that hardly repeats, or distinct whole numbers that count rows or are named as an id."""
    if len(cells) < _MIN_ROWS_TO_CALL_ID:
        return False
    if column.type == "categorical":
        rows_per_key = np.bincount(column.read(cells, Kind.KEYS).codes)
        # A sample holds fewer of a key's repeats than the table does.
        return len(cells) - int(np.count_nonzero(rows_per_key)) <= 0.05 * len(cells) ** 2 / all_rows
    if column.type != "continuous":
        return False
    values = column.read(cells, Kind.NUMBERS)
    if (values != np.rint(values)).any() or len(pd.unique(values)) < len(values):
        return False
    return bool(np.ptp(values) < 3 * all_rows or _ID_NAME.search(column.name))


def _typed(name: str, cells: pd.Series, declared: str | None) -> Column:
    if cells.dtype == object:
        cells = cells.infer_objects()
    if cells.dtype.kind == "c":
        raise InputError(f"Complex data not supported: split column {name!r} into its two parts.")
    if declared == "time" or (declared is None and cells.dtype.kind == "M"):
        return _time_column(name, cells)
    if cells.dtype.kind in "biufm" and declared != "multi_value":
        return _number_column(name, cells, declared)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        categories = cells.dtype.categories
        if cells.dtype.ordered and declared in (None, "ordinal"):
            levels = distinct_texts(categories.to_series())[1]
            return Column(name, "ordinal", textual=True, levels=tuple(pd.unique(levels)))
        if categories.dtype.kind in "biuf" and declared != "multi_value":
            numbers = cells.astype(float if cells.hasnans else categories.dtype)
            return _number_column(name, numbers, declared or "categorical")
    return _text_column(name, cells, declared)


def _number_column(name: str, cells: pd.Series, declared: str | None) -> Column:
    if cells.dtype.kind in "iu" and declared in (None, "categorical") and _are_long_codes(cells):
        return _text_column(name, cells, "categorical")
    values = Column(name, declared or "continuous").read(cells, Kind.NUMBERS)
    present = values[~np.isnan(values)]
    distinct = np.unique(present)
    if len(distinct) + (len(present) < len(values)) < 2:
        return Column(name, declared or "continuous", ignored="constant")
    if declared:
        return Column(name, declared)
    if len(distinct) <= 2:
        return Column(name, "binary")
    whole = (distinct == np.rint(distinct)).all()
    if whole and len(distinct) <= _MAX_ORDINAL_LEVELS:
        return Column(name, "ordinal")
    if cells.dtype.kind in "iuf" and (_are_compact_dates(cells) or _are_timestamps(name, distinct)):
        return _time_column(name, cells)
    return Column(name, "continuous")


def _are_compact_dates(numbers: pd.Series) -> bool:
    """Whether these are dates written without dashes, such as 20240131."""
    in_range = numbers.min() > 19e6 and numbers.max() < 22e6
    return bool(in_range) and not parse_times(distinct_texts(numbers)[1]).hasnans


def _are_timestamps(name: str, distinct: np.ndarray) -> bool:
    """Whether the name says so, and as Unix seconds or milliseconds all lie in 1989 to 2096."""
    in_range = any(distinct[0] > 6e8 * ticks and distinct[-1] < 4e9 * ticks for ticks in (1, 1e3))
    return in_range and bool(_TIME_NAME.search(name))


def _are_long_codes(integers: pd.Series) -> bool:
    """Whether these are hashes or the like, which floats would merge."""
    return bool((integers.abs() > _EXACT_INTEGERS).any())


def _time_column(name: str, cells: pd.Series) -> Column:
    compact = cells.dtype.kind in "iuf" and cells.notna().any() and _are_compact_dates(cells)
    column = Column(name, "time", textual=bool(compact), zone=_zone(cells))
    seconds = column.read(cells, Kind.NUMBERS)
    if len(pd.unique(seconds)) < 2:
        return replace(column, ignored="constant")
    if cells.dtype.kind in "iuf" and not compact:
        # 1e11 seconds is past the year 5000, so larger numbers count a finer unit.
        size = np.nanmedian(np.abs(seconds))
        return replace(column, ticks=1000.0 ** sum(size > limit for limit in (1e11, 1e14, 1e17)))
    return column


def _zone(cells: pd.Series) -> str | None:
    zone = pd.DatetimeIndex(cells.iloc[:1]).tz if cells.dtype.kind == "M" else None
    if zone is None:
        return None
    offset = zone.utcoffset(None)
    if offset is not None:
        return str(timezone(offset))
    return f"dateutil/{zone._filename}" if hasattr(zone, "_filename") else str(zone)


def _text_column(name: str, cells: pd.Series, declared: str | None) -> Column:
    codes, texts = distinct_texts(cells)
    texts = pd.unique(texts[np.unique(codes[codes >= 0])])
    free = declared is None and not isinstance(cells.dtype, pd.CategoricalDtype)
    filled = np.array([text for text in texts if not is_missing_mark(text)], dtype=object)
    if declared == "continuous":
        return _number_column(name, cells, declared)
    if (free or declared in ("binary", "ordinal")) and _are_numbers(filled):
        return _number_column(name, cells, declared)
    if free and _are_dates(filled):
        return _time_column(name, cells)
    if declared == "ordinal" or (declared == "binary" and len(texts) > 2):
        raise InputError(
            f"Column {name!r} is declared {declared}, but its values {listing(texts, 5)} have no "
            "known order. Declare it categorical, or give it as numbers or ordered categories."
        )
    column = Column(name, declared or "categorical", textual=True)
    if len(texts) + (codes < 0).any() < 2:
        return replace(column, ignored="constant")
    if len(texts) == 2 and declared in (None, "binary"):
        return replace(column, type="binary", levels=tuple(sorted(texts)))
    if declared is None and _are_token_lists(texts):
        return replace(column, type="multi_value")
    return column


def _are_numbers(texts: np.ndarray) -> bool:
    if not len(texts) or np.isnan(parse_numbers(texts)).any():
        return False
    return not any(
        _PADDED_CODE.match(text) or (len(text) > 15 and text.isdigit()) for text in texts
    )


def _are_dates(texts: np.ndarray) -> bool:
    return len(texts) > 0 and all(map(_ISO_DAY.match, texts)) and not parse_times(texts).hasnans


def _are_token_lists(texts: np.ndarray) -> bool:
    """Whether many cells hold separators, and the pieces recur between cells."""
    cells = [re.split(TOKEN_SEPARATORS, text) for text in texts[:2000]]
    tokens = [token for cell in cells for token in cell]
    return 5 * sum(len(cell) > 1 for cell in cells) >= len(cells) > 0 and (
        len(set(tokens)) <= 0.7 * len(tokens)
    )
