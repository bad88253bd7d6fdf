"""The compiled inner loops of the proxy reward.

They release the GIL and start no threads of their own, because numba's thread pool hangs in a
forked process.
"""

from __future__ import annotations

from typing import Any, Callable

import numba
import numpy as np


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, and keep the result on disk if any cache folder is writable."""
    try:
        return numba.njit(function, nogil=True, cache=True, error_model="numpy")
    except RuntimeError:
        return numba.njit(function, nogil=True, error_model="numpy")


@compiled
def assign_bins(values: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> None:
    """Count the edges below each value. Undefined values get the bin after the last."""
    for i in range(len(values)):
        bins[i] = 0
    for j in range(0, len(edges), 3):
        low, middle, high = edges[j], edges[j + 1], edges[j + 2]
        for i in range(len(values)):  # without branches, so that it runs on vector units
            bins[i] += np.int32((values[i] > low) + (values[i] > middle) + (values[i] > high))
    for i in range(len(values)):
        bins[i] = bins[i] if abs(values[i]) < np.inf else len(edges) + 1


@compiled
def sum_by_bin(bins: np.ndarray, lanes: np.ndarray, sums: np.ndarray) -> None:
    """Add up the rows of `lanes` that fall in each bin."""
    sums[:] = 0
    if lanes.shape[1] == 3:  # a single gradient, unrolled
        for i in range(len(bins)):
            at = np.uint32(bins[i])
            sums[at, 0] += lanes[i, 0]
            sums[at, 1] += lanes[i, 1]
            sums[at, 2] += lanes[i, 2]
    else:
        for i in range(len(bins)):
            at = np.uint32(bins[i])
            for lane in range(lanes.shape[1]):
                sums[at, lane] += lanes[i, lane]


@compiled
def histogram_gains(
    values: np.ndarray, edges: np.ndarray, lanes: np.ndarray, ridge: float, gains: np.ndarray
) -> None:
    """For each row of `values`, the loss that one Newton step per bin would remove.

    `lanes` holds each data row's hessian, its summed squared gradients, then its gradients.
    Taking the squares away leaves only products of different rows, so noise scores zero on
    average whatever the number of bins, and a lone outlier scores nothing.
    """
    bins = np.empty(values.shape[1], np.int32)
    sums = np.empty((edges.shape[1] + 2, lanes.shape[1]), np.float32)
    for row in range(len(values)):
        assign_bins(values[row], edges[row], bins)
        sum_by_bin(bins, lanes, sums)
        gain = 0.0
        for at in range(len(sums)):
            agreement = -np.float64(sums[at, 1])
            for lane in range(2, lanes.shape[1]):
                agreement += np.float64(sums[at, lane]) ** 2
            gain += agreement / (sums[at, 0] + ridge)
        gains[row] = gain
