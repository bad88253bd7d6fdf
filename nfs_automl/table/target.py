"""The label, with the weights and groups that go with it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.errors import InputError, listing
from nfs_automl.table.columns import Column, distinct_texts, is_missing_mark, parse_numbers
from nfs_automl.table.frames import is_dask
from nfs_automl.table.values import Kind

TASKS = ("auto", "classification", "regression")


@dataclass(frozen=True)
class Target:
    """Labels as numbers. A row that has no label has weight 0."""

    values: np.ndarray  # the label itself, or its position in `classes`
    weights: np.ndarray
    classes: np.ndarray | None = None
    groups: np.ndarray | None = None

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    @property
    def labels(self) -> np.ndarray:
        """The labels as the user gave them."""
        return self.values if self.classes is None else self.classes[self.values]

    def among(self, rows: np.ndarray) -> Target:
        """With only the classes of `rows`, numbered without gaps. Other rows' values are void."""
        if self.classes is None:
            return self
        present = np.unique(self.values[rows])
        values = present.searchsorted(self.values).clip(max=len(present) - 1)
        return replace(self, values=values, classes=self.classes[present])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Target:
        groups = None if self.groups is None else self.groups[rows]
        return Target(self.values[rows], self.weights[rows], self.classes, groups)


def read_target(
    y: Any, n_rows: int, task: str = "auto", sample_weight: Any = None, groups: Any = None
) -> Target:
    """Check and convert a label, which is matched to the table's rows by position."""
    if task not in TASKS:
        raise InputError(f"task is {task!r}. Choose from {listing(TASKS)}.")
    if y is None:
        raise InputError("The search requires y to be passed, but the target y is None.")
    labels = _vector(y, n_rows, "y")
    if labels.dtype.kind == "c":
        raise InputError("Complex data not supported: y must be real numbers or class labels.")
    if task == "auto":
        task = _infer_task(labels)
    classes = None
    if task == "regression":
        values = Column("y", "continuous").read(labels, Kind.NUMBERS)
        labelled = ~np.isnan(values)
    else:
        labelled, values = has_label(labels), np.zeros(n_rows, np.intp)
        values[labelled], distinct = pd.factorize(labels[labelled], sort=True)
        classes = pd.Series(np.asarray(distinct)).infer_objects().to_numpy()
    if not labelled.any():
        raise InputError("Every label in y is missing. Pass at least some labelled rows.")
    if groups is not None:
        groups = pd.factorize(_vector(groups, n_rows, "groups"), use_na_sentinel=False)[0]
    weights = read_weights(sample_weight, n_rows)
    if not weights.any():
        raise InputError("Every sample weight is zero. Give at least some rows a positive weight.")
    if not weights[labelled].any():
        raise InputError("No row has both a label and a weight. Pass at least some that do.")
    weights = weights * labelled / weights[weights > 0].mean()
    return Target(np.where(labelled, values, 0), weights, classes, groups)


def read_part(labels: pd.Series, weights: np.ndarray, classes: np.ndarray | None) -> Target:
    """Any part of a target, even one with no label. Classes not among `classes` become one more."""
    if classes is None:
        values = Column("y", "continuous").read(labels, Kind.NUMBERS)
        return Target(np.nan_to_num(values), weights * ~np.isnan(values))
    values = pd.Index(classes).get_indexer(labels) % (len(classes) + 1)
    return Target(values, weights * has_label(labels), np.array([*classes, ""], dtype=object))


def refuse_continuous(classes: Iterable[Any]) -> None:
    """Stop a classifier that was given fractions, in the words that scikit-learn expects."""
    if any(isinstance(label, (float, np.floating)) and label % 1 for label in classes):
        raise InputError("Unknown label type: y is continuous. Bin it, or use a regressor.")


def has_label(labels: pd.Series) -> np.ndarray:
    blank = labels.isin([""]) if labels.dtype.kind not in "biufmM" else False
    return ~(labels.isna() | blank).to_numpy(bool)


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    cells = _vector(sample_weight, n_rows, "sample_weight")
    weights = Column("sample_weight", "continuous").read(cells, Kind.NUMBERS)
    if not (weights >= 0).all():
        raise InputError("sample_weight has negative or missing values. Use 0 to leave a row out.")
    return weights


def _vector(values: Any, n_rows: int, name: str) -> pd.Series:
    if is_dask(values):
        raise InputError(f"X is in memory, but {name} is in Dask. Pass {name}.compute().")
    if not isinstance(values, (pd.Series, pd.Categorical)):
        values = np.asarray(values, dtype=object if isinstance(values, list) else None)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.shape != (n_rows,):
        raise InputError(
            f"{name} has shape {values.shape}, but X has {n_rows} rows. Pass one value per row."
        )
    return pd.Series(values).infer_objects()


def _infer_task(labels: pd.Series) -> str:
    sample = labels.iloc[:: max(1, len(labels) // 100_000)]
    if isinstance(sample.dtype, pd.CategoricalDtype):
        return "classification"
    if sample.dtype.kind not in "biufm":
        texts = [text for text in distinct_texts(sample)[1] if not is_missing_mark(text)]
        numeric = len(texts) > 20 and np.isfinite(parse_numbers(np.array(texts))).mean() > 0.9
        return "regression" if numeric else "classification"
    values = Column("y", "continuous").read(sample, Kind.NUMBERS)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= 2:
        return "classification"
    if (distinct != np.rint(distinct)).any():
        return "regression"
    # Class codes run without gaps and each is common; counts and ages thin out in a tail.
    like_codes = np.ptp(distinct) < len(distinct) <= 50 and counts.min() > max(counts.mean() / 3, 9)
    return "classification" if len(distinct) <= 10 or like_codes else "regression"
