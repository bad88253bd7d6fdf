"""The input of `fit`, as a typed table and as the arguments of a feature search."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from nfs_automl import NeuralFeatureSearch
from nfs_automl.errors import InputError, LeakWarning, NothingAddedWarning, listing, muted
from nfs_automl.estimators.base import task_for
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target, read_target, refuse_continuous


def read_labels(booster: Any, y: Any, n_rows: int, sample_weight: Any, groups: Any) -> Target:
    """The target of the task that `booster` does, with classes as scikit-learn's metrics expect."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        y = np.asarray(y)  # metrics take classes to be sorted, whatever the categories' order
    target = read_target(y, n_rows, task_for("auto", booster), sample_weight, groups)
    if target.classes is None:
        return target
    classes = pd.Series(target.classes).infer_objects().to_numpy()
    if len(classes) < 2:
        raise InputError(f"y has one class, {listing(classes.tolist())}. Pass rows of two or more.")
    refuse_continuous(classes)
    return replace(target, classes=classes)


def labelled_table(frame: pd.DataFrame, target: Target, search: NeuralFeatureSearch) -> Table:
    """The rows that have a label and a weight, typed with the settings of `search`."""
    if not target.weights.all():
        rows = np.flatnonzero(target.weights)
        frame, target = frame.iloc[rows], target[rows]
    table = Table(frame, infer_columns(frame, search.column_types, search.exclude), target)
    if not table.usable:
        raise InputError(
            f"In {len(table)} sample(s), every column is constant, id-like or excluded. "
            "Pass one to learn from, or declare its type in column_types."
        )
    return table


def fit_search(search: NeuralFeatureSearch, table: Table) -> NeuralFeatureSearch:
    """Fit a copy of `search` on a table, which may be part of the one that was typed."""
    target = table.target
    assert target is not None
    # Judged on some of its rows alone, a column of codes could pass for one of numbers.
    codes = {c.name: c.type for c in table.usable if c.textual and not c.levels}
    search = clone(search).set_params(
        task=target.task,
        column_types={**(search.column_types or {}), **codes},
        exclude=[name for name, column in table.columns.items() if column.ignored],
    )
    # The booster can do without features, and a study, which runs many searches, warns once.
    with muted(NothingAddedWarning, LeakWarning):
        return search.fit(table.frame, target.labels, target.weights, target.groups)
