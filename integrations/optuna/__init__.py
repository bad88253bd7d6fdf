"""Tune a feature search and a booster together, with Optuna."""

from ..boosting import load_model
from .search_cv import NFSSearchCV
from .suggest import suggest_search

__all__ = ["NFSSearchCV", "load_model", "suggest_search"]
