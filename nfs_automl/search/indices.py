"""Short indices fitted to the label: weighted sums of a few columns, and products of powers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from nfs_automl.formulas.arithmetic import LINEAR, MONOMIAL
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.search.design import standardised
from nfs_automl.search.stepwise import forward_selection
from nfs_automl.search.workbench import Workbench

MAX_TERMS = 6
_RIDGE = 1e-3
_LEAST_ROWS = 30
_LEAST_CHI_SQUARED = 10
_HALVED_COLUMNS = 3
_LEAST_SPAN = 1.5  # a column whose values span a smaller ratio would need an unreadable power


def indices(bench: Workbench, gradients: np.ndarray, hessians: np.ndarray) -> list[Formula]:
    """Indices of the label's gradients: on all rows, and on each half of the strongest columns."""
    target, numbers = bench.table.target, bench.numbers
    assert target is not None
    values = bench.values(numbers).astype(float)
    known = np.isnan(values).mean(axis=1) < 0.2
    values, numbers = values[known], [numbers[i] for i in np.flatnonzero(known)]
    least, greatest = np.nanmin(values, axis=1), np.nanmax(values, axis=1)
    positive = np.flatnonzero((least > 0) & (greatest > _LEAST_SPAN * least))
    is_amount = target.classes is None and target.values.min() > 0
    of_logs = (np.log(target.values) * hessians)[:, None] if is_amount else gradients

    most = min(MAX_TERMS, bench.max_order + 1)
    found = []
    for rows in _regions(values[: _HALVED_COLUMNS // gradients.shape[1]], len(hessians)):
        if LINEAR.name in bench.operators:
            for chosen, weights in _fits(values[:, rows], gradients[rows], hessians[rows], most):
                found.append(_sum([numbers[i] for i in chosen], weights))
        if MONOMIAL.name in bench.operators:
            logs = np.log(values[positive][:, rows])
            for chosen, powers in _fits(logs, of_logs[rows], hessians[rows], most):
                found.append(_product([numbers[i] for i in positive[chosen]], powers))
    return found


def _regions(columns: np.ndarray, rows: int) -> list[np.ndarray]:
    lows = [column <= np.nanmedian(column) for column in columns]
    return [np.ones(rows, dtype=bool), *(half for low in lows for half in (low, ~low))]


def _sum(terms: Sequence[Formula], weights: np.ndarray) -> Formula:
    return apply(LINEAR, *terms, *(float(f"{weight:.3g}") for weight in weights / weights[0]))


def _product(factors: Sequence[Formula], powers: np.ndarray) -> Formula:
    """Scaled so that the largest power is 1 and comes first, with the divisors last."""
    powers = powers / max(powers, key=abs)
    order = np.argsort(-powers, kind="stable")
    return apply(
        MONOMIAL, *(factors[i] for i in order), *(float(f"{p:.2g}") for p in powers[order])
    )


def _fits(
    values: np.ndarray, gradients: np.ndarray, hessians: np.ndarray, most: int
) -> Iterator[tuple[list[int], np.ndarray]]:
    """For each column of `gradients`, the few rows of `values` that explain it, with weights."""
    if len(hessians) < _LEAST_ROWS or len(values) < 2:
        return
    varies = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)
    terms = standardised(values.T) * varies  # a constant's rounding errors would be scaled up
    terms -= np.average(terms, axis=0, weights=hessians)
    roots, ridge = np.sqrt(hessians), _RIDGE * hessians.sum()
    terms *= roots[:, None]
    for gradient in gradients.T - np.outer(gradients.sum(axis=0), hessians / hessians.sum()):
        target = gradient / roots
        chosen = _significant(terms, target, ridge, most)
        if len(chosen) > 1:
            picked = terms[:, chosen]
            gram = picked.T @ picked + ridge * np.eye(len(chosen))
            weights = np.linalg.solve(gram, target @ picked)
            yield chosen, weights / np.nanstd(values[chosen], axis=1)


def _significant(terms: np.ndarray, target: np.ndarray, ridge: float, most: int) -> list[int]:
    """The first columns of a forward selection, while each removes more error than chance would."""
    chosen, error = [], target @ target
    for best, gain in islice(forward_selection(terms, target, ridge), most):
        if gain <= _LEAST_CHI_SQUARED * error / len(target):
            break
        chosen.append(best)
        error -= gain
    return chosen
