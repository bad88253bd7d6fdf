"""The search as a feature preprocessor, which sees the table imputed, rescaled and encoded."""

from __future__ import annotations

from typing import Any

from autosklearn.pipeline.components.base import AutoSklearnPreprocessingAlgorithm
from ConfigSpace import ConfigurationSpace

from nfs_automl.integrations.autosklearn.component import SearchComponent, beside


class NeuralFeatureSearch(SearchComponent, AutoSklearnPreprocessingAlgorithm):
    """Appends features to a matrix. auto-sklearn builds it, and lists it by its class name."""

    def __init__(
        self,
        task: str,
        max_order: int,
        trace_decay: float,
        effort: float,
        max_features: int,
        random_state: Any = None,
    ) -> None:
        self.task = task
        self.max_order = max_order
        self.trace_decay = trace_decay
        self.effort = effort
        self.max_features = max_features
        self.random_state = random_state

    @classmethod
    def get_hyperparameter_search_space(
        cls, feat_type: Any = None, dataset_properties: Any = None
    ) -> ConfigurationSpace:
        return cls._search_space(dataset_properties)

    def fit(self, X: Any, y: Any) -> NeuralFeatureSearch:
        self._search(X, y, **self.get_params())
        return self

    def transform(self, X: Any) -> Any:
        return beside(X, self._new_columns(X))
