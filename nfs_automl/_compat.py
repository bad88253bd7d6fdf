"""The differences between scikit-learn 0.24 and its newest release."""

from __future__ import annotations

from typing import Any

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
