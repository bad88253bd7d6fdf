"""Short linear indices: weighted sums of a few columns, fitted to gradients."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.search.design import standardised

MAX_TERMS = 6
_RIDGE = 1e-3
_LEAST_ROWS = 30
_LEAST_CHI_SQUARED = 10


def linear_indices(
    operands: Sequence[Formula],
    values: np.ndarray,
    gradients: np.ndarray,
    hessians: np.ndarray,
    max_order: int,
) -> list[Formula]:
    """For each column of `gradients`, the forward selection of operands that explains it best."""
    if len(hessians) < _LEAST_ROWS:
        return []
    known = np.isnan(values).mean(axis=1) < 0.2
    values, operands = values[known].astype(float), [o for o, ok in zip(operands, known) if ok]
    if len(operands) < 2:
        return []
    spreads = np.nanstd(values, axis=1)
    terms = standardised(values.T)
    terms -= np.average(terms, axis=0, weights=hessians)
    gram = terms.T @ (terms * hessians[:, None]) + _RIDGE * hessians.sum() * np.eye(len(operands))
    indices = []
    for gradient in gradients.T - np.outer(gradients.sum(axis=0), hessians / hessians.sum()):
        pull = gradient @ terms
        chosen = _forward_selection(
            gram, pull, (gradient**2 / hessians).sum(), len(terms), min(MAX_TERMS, max_order + 1)
        )
        if len(chosen) > 1:
            weights = np.linalg.solve(gram[np.ix_(chosen, chosen)], pull[chosen]) / spreads[chosen]
            rounded = [float(f"{weight:.3g}") for weight in weights / weights[0]]
            indices.append(apply(LINEAR, *(operands[i] for i in chosen), *rounded))
    return indices


def _forward_selection(
    gram: np.ndarray, pull: np.ndarray, loss: float, rows: int, most: int
) -> list[int]:
    gram, pull = gram.copy(), pull.copy()
    chosen: list[int] = []
    while len(chosen) < most:
        gains = pull**2 / np.maximum(gram.diagonal(), 1e-12)
        gains[chosen] = 0
        best = int(gains.argmax())
        if gains[best] <= _LEAST_CHI_SQUARED * loss / rows:
            break
        chosen.append(best)
        loss -= gains[best]
        shares = gram[best] / gram[best, best]
        pull -= shares * pull[best]
        gram -= np.outer(shares, gram[best])
    return chosen
