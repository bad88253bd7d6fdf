"""A data set in the format of the lifelong AutoML challenge (AutoML3, NeurIPS 2018)."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError, listing
from nfs_automl.table.columns import is_missing_mark
from nfs_automl.table.frames import MAX_COLUMNS

TYPES = {
    "time": "time",
    "numerical": "continuous",
    "categorical": "categorical",
    "multi-value": "multi_value",
}
_BLOCK_BYTES = 2**23
_SHOWN_CHARACTERS = 40


class ChallengeFolder:
    """Checks the folder's layout at once, and reads a batch when it is asked for."""

    classes, reordered = np.array([0, 1]), False

    def __init__(self, folder: Path) -> None:
        self.name = _data_set_name(folder)
        self._stem = folder / self.name
        self.column_types = _read_types(self._file("feat.type"))
        self.time_budget = _read_budget(self._file("public.info"))
        pattern = re.compile(rf"{re.escape(self.name)}_test([1-9]\d{{0,5}})\.(data|solution)")
        found = (pattern.fullmatch(path.name) for path in folder.iterdir())
        last = max((int(match[1]) for match in found if match), default=1)
        self._parts = ["train1", *(f"test{number}" for number in range(1, last + 1))]
        for part in self._parts:
            self._file(f"{part}.data")
            if part != self._parts[-1]:  # nothing comes after the last batch, to need its labels
                self._file(f"{part}.solution")
        self.first_file = self._file("train1.data")

    def __len__(self) -> int:
        return len(self._parts)

    def rows(self, batch: int) -> pd.DataFrame:
        return _read_rows(self._file(f"{self._parts[batch]}.data"), self.column_types)

    def labels(self, batch: int, n_rows: int) -> np.ndarray | None:
        path = Path(f"{self._stem}_{self._parts[batch]}.solution")
        return _read_labels(path, n_rows) if batch < len(self) - 1 or path.exists() else None

    def _file(self, ending: str) -> Path:
        path = Path(f"{self._stem}_{ending}")
        if not path.is_file():
            raise InputError(f"{path} is missing. The challenge's format needs it.")
        return path


def _data_set_name(folder: Path) -> str:
    for ending in ("_train1.data", "_feat.type", "_public.info"):
        names = sorted(p.name.removesuffix(ending) for p in folder.glob(f"[!.]*{ending}"))
        if len(names) > 1:
            raise InputError(f"{folder} holds the data sets {listing(names)}. Give each a folder.")
        if names:
            return names[0]
    inner = sorted({str(path.parent) for path in folder.glob("*/*_train1.data")})
    advice = f"Name one of {listing(inner)}." if inner else "Name a data set's own folder."
    raise InputError(f"{folder} holds no NAME_train1.data. {advice}")


def _blocks(path: Path) -> Iterator[tuple[np.ndarray, pa.Array]]:
    """The lines that are not blank, trimmed, and their numbers."""
    first = 1
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        while lines := file.readlines(_BLOCK_BYTES):
            try:
                texts = pc.ascii_trim_whitespace(pa.array(lines, pa.large_string()))
            except UnicodeError as error:
                line = first + lines.index(error.args[1])
                raise _fault(path, line, "this is not UTF-8 text. Save it so") from None
            filled = pc.not_equal(texts, "")
            if pc.any(filled).as_py():
                yield (
                    first + pc.indices_nonzero(filled).to_numpy().astype(int),
                    texts.filter(filled),
                )
            first += len(lines)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for numbers, texts in _blocks(path):
        yield from zip(numbers.tolist(), texts.to_pylist())


def _fault(path: Path, line: int, problem: str) -> InputError:
    return InputError(f"{path}, line {line}: {problem}.")


def _shown(text: str) -> str:
    return repr(text[:_SHOWN_CHARACTERS] + "..." * (len(text) > _SHOWN_CHARACTERS))


