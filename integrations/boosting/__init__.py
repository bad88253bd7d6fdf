"""LightGBM or XGBoost behind a feature search, on any table. Nothing here needs Optuna."""

from .model import BoostedClassifier, BoostedRegressor
from .storage import load_model

__all__ = ["BoostedClassifier", "BoostedRegressor", "load_model"]
