"""Turn any supported container into a pandas frame, and give results back in the same kind."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from nfs_automl.errors import InputError, listing

MAX_COLUMNS = 100_000
MAX_SPARSE_CELLS = 250_000_000
# One null would otherwise turn a column of long ids into floats, and merge them.
_EXACT_INTEGERS = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}


def is_polars(X: Any) -> bool:
    return "polars" in sys.modules and isinstance(X, sys.modules["polars"].DataFrame)


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__")


def is_dask_frame(X: Any) -> bool:
    return is_dask(X) and hasattr(type(X), "columns") and X.ndim == 2


def has_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) or is_polars(X)


def as_frame(X: Any) -> pd.DataFrame:
    """View `X` as a frame with unique text names. An array's columns are `x0`, `x1`, ..."""
    if is_dask(X):  # NumPy would quietly load all of it
        raise InputError(
            f"X is a Dask {type(X).__name__}, but this needs a table in memory. Pass X.compute(), "
            "or a sample. NeuralFeatureSearch and PaperFeatureSearch take a Dask DataFrame in "
            "fit and transform."
        )
    if not has_names(X):
        X = _as_matrix(X)
    if X.shape[1] > MAX_COLUMNS:
        raise InputError(
            f"The table has {X.shape[1]:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Select the relevant ones first."
        )
    if isinstance(X, np.ndarray):
        return pd.DataFrame(X, columns=[f"x{i}" for i in range(X.shape[1])], copy=False)
    frame = X.to_pandas(types_mapper=_EXACT_INTEGERS.get) if is_polars(X) else X
    if frame.columns.inferred_type != "string":
        frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    if not frame.columns.is_unique:
        repeated = [name for name, count in Counter(frame.columns).items() if count > 1]
        raise InputError(f"Several columns are named {listing(repeated)}. Rename them.")
    return frame


def _as_matrix(X: Any) -> np.ndarray:
    if sparse.issparse(X):
        if np.prod(X.shape, dtype=float) > MAX_SPARSE_CELLS:
            raise InputError(
                f"A sparse matrix of shape {X.shape} is past the limit of {MAX_SPARSE_CELLS:,} "
                "cells, zeros included. Select the relevant columns first."
            )
        X = X.toarray()
    matrix = np.asarray(X)
    if matrix.dtype.kind in "US":  # NumPy makes text of the numbers in a mixed list
        matrix = np.asarray(X, dtype=object)
    if matrix.ndim == 0:
        raise InputError(f"Expected a 2D table in memory, got {type(X).__name__}. Load it first.")
    if matrix.ndim != 2:
        raise InputError(
            f"Expected a 2D table, got {matrix.ndim} dimension(s). Reshape your data: "
            "X.reshape(-1, 1) makes one column and X.reshape(1, -1) makes one row."
        )
    return matrix


def as_fitted(X: Any, names: Sequence[str], by_name: bool, owner: str) -> pd.DataFrame:
    """View `X` as a frame with the columns seen at `fit`, matched by name if both have names."""
    frame = as_frame(X)
    given = frame.columns.tolist()
    if given == list(names):
        return frame
    if not (by_name and has_names(X)):
        if len(given) != len(names):
            raise InputError(
                f"X has {len(given)} features, but {owner} is expecting {len(names)} features "
                "as input. Pass the columns that it was fitted on, in the same order."
            )
        return frame.set_axis(list(names), axis=1)
    missing = pd.Index(names).difference(given, sort=False)
    unseen = pd.Index(given).difference(names, sort=False)
    if len(missing) or len(unseen):
        raise InputError(
            "The columns differ from those seen at fit."
            + (f" Missing: {listing(missing)}. Add them." if len(missing) else "")
            + (f" Not seen at fit: {listing(unseen)}. Drop them." if len(unseen) else "")
        )
    return frame[list(names)]


def with_columns(
    X: Any, frame: pd.DataFrame, new: np.ndarray, names: pd.Index, deleted: Sequence[str]
) -> Any:
    """Append `new` to the columns of `frame`, a view of `X`, in the kind of container of `X`."""
    given = frame.columns
    if deleted:
        frame = frame.drop(columns=list(deleted))
    if isinstance(X, pd.DataFrame):
        added = pd.DataFrame(new, columns=names, index=frame.index, copy=False)
        return pd.concat([frame, added], axis=1) if len(names) else frame.copy()
    if is_polars(X):
        polars = sys.modules["polars"]
        kept = frame.columns.tolist()
        renamed = {} if set(given) <= set(X.columns) else dict(zip(X.columns, given))
        added = [polars.Series(n, values, nan_to_null=True) for n, values in zip(names, new.T)]
        return X.rename(renamed)[kept].with_columns(added)
    if sparse.issparse(X):
        return sparse.hstack([sparse.csr_matrix(frame.to_numpy()), new], format="csr")
    return np.hstack([frame.to_numpy(), new])
