"""Ask a trial for a feature search's settings, and for a booster's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nfs_automl import NeuralFeatureSearch
from nfs_automl.estimators.base import check_range
from nfs_automl.estimators.neural import MAX_ORDER

from ..boosting.library import Range

if TYPE_CHECKING:
    from optuna.trial import BaseTrial

TRACE_DECAYS = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0)


def suggest_search(
    trial: BaseTrial, *, max_order: int = 5, max_features: int = 40, **settings: Any
) -> NeuralFeatureSearch:
    """Suggest a feature search, for an objective of your own.

    The trial gets the parameter `max_features` and, unless that is 0, `max_order` and
    `trace_decay`. Fit the search on training rows only, as a step of a pipeline does.

    Parameters
    ----------
    trial : optuna.trial.Trial
    max_order : int, default=5
        The highest T to try.
    max_features : int, default=40
        The most new columns to try. A third and a tenth of it are tried too, and none.
    **settings
        Other parameters of `NeuralFeatureSearch`. A `trace_decay` given here is not tuned.

    Returns
    -------
    NeuralFeatureSearch
        Unfitted.
    """
    check_limits(max_order, max_features)
    counts = sorted({0, max_features // 10, max_features // 3, max_features})
    count = trial.suggest_categorical("max_features", counts)
    if count:
        settings["max_order"] = trial.suggest_int("max_order", 1, max_order)
        if "trace_decay" not in settings:
            decay = trial.suggest_float("trace_decay", 0.0, 1.0, step=TRACE_DECAYS[1])
            settings["trace_decay"] = round(decay, 1)
    return NeuralFeatureSearch(max_features=count, **settings)


def check_limits(max_order: int, max_features: int) -> None:
    check_range("max_order", max_order, 1, MAX_ORDER, whole=True)
    check_range("max_features", max_features, 0, whole=True)


def suggest_parameters(trial: BaseTrial, space: Mapping[str, Range]) -> dict[str, Any]:
    """A value for each parameter of a booster's search space."""
    return {name: _suggest(trial, name, span) for name, span in space.items()}


def _suggest(trial: BaseTrial, name: str, span: Range) -> Any:
    if isinstance(span.start, bool):
        return trial.suggest_categorical(name, [False, True])
    if isinstance(span.start, int):
        return trial.suggest_int(name, span.low, span.high, log=span.log)
    return trial.suggest_float(name, span.low, span.high, log=span.log)
