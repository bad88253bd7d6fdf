"""How good a set of products is: its discriminant's errors, weighed against its length."""

from __future__ import annotations

import math
from functools import lru_cache, partial

import numpy as np

from nfs_automl.search.genetic.fisher import fit_discriminant
from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import Individual
from nfs_automl.search.genetic.sample import Sample

_CACHED_INDIVIDUALS = 20_000


class Fitness:
    """Scores individuals on a sample, and remembers the latest."""

    def __init__(self, sample: Sample, prior: Prior) -> None:
        self._sample = sample
        self._prior = prior
        self.error = lru_cache(_CACHED_INDIVIDUALS)(partial(_error, sample))

    def cost(self, individual: Individual) -> float:
        """The bits that it takes to write down the products and to correct their errors.

        Errors and length are thus in one unit, and a product that fits a few rows by luck
        does not pay for itself.
        """
        n_rows = len(self._sample.labels)
        weight_bits = math.log2(n_rows) / 2
        model_bits = sum(self._prior.bits(product) + weight_bits for product in individual)
        return model_bits + n_rows * _correction_bits(
            self.error(individual), self._sample.n_classes
        )

    def without_idle(self, individual: Individual) -> Individual:
        """Drop, one at a time, the products that cost more than they save."""
        best = min([individual, *_one_fewer(individual)], key=self.cost)
        return individual if best == individual else self.without_idle(best)

    def gains(self, individual: Individual) -> list[float]:
        """Each product's share of the errors that leaving out one product at a time adds."""
        rises = [self.error(rest) - self.error(individual) for rest in _one_fewer(individual)]
        return [rise / sum(rises) for rise in rises]


def _error(sample: Sample, individual: Individual) -> float:
    """The error rate on all rows, of a discriminant fitted to the training rows."""
    features, training = sample.matrix(individual), slice(sample.n_training)
    discriminant = fit_discriminant(features[:, training], sample.labels[training])
    return float(np.mean(discriminant.scores(features).argmax(axis=0) != sample.labels))


def _one_fewer(individual: Individual) -> list[Individual]:
    return [individual[:i] + individual[i + 1 :] for i in range(len(individual))]


def _correction_bits(error: float, n_classes: int) -> float:
    """The bits per row that say whether a prediction is wrong and, if so, what is right."""
    error = min(error, 1 - 1 / n_classes)  # past guessing, the bits would fall again
    if error == 0:
        return 0.0
    return -error * math.log2(error / (n_classes - 1)) - (1 - error) * math.log2(1 - error)
