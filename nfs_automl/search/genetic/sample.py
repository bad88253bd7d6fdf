"""The rows that the search sees, and the values of products on them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from nfs_automl.formulas.arithmetic import COS, SIN
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.search.genetic.products import ONE, Product
from nfs_automl.table.table import Table

_TRAINING_SHARE = 0.75
_CACHED_PRODUCTS = 3000
# A wave must vary by this much, as a share of its angle, to stand clear of rounding error.
_LEAST_VARIATION = 20 * np.finfo(float).eps


def stratified_order(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shuffle rows so that any first part holds the classes in proportion, each at least once."""
    rows = rng.permutation(len(labels))
    shuffled = labels[rows]
    rank_in_class = pd.Series(shuffled).groupby(shuffled).cumcount().to_numpy()
    return rows[np.argsort(rank_in_class / np.bincount(labels)[shuffled], kind="stable")]


class Sample:
    """Rows in `stratified_order`: the first `n_training` train, and the rest validate."""

    def __init__(self, table: Table, labels: np.ndarray) -> None:
        self.labels = labels
        self.n_classes = int(labels.max()) + 1
        self.n_training = max(self.n_classes, int(_TRAINING_SHARE * len(labels)))
        self._values = lru_cache(_CACHED_PRODUCTS)(partial(_scaled_values, table))

    def matrix(
        self, products: Sequence[Product], n_rows: int | None = None, dtype: type = float
    ) -> np.ndarray:
        """A row of values from -1 to 1 per product, on the first `n_rows`."""
        values = [self._values(product)[:n_rows] for product in products]
        return np.array(values, dtype).reshape(len(products), len(self.labels[:n_rows]))


def _scaled_values(table: Table, product: Product) -> np.ndarray:
    """A product's values, with their mean where undefined, or zeros if they say nothing."""
    if product == ONE:
        return np.ones(len(table))
    formula = product.to_formula()
    evaluator = Evaluator(table)
    for part in formula.parts():
        if part.operator in (SIN, COS) and _is_noise(*evaluator.matrix([part, *part.arguments])):
            return np.zeros(len(table))
    (values,) = evaluator.matrix([formula])
    undefined = np.isnan(values)
    if undefined.any():
        values[undefined] = 0 if undefined.all() else values[~undefined].mean()
    return values / (np.abs(values).max() or 1)


def _is_noise(wave: np.ndarray, angle: np.ndarray) -> bool:
    """Whether only rounding moves a wave, as in sin(pi * k) for whole k, or for a vast angle."""
    defined = ~np.isnan(wave)
    if not defined.any():
        return True
    return wave[defined].std() < _LEAST_VARIATION * (1 + np.abs(angle[defined]).mean())
