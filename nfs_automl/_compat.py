"""The differences between scikit-learn 0.24 and its newest release."""

from __future__ import annotations

from typing import Any

import sklearn.base
import sklearn.utils


def allows_missing(estimator: Any) -> bool:
    """Whether an estimator declares that it accepts NaN."""
    if hasattr(sklearn.utils, "get_tags"):
        return sklearn.utils.get_tags(estimator).input_tags.allow_nan
    return estimator._get_tags()["allow_nan"]


class AnyTableTags:
    """Declares, in both tag dialects, an estimator that takes any table and needs a target."""

    def _more_tags(self) -> dict[str, Any]:
        return {"allow_nan": True, "requires_y": True, "X_types": ["2darray", "sparse", "string"]}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags


class WrapsPredictor(AnyTableTags):
    """Declares, in both tag dialects, a classifier or regressor: whichever `_predictor` is."""

    @property
    def _predictor(self) -> Any:
        raise NotImplementedError

    @property
    def _estimator_type(self) -> str:
        return "classifier" if sklearn.base.is_classifier(self._predictor) else "regressor"

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), sklearn.utils.get_tags(self._predictor)
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        return tags
