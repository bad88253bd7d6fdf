"""The search as a data preprocessor, which sees the raw table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
from autosklearn.pipeline.components.base import AutoSklearnPreprocessingAlgorithm
from autosklearn.pipeline.components.data_preprocessing.feature_type import FeatTypeSplit
from ConfigSpace import ConfigurationSpace

from nfs_automl.integrations.autosklearn.component import SearchComponent, beside


class NeuralFeatureSearch(SearchComponent, AutoSklearnPreprocessingAlgorithm):
    """Appends features to a table, then hands it to auto-sklearn's own data preprocessor.

    That one imputes, rescales and encodes, and its hyperparameters are part of this one's.
    auto-sklearn builds this class, and lists it by its name.
    """

    def __init__(
        self,
        config: Mapping[str, Any] | None = None,
        init_params: Mapping[str, Any] | None = None,
        feat_type: Mapping[Any, str] | None = None,
        dataset_properties: Any = None,
    ) -> None:
        self.config = config
        self.init_params = init_params
        self.feat_type = feat_type
        self.dataset_properties = dataset_properties

    def get_hyperparameter_search_space(
        self, feat_type: Any = None, dataset_properties: Any = None
    ) -> ConfigurationSpace:
        # New columns are numerical, even if no input column is.
        types = self.feat_type and _by_position([*self.feat_type.values(), "numerical"])
        encoder = FeatTypeSplit(feat_type=types, dataset_properties=dataset_properties)
        space = encoder.get_hyperparameter_search_space(dataset_properties=dataset_properties)
        space.add_hyperparameters(self._search_space(dataset_properties).get_hyperparameters())
        return space

    def fit(self, X: Any, y: Any) -> NeuralFeatureSearch:
        assert self.config is not None
        # The encoder's hyperparameters are nested, as in "numerical_transformer:imputation:...".
        nested = {name: value for name, value in self.config.items() if ":" in name}
        own = {name: value for name, value in self.config.items() if name not in nested}
        types = self._input_types(X)
        coded = frozenset(at for at, kind in enumerate(types) if kind.lower() == "categorical")
        self._search(
            X,
            y,
            categorical=frozenset() if isinstance(X, pd.DataFrame) else coded,
            random_state=0,  # auto-sklearn passes no seed to this step
            **own,
        )
        types += ["numerical"] * len(self.feature_set_.features)
        self.encoder_ = FeatTypeSplit(
            config=nested, init_params=self.init_params, feat_type=_by_position(types)
        ).fit(self._extended(X), y)
        return self

    def transform(self, X: Any) -> Any:
        return self.encoder_.transform(self._extended(X))

    def _input_types(self, X: Any) -> list[str]:
        labels = X.columns if isinstance(X, pd.DataFrame) else range(X.shape[1])
        return [self.feat_type[label] if self.feat_type else "numerical" for label in labels]

    def _extended(self, X: Any) -> Any:
        new = self._new_columns(X)
        if not isinstance(X, pd.DataFrame):
            return beside(X, new)
        # Labelled by position, since the encoder cannot take a mix of names and numbers.
        return pd.concat([X, pd.DataFrame(new, index=X.index)], axis=1, ignore_index=True)


def _by_position(types: list[str]) -> dict[int, str]:
    return {position: kind.lower() for position, kind in enumerate(types)}
