"""Open saved features."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import nfs_automl
from nfs_automl.formulas.registry import operators_for_loading
from nfs_automl.formulas.storage import decode_features, read_features

_ESTIMATORS = ("FeatureDiscoveryClassifier", "NeuralFeatureSearch", "PaperFeatureSearch")


def load(path: str | os.PathLike[str], operators: Iterable[Any] | None = None) -> Any:
    """Return the fitted estimator that `save` wrote. No code in the file is run.

    Parameters
    ----------
    path : path-like
        The JSON file.
    operators : list, optional
        Your own operators, if the features use any: a file holds only their names.
    """
    known = operators_for_loading(operators)
    with read_features(path) as document:
        if document["estimator"] not in _ESTIMATORS:
            raise ValueError(f"no estimator is named {document['estimator']!r}")
        estimator = getattr(nfs_automl, document["estimator"])(**document["parameters"])
        estimator._set_features(decode_features(document, known), document["named_input"])
        estimator._restore_state(document["state"])
    return estimator
