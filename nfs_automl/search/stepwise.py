"""Forward selection for least squares."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np


def forward_selection(
    terms: np.ndarray, target: np.ndarray, ridge: float
) -> Iterator[tuple[int, float]]:
    """Each time, the column that best adds to those before, and the squared error that it removes.

    The products are `einsum`'s, since BLAS may start threads.
    """
    width = terms.shape[1]
    # Both are of the part of each column that the chosen ones do not explain.
    squares = np.einsum("ij,ij->j", terms, terms) + ridge
    pulls = np.einsum("i,ij->j", target, terms)
    cholesky = np.empty((0, width))
    for _ in range(width):
        gains = pulls**2 / squares
        best = int(gains.argmax())
        yield best, float(gains[best])
        overlaps = np.einsum("i,ij->j", terms[:, best], terms)
        overlaps -= np.einsum("i,ij->j", cholesky[:, best], cholesky)
        cholesky = np.vstack([cholesky, overlaps / np.sqrt(squares[best])])
        pulls -= overlaps * (pulls[best] / squares[best])
        squares = np.maximum(squares - cholesky[-1] ** 2, ridge)
        squares[best] = np.inf  # so that it is not chosen again
