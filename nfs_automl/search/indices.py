"""Short linear indices: weighted sums of a few columns, fitted to gradients."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.search.design import standardised

MAX_TERMS = 6
_RIDGE = 1e-3


def linear_indices(
    operands: Sequence[Formula],
    values: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
    max_order: int,
) -> list[Formula]:
    """For each column of `gradients`, forward selections of 2, 3, ... of the operands."""
    known = np.isnan(values).mean(axis=1) < 0.2
    values, operands = values[known].astype(float), [o for o, ok in zip(operands, known) if ok]
    if len(operands) < 2:
        return []
    spreads = np.nanstd(values, axis=1)
    terms = standardised(values.T)
    terms -= np.average(terms, axis=0, weights=hessians)
    gram = terms.T @ (terms * hessians[:, None]) / hessians.sum() + _RIDGE * np.eye(len(operands))
    indices = []
    for pull in gradients.T @ terms:
        chosen = _forward_selection(gram, pull, min(MAX_TERMS, max_order + 1))
        for size in range(2, len(chosen) + 1):
            some = chosen[:size]
            weights = np.linalg.solve(gram[np.ix_(some, some)], pull[some]) / spreads[some]
            rounded = (float(f"{weight:.3g}") for weight in weights / weights[0])
            indices.append(apply(LINEAR, *(operands[i] for i in some), *rounded))
    return [index for index in indices if np.isfinite(index.constants).all()]


def _forward_selection(gram: np.ndarray, pull: np.ndarray, most: int) -> list[int]:
    gram, pull = gram.copy(), pull.copy()
    chosen: list[int] = []
    while len(chosen) < most:
        gains = pull**2 / np.maximum(gram.diagonal(), _RIDGE)
        gains[chosen] = 0
        best = int(gains.argmax())
        if gains[best] <= 1e-12:
            break
        chosen.append(best)
        shares = gram[best] / gram[best, best]
        pull -= shares * pull[best]
        gram -= np.outer(shares, gram[best])
    return chosen
