"""Try very many products at once against what the best individual leaves unexplained.

A product with one wrong factor can be as useless as noise, so selection has nothing to climb and
only trying more products helps. The correlations of all products `stem * factor` with a residual
are two matrix multiplications, which cost far less than a discriminant for each.
"""

from __future__ import annotations

import math

import numpy as np

from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import ONE, Individual, Product, multiply
from nfs_automl.search.genetic.sample import Sample

_ROWS = 1000
_FACTOR_DRAWS = 800
_PAIRED_STEMS = 400
_PROPOSALS = 12


def screen(sample: Sample, prior: Prior, best: Individual, label: int) -> list[Product]:
    """Propose products that would help `best` to tell the class `label` from the others."""
    n_rows = min(_ROWS, sample.n_training)
    factors = list(dict.fromkeys(prior.draw_factor() for _ in range(_FACTOR_DRAWS)))
    singles = [*factors, ONE, *_near_misses(best)]
    # Waves need float64 for their angles, but float32 is ample for their values.
    values = sample.matrix(singles, n_rows, np.float32)
    bits = np.array([prior.bits(single) for single in singles], np.float32)

    # A stem is two of the singles. Each single is paired with ONE, and some with each other.
    drawn = prior.random.choices(range(len(singles)), k=2 * _PAIRED_STEMS)
    first = [*range(len(singles)), *drawn[::2]]
    second = [singles.index(ONE)] * len(singles) + drawn[1::2]
    stems, ends = values[first] * values[second], values[: len(factors)]

    residual = _residual(sample.matrix(best, n_rows), sample.labels[:n_rows] == label)
    saved = _bits_saved(stems, ends, residual) - bits[: len(factors)]
    best_end = saved.argmax(axis=1)
    ranking = np.argsort(bits[first] + bits[second] - saved.max(axis=1), kind="stable")
    proposals = (
        multiply(singles[first[stem]], singles[second[stem]], factors[best_end[stem]])
        for stem in ranking[:_PROPOSALS]
    )
    return [product for product in dict.fromkeys(proposals) if product != ONE]


def _near_misses(individual: Individual) -> list[Product]:
    """Each product, whole and with each factor left out: one more factor may complete it."""
    stems = list(individual)
    for factors in map(Product.factors, individual):
        stems += [multiply(*factors[:i], *factors[i + 1 :]) for i in range(len(factors))]
    return stems


def _residual(features: np.ndarray, target: np.ndarray) -> np.ndarray:
    """What least squares leaves of the target, with unit variance."""
    design = np.vstack([features, np.ones(len(target))]).T
    residual = target - design @ np.linalg.lstsq(design, target.astype(float), rcond=None)[0]
    return (residual / (residual.std() + 1e-9)).astype(np.float32)


def _bits_saved(stems: np.ndarray, factors: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """For each stem times each factor, about the log-likelihood that it would gain, in bits."""
    overlap = (stems * residual) @ factors.T
    energy = np.square(stems) @ np.square(factors).T
    return np.square(overlap) / (energy * (2 * math.log(2)) + 1e-30)
