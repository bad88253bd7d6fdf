"""Load the table of a command that learns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from nfs_automl.cli.display import remark
from nfs_automl.cli.splits import forward_splits, set_aside
from nfs_automl.errors import InputError, listing
from nfs_automl.files.names import locate
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.reading import open_table, read_whole
from nfs_automl.search.validation import Split
from nfs_automl.table.columns import TYPES


@dataclass(frozen=True)
class Training:
    """What an estimator and its `fit` take, with every column named as the file names it."""

    X: pd.DataFrame  # without the target and the group column
    y: pd.Series
    groups: pd.Series | None
    times: pd.Series | None
    task: str
    exclude: list[str]
    column_types: dict[str, str]

    def splits(self) -> list[Split] | None:
        """Splits that run forward in time, or None to leave them to the estimator."""
        return None if self.times is None else forward_splits(self.times, self.groups)

    def for_report(self, seed: int) -> tuple[Training, Training]:
        """The rows to search, and those to report on."""
        searched, unseen = set_aside(self.y.notna().to_numpy(), self.times, self.groups, seed)
        return self.take(searched), self.take(unseen)

    def take(self, rows: np.ndarray) -> Training:
        return replace(
            self,
            X=self.X.iloc[rows],
            y=self.y.iloc[rows],
            groups=None if self.groups is None else self.groups.iloc[rows],
            times=None if self.times is None else self.times.iloc[rows],
        )


def load_training(
    path: Path,
    options: ReadOptions,
    *,
    target: str,
    task: str = "auto",
    exclude: Sequence[str] | None = None,
    types: Sequence[str] | None = None,
    group: str | None = None,
    time: str | None = None,
) -> Training:
    """Read the labelled table at `path`. The keywords are the command's options, as typed."""
    exclude, declared = exclude or (), dict(map(_parse_type, types or ()))
    named = [name for name in (target, group, time, *exclude, *declared) if name is not None]
    source = open_table(path, named, options)
    actual = {n: source.names[locate([n], source.names, path)[n]] for n in named}
    target, group, time = actual[target], group and actual[group], time and actual[time]
    if target in (group, time):
        raise InputError(f"{target!r} is the target, so it cannot also be --group or --time.")
    excluded = [actual[name] for name in exclude]
    declared = {actual[name]: kind for name, kind in declared.items()}
    task = _task(task, declared.get(target))

    read_as = dict(declared)
    if task != "auto":
        read_as[target] = "continuous" if task == "regression" else "categorical"
    untouched = {name for name in (group, *excluded) if name and name not in (target, time)}
    frame = read_whole(source, read_as, untouched)
    for note in source.notes:
        remark(note)
    y, groups = _labels(frame[target]), frame[group] if group else None
    X = frame.drop(columns=[target, group] if group else target)
    if X.columns.empty:
        raise InputError(f"{path} has no column to learn from, besides {listing(frame.columns)}.")
    return Training(
        X,
        y,
        groups,
        frame[time] if time else None,
        task,
        [name for name in excluded if name in X],
        {name: kind for name, kind in declared.items() if name in X},
    )


def _parse_type(setting: str) -> tuple[str, str]:
    name, _, kind = setting.rpartition("=")
    kind = kind.strip().lower().replace("-", "_")
    if not name or kind not in TYPES:
        raise InputError(f"--type {setting}: write COLUMN=TYPE, with one of {listing(TYPES)}.")
    return name, kind


def _task(task: str, target_type: str | None) -> str:
    implied = {"continuous": "regression", "categorical": "classification"}
    return implied.get(target_type or "", task) if task == "auto" else task


def _labels(y: pd.Series) -> pd.Series:
    if y.isna().all():
        raise InputError(f"The target, {y.name!r}, has no values.")
    if y.dtype.kind == "M":
        raise InputError(f"The target, {y.name!r}, holds dates. Predict a number or a class.")
    if y.hasnans:
        remark(f"Rows with no {y.name!r}, which are not learnt from: {y.isna().sum():,}.")
    return y
