"""Whether a batch's rows follow each other as those that the model was trained on did."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .batch import Batch
from .signals import Signal, in_order

_MEASURED_ROWS = 20_000
_SMOOTH = 0.7  # a rougher column says too little about the order
_MOST_CHANGE = 1.3  # as a factor, either way


def measure(batch: Batch, signals: Collection[Signal]) -> dict[str, Any]:
    """What shuffling, reversing or thinning the rows would change. No label is looked at."""
    clocks = [signal.columns[0] for signal in signals if signal.kind == "traffic"]
    index = batch.frame.index
    places = index.to_numpy(float, na_value=np.nan) if index.dtype.kind in "iu" else np.zeros(0)
    roughness = {}
    for kind, name in {(signal.kind, signal.columns[0]) for signal in signals}:
        if kind == "against_rows":
            roughness[name] = _of_numbers(batch.read(name)[-_MEASURED_ROWS:])
        elif kind == "gap":
            roughness[name] = _of_keys(batch.groups(name).keys.codes[-_MEASURED_ROWS:])
    pace = _pace(batch.read(clocks[0]) if clocks else places)
    return {"rows": len(batch), "timed": bool(clocks), "pace": pace, "roughness": roughness}


def differs(found: Mapping[str, Any], usual: Mapping[str, Any]) -> bool:
    """Whether two results of `measure` are too far apart for one model to suit both."""
    changes = [
        found["roughness"][name] / roughness
        for name, roughness in usual["roughness"].items()
        if 0 < roughness < _SMOOTH and found["roughness"].get(name)
    ]
    if usual["pace"] and _is_large(found["pace"] / usual["pace"]):
        return True
    if changes:
        return _is_large(float(np.median(changes)))
    # An index can be reset, so without times only the length is left to show a subset.
    return not (usual["timed"] and usual["pace"]) and 2 * found["rows"] < usual["rows"]


def _is_large(change: float) -> bool:
    return not 1 / _MOST_CHANGE < change < _MOST_CHANGE


def _pace(times: np.ndarray) -> float:
    """In proportion to the time from row to row, or 0 if the times do not follow the rows."""
    return float(np.nanstd(times) / len(times)) if in_order(times) else 0.0


def _of_numbers(values: np.ndarray) -> float:
    """How much neighbours differ: 1 for shuffled rows, and 0 for a constant."""
    ranks = pd.Series(values).dropna().rank().to_numpy()
    if len(np.unique(ranks)) < 2:
        return 0.0
    return float(np.mean(np.diff(ranks) ** 2) / (2 * ranks.var()))


def _of_keys(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(np.mean(np.diff(codes) != 0) / (1 - shares @ shares)) if len(shares) > 1 else 0.0
