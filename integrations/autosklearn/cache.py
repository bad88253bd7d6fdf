"""Share searches between trials. Each is a new process, so they meet on disk."""

from __future__ import annotations

import functools
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd

from nfs_automl import NeuralFeatureSearch, load


def process_folder() -> Path:
    """A folder that only this user can read, and that is removed when this process ends."""
    return Path(_temporary_directory().name)


@functools.cache
def _temporary_directory() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="nfs-automl-")


def fit_or_reuse(
    search: NeuralFeatureSearch, frame: pd.DataFrame, y: np.ndarray, folder: Path
) -> NeuralFeatureSearch:
    """Fit `search`, unless one with the same settings has seen exactly these rows and labels.

    A search that had under half of this one's time is done again, so that one hurried trial does
    not set the features of all the rest.
    """
    if not folder.is_dir():  # on another machine, or after a reload
        return search.fit(frame, y)
    path = folder / f"{_fingerprint(search, frame, y)}.json"
    if path.exists():
        earlier = load(path)
        if earlier.time_budget >= (search.time_budget or 0) / 2:
            return earlier
    search.fit(frame, y)
    with suppress(OSError):  # a full disk costs later trials time, but need not fail this one
        search.save(path)
    return search


def _fingerprint(search: NeuralFeatureSearch, frame: pd.DataFrame, y: np.ndarray) -> str:
    settings = {**search.get_params(), "time_budget": None}
    columns = [(name, repr(dtype)) for name, dtype in frame.dtypes.items()]
    rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return joblib.hash((settings, columns, rows, y))
