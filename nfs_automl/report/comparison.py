"""Score a model with and without features on the same unseen rows, and say how sure that is."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.report.metrics import Metric, Replay, choose_metric
from nfs_automl.report.models import Modeller, take
from nfs_automl.report.trial import Trial
from nfs_automl.search.threads import one_thread, worker_pool
from nfs_automl.search.traits import steps, weighted_score

CONFIDENCE = 0.95


class Gain(NamedTuple):
    """How much better a score is, in the metric's units, with the ends of its interval."""

    value: float
    low: float
    high: float

    @property
    def direction(self) -> str:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


@dataclass
class Comparison:
    """As much as was measured: the verdict first, and then each feature, best first."""

    metric: Metric
    model: str
    obstacle: str  # why there is no verdict, if so
    before: float = np.nan  # as people read the metric, so a loss is positive
    after: float = np.nan
    gain: Gain | None = None
    alone: list[Gain] = field(default_factory=list)


def compare(
    trial: Trial, fitted: FeatureSet, estimator: Any, scoring: Any, threads: int, clock: Clock
) -> Comparison:
    """Measure all the features together and then each alone, until `clock` runs out."""
    metric = choose_metric(scoring, estimator, trial.target.classes is None)
    model = "LightGBM" if estimator is None else type(steps(estimator)[-1]).__name__
    result = Comparison(metric, model, trial.obstacle)
    if result.obstacle:
        return result
    result.obstacle = "the time budget ran out"
    sign, count = -1 if metric.is_loss else 1, len(fitted.features)
    with ExitStack() as stack:
        stack.enter_context(suppress(OutOfTime))
        stack.enter_context(one_thread())
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "X does not have valid feature names")  # LightGBM's own
        pool = stack.enter_context(worker_pool(threads))
        stack.callback(clock.stop)  # so that an error or Ctrl-C does not wait for the workers
        modeller = pool.submit(Modeller, trial, fitted.names, estimator, clock).result()
        score = partial(_scores, trial, modeller, metric)
        jobs = [pool.submit(score, []), pool.submit(score, range(count), fitted.deleted)]
        jobs += [pool.submit(score, [feature]) for feature in range(count)]
        scores = (job.result() for job in jobs)
        before, after = next(scores), next(scores)
        if not np.isfinite([before, after]).all():
            result.obstacle = "the metric gave no number"
            return result
        result.before, result.after = sign * before[0], sign * after[0]
        result.gain, result.obstacle = _gain(trial, after - before), ""
        for alone in scores:
            result.alone.append(_gain(trial, alone - before))
    return result


def _scores(
    trial: Trial,
    modeller: Modeller,
    metric: Metric,
    features: Sequence[int],
    deleted: Collection[str] = (),
) -> np.ndarray:
    """The score of all the unseen rows, and then of those outside each block in turn."""
    models, tests, splits = [], [], trial.splits
    for train, test in splits:
        model, X = modeller.fit(features, deleted, train)
        models.append(model)
        tests.append(take(X, test))
    replay, scored = Replay(models, tests), np.concatenate([test for _, test in splits])
    blocks, scores = trial.blocks[scored], []
    for left_out in [-1, *np.unique(blocks)]:
        replay.rows = blocks != left_out
        rows = scored[replay.rows]
        weights = None if modeller.weights is None else modeller.weights[rows]
        given = take(X, rows), modeller.labels[rows], weights
        scores.append(weighted_score(metric.scorer, replay, *given))
    return np.array(scores)


def _gain(trial: Trial, differences: np.ndarray) -> Gain:
    """A jackknife interval, widened because other training rows would give other models.

    The jackknife sees only the luck of the scored rows. That of the training rows is taken to be
    as much again per row, as in Nadeau and Bengio's correction.
    """
    value, partial_values = float(differences[0]), differences[1:]
    freedom = len(partial_values) - 1
    trained = np.mean([len(train) for train, _ in trial.splits])
    variance = freedom * partial_values.var() * (1 + len(trial.unseen) / trained)
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, freedom) * np.sqrt(variance))
    return Gain(value, value - margin, value + margin)
