"""Find the columns that a table's model is missing."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nfs_automl.errors import InputError, LeakWarning, NothingAddedWarning

if TYPE_CHECKING:
    from nfs_automl.estimators.discovery import FeatureDiscoveryClassifier
    from nfs_automl.estimators.loading import load
    from nfs_automl.estimators.neural import NeuralFeatureSearch
    from nfs_automl.estimators.paper import PaperFeatureSearch
    from nfs_automl.formulas.operator import Operator
    from nfs_automl.formulas.registry import DEFAULT_OPERATORS

# Imported on first use, so that `nfs --help` does not wait for scikit-learn.
_HOMES = {
    "DEFAULT_OPERATORS": "formulas.registry",
    "FeatureDiscoveryClassifier": "estimators.discovery",
    "NeuralFeatureSearch": "estimators.neural",
    "Operator": "formulas.operator",
    "PaperFeatureSearch": "estimators.paper",
    "load": "estimators.loading",
}

__all__ = [
    "DEFAULT_OPERATORS",
    "FeatureDiscoveryClassifier",
    "InputError",
    "LeakWarning",
    "NeuralFeatureSearch",
    "NothingAddedWarning",
    "Operator",
    "PaperFeatureSearch",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