def _read_types(path: Path) -> dict[str, str]:
    types: dict[str, str] = {}
    for line, text in _lines(path):
        if (kind := text.lower().replace("_", "-")) not in TYPES:
            choices = "Time, Numerical, Categorical or Multi-value"
            raise _fault(path, line, f"{_shown(text)} is not a type. Write {choices}")
        if len(types) == MAX_COLUMNS:
            raise _fault(path, line, f"the limit is {MAX_COLUMNS:,} columns")
        types[f"column_{len(types) + 1}"] = TYPES[kind]
    if not types:
        raise _fault(path, 1, "the file is empty. Write each column's type on a line")
    return types


def _read_budget(path: Path) -> float | None:
    budget = None
    for line, text in _lines(path):
        key, equals, value = (part.strip(" \t'\"") for part in text.partition("="))
        if not equals:
            raise _fault(path, line, f"{_shown(text)} is not of the form key = value")
        if key.lower() == "time_budget":
            budget = _number(value)
            if budget is None or not 0 < budget < math.inf:
                raise _fault(path, line, f"time_budget is {_shown(value)}. Write it in seconds")
    return budget


def _number(text: str) -> float | None:
    try:
        return math.nan if is_missing_mark(text) else float(text)
    except ValueError:
        return None


def _numbers(cells: pa.Array, path: Path, lines: np.ndarray, what: str) -> pa.Array:
    try:
        return cells.cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = [_number(text) for text in cells.to_pylist()]
    if None in numbers:
        row = numbers.index(None)
        raise _fault(path, lines[row], f"{what} is {_shown(cells[row].as_py())}, not a number")
    return pa.array(numbers, pa.float64())


def _read_rows(path: Path, types: dict[str, str]) -> pd.DataFrame:
    columns: dict[str, list[pa.Array]] = {name: [] for name in types}
    for lines, texts in _blocks(path):
        rows = pc.ascii_split_whitespace(texts)
        widths = pc.list_value_length(rows).to_numpy()
        if len(wrong := np.flatnonzero(widths != len(types))):
            raise _fault(
                path,
                lines[wrong[0]],
                f"there are {widths[wrong[0]]} values, and the .type file has {len(types)} "
                "columns. Separate values by spaces, and write NaN for a missing one",
            )
        for position, (name, kind) in enumerate(types.items()):
            cells = pc.list_element(rows, position)
            if kind in ("time", "continuous"):
                cells = _numbers(cells, path, lines, f"value {position + 1}")
            columns[name].append(cells)
    if not any(columns.values()):
        raise _fault(path, 1, "the file is empty")
    return pd.DataFrame({name: _series(columns.pop(name)) for name in types}, copy=False)


def _series(parts: list[pa.Array]) -> pd.Series:
    cells = pa.concat_arrays(parts)
    if cells.type == pa.float64():
        return cells.to_pandas()
    missing = pc.is_in(cells, pa.array(["NaN", "nan", "NAN"], cells.type))
    return pd.Series(pd.arrays.ArrowExtensionArray(pc.if_else(missing, None, cells)))


def _read_labels(path: Path, n_rows: int) -> np.ndarray:
    labels, lines = [np.zeros(0)], [np.zeros(0, int)]
    for numbers, texts in _blocks(path):
        values = _numbers(texts, path, numbers, "the label").to_numpy()
        if len(wrong := np.flatnonzero((values != 0) & (values != 1))):
            text = _shown(texts[int(wrong[0])].as_py())
            raise _fault(path, numbers[wrong[0]], f"the label is {text}. Write 0 or 1")
        labels.append(values)
        lines.append(numbers)
    numbered = np.concatenate(lines)
    if len(numbered) != n_rows:
        line = numbered[n_rows] if len(numbered) > n_rows else numbered.max(initial=0) + 1
        rows = f"{path.with_suffix('.data').name} has {n_rows:,} rows"
        raise _fault(path, line, f"there are {len(numbered):,} labels, and {rows}")
    return np.concatenate(labels).astype(int)
