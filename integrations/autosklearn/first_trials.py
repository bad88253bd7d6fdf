"""Put the search in the trials that auto-sklearn starts with."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from autosklearn.smbo import get_smac_object
from ConfigSpace import Configuration, ConfigurationSpace
from ConfigSpace.exceptions import ForbiddenValueError
from ConfigSpace.util import deactivate_inactive_hyperparameters

from nfs_automl.errors import InputError
from nfs_automl.integrations.autosklearn.component import NAME

# For each slot, the built-in choice that the search adds to without taking anything away.
_PLAIN_CHOICES = {"data_preprocessor": "feature_type", "feature_preprocessor": "no_preprocessing"}


def features_first(**smac_arguments: Any) -> Any:
    """Make auto-sklearn try the search at once. Pass this as `get_smac_object_callback`.

    auto-sklearn starts with its default pipeline, then those that did well on similar tables. None
    has a third-party component, and a short run never gets past them. This puts one trial ahead of
    them, of the search and gradient boosting, and adds the search to the suggested pipelines.

    Parameters
    ----------
    **smac_arguments
        Supplied by auto-sklearn.

    Returns
    -------
    smac.facade.smac_ac_facade.SMAC4AC

    Examples
    --------
    >>> register("data_preprocessor")
    >>> automl = AutoSklearnClassifier(get_smac_object_callback=features_first)
    """
    space = smac_arguments["scenario_dict"]["cs"]
    slot = _slot_with_search(space)
    suggested = [
        _with_search(pipeline, slot) if _has_room(pipeline, slot) else pipeline
        for pipeline in smac_arguments["metalearning_configurations"]
    ]
    # The trial that pays for the search has a quick learner. Later ones reuse its features.
    first = _with_search(with_boosting(space.get_default_configuration()), slot)
    smac = get_smac_object(**smac_arguments)
    smac.solver.initial_design.configs = [first, space.get_default_configuration(), *suggested]
    return smac


def with_boosting(pipeline: Configuration) -> Configuration:
    """A pipeline with gradient boosting as its learner, if the search space allows that."""
    space = pipeline.configuration_space
    learner = (
        "classifier:__choice__" if "classifier:__choice__" in pipeline else "regressor:__choice__"
    )
    if "gradient_boosting" in space.get_hyperparameter(learner).choices:
        with suppress(ForbiddenValueError):  # as it is for sparse input
            return _completed({**pipeline.get_dictionary(), learner: "gradient_boosting"}, space)
    return pipeline


def _slot_with_search(space: ConfigurationSpace) -> str:
    for slot in _PLAIN_CHOICES:
        if NAME in space.get_hyperparameter(f"{slot}:__choice__").choices:
            return slot
    raise InputError(
        f"{NAME} is not in auto-sklearn's search space. Call register() before fit, and check that "
        "include and exclude allow it. It needs a target of one column."
    )


def _has_room(pipeline: Configuration, slot: str) -> bool:
    """Whether the slot is free, and no later step takes time by a power of the columns."""
    return (
        pipeline[f"{slot}:__choice__"] == _PLAIN_CHOICES[slot]
        and pipeline["feature_preprocessor:__choice__"] != "polynomial"
    )


def _with_search(pipeline: Configuration, slot: str) -> Configuration:
    values = {
        name.replace(f"{slot}:{_PLAIN_CHOICES[slot]}:", f"{slot}:{NAME}:"): value
        for name, value in pipeline.get_dictionary().items()
    }
    return _completed({**values, f"{slot}:__choice__": NAME}, pipeline.configuration_space)


def _completed(values: Mapping[str, Any], space: ConfigurationSpace) -> Configuration:
    """Give defaults to the hyperparameters that `values` brings into play, and drop the rest."""
    defaults = {
        parameter.name: parameter.default_value for parameter in space.get_hyperparameters()
    }
    return deactivate_inactive_hyperparameters({**defaults, **values}, space)
