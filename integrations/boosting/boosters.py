"""Find a booster's library, and what about the booster is left to tune."""

from __future__ import annotations

from typing import Any

from sklearn.base import clone, is_classifier, is_regressor

from nfs_automl.errors import InputError, listing

from ..optional import require
from .library import Library, Range

MOST_ROUNDS = 3000
_NAMES = ("lightgbm", "xgboost")


def library_named(name: str) -> Library:
    if name == "lightgbm":
        from .lightgbm import LightGBM

        return LightGBM()
    if name == "xgboost":
        require("xgboost", extra="xgboost")
        from .xgboost import XGBoost

        return XGBoost()
    raise InputError(f"No boosting library is named {name!r}. Choose from {listing(_NAMES)}.")


def library_of(booster: Any) -> Library:
    """The library of a scikit-learn booster. One that cannot be used is refused."""
    packages = {kind.__module__.partition(".")[0] for kind in type(booster).__mro__}
    name = next((name for name in _NAMES if name in packages), None)
    if not (name and hasattr(booster, "fit") and (is_classifier(booster) or is_regressor(booster))):
        raise InputError(
            f"booster is {booster!r}. Pass an instance of LGBMClassifier, LGBMRegressor, "
            "XGBClassifier or XGBRegressor."
        )
    library, given = library_named(name), booster.get_params()
    if by_column := [p for p in library.per_column_parameters if given.get(p) is not None]:
        raise InputError(
            f"The booster sets {listing(by_column)} by column, but its columns will change. "
            "Leave that out; column_types says which columns are categories."
        )
    objective = given["objective"]
    if callable(objective) or (
        is_classifier(booster) and objective not in library.probability_objectives
    ):
        raise InputError(
            f"The booster's objective is {objective!r}. Use a built-in one and, for a "
            "classifier, one that gives probabilities."
        )
    return library


def chosen_parameters(booster: Any) -> dict[str, Any]:
    """The parameters that are not at the library's defaults."""
    task = "classification" if is_classifier(booster) else "regression"
    defaults = library_of(booster).booster(task).get_params()
    # As text, since NaN is a default and does not equal itself.
    return {k: v for k, v in booster.get_params().items() if repr(v) != repr(defaults.get(k))}


def open_space(booster: Any) -> dict[str, Range]:
    """The library's search space, less the parameters that the user has set."""
    chosen = chosen_parameters(booster)
    return {name: span for name, span in library_of(booster).space.items() if name not in chosen}


def with_defaults(booster: Any, n_jobs: int | None, seed: int) -> Any:
    """A copy with threads, a seed and rounds enough to stop early, unless it has its own."""
    defaults = {"n_jobs": n_jobs or 1, "random_state": seed, "n_estimators": MOST_ROUNDS}
    chosen = chosen_parameters(booster)
    return clone(booster).set_params(**{k: v for k, v in defaults.items() if k not in chosen})
