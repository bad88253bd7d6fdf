"""A sampler that keeps to a few feature searches, since each costs as much as many boosters."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler, TPESampler
from optuna.trial import FrozenTrial

from .studies import best_trial
from .suggest import TRACE_DECAYS

_PAIR = ("max_order", "trace_decay")


class ReusingSampler(BaseSampler):
    """Tries a few pairs of T and λ, and then runs TPE with only those to choose from.

    A study opens without new features. Each pair then gets a trial with the best booster so far,
    so that the scores of these trials differ by their features alone.

    Parameters
    ----------
    start : dict
        Every parameter's first value. Those of `max_order` and `max_features` are their highest.
    searches : int
        How many pairs this process may try.
    seed : int
    first : dict, optional
        Values to try before those of `start`.
    """

    def __init__(
        self,
        start: Mapping[str, Any],
        searches: int,
        seed: int,
        first: Mapping[str, Any] | None = None,
    ) -> None:
        self._first = {**start, **(first or {})}
        self._first["max_order"] = min(self._first["max_order"], start["max_order"])
        self._start, self._searches, self._seed = start, searches, seed
        self._featureless = not start["max_features"]
        self._pairs: list[tuple[int, float]] = []
        self._fixed: dict[str, Any] = {}
        self._tpe = TPESampler(seed=seed)

    def give_up_features(self) -> None:
        """From now on, tune the booster alone."""
        self._featureless = True

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        # Seeded by trial, so that processes with one seed, or a resumed one, do not repeat trials.
        rng = np.random.default_rng([self._seed, trial.number])
        self._tpe = TPESampler(seed=int(rng.integers(2**31)), multivariate=True)
        self._fixed = {}
        if trial.number == 0:
            self._fixed = {**self._first, "max_features": 0}
        elif self._featureless:
            self._fixed = {"max_features": 0}
        elif len(self._pairs) < self._searches:
            best = best_trial(study)
            known = {**self._first, **(best.params if best else {})}
            first = (known["max_order"], known["trace_decay"])
            self._pairs.append(self._far_pair(rng) if self._pairs else first)
            pair = dict(zip(_PAIR, self._pairs[-1]))
            self._fixed = {**known, **pair, "max_features": self._start["max_features"]}

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        space = self._tpe.infer_relative_search_space(study, trial)
        return {name: span for name, span in space.items() if name not in (*_PAIR, *self._fixed)}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return self._tpe.sample_relative(study, trial, search_space)

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        if param_name in self._fixed:
            return self._fixed[param_name]
        value = self._tpe.sample_independent(study, trial, param_name, param_distribution)
        if param_name == "max_order":
            tried: list[float] = [order for order, _ in self._pairs]
        elif param_name == "trace_decay":
            tried = [decay for order, decay in self._pairs if order == trial.params["max_order"]]
        else:
            return value
        return min(tried, key=lambda other: abs(other - value), default=value)

    def _far_pair(self, rng: np.random.Generator) -> tuple[int, float]:
        """A pair drawn with a liking for those far from the ones tried, so that a few span all."""
        highest = self._start["max_order"]
        grid = list(product(range(1, highest + 1), TRACE_DECAYS))
        gaps = (np.array(grid)[:, None] - np.array(self._pairs)) / (highest, 1)
        weights = (gaps**2).sum(axis=2).min(axis=1) + 1e-12
        return grid[rng.choice(len(grid), p=weights / weights.sum())]
