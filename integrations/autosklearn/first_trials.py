"""Put the search in the trials that auto-sklearn starts with."""

from __future__ import annotations

from typing import Any

from autosklearn.smbo import get_smac_object
from ConfigSpace import Configuration, ConfigurationSpace
from ConfigSpace.util import deactivate_inactive_hyperparameters

from nfs_automl.errors import InputError
from nfs_automl.integrations.autosklearn.component import NAME

# For each slot, the built-in choice that the search adds to without taking anything away.
_PLAIN_CHOICES = {"data_preprocessor": "feature_type", "feature_preprocessor": "no_preprocessing"}


def features_first(**smac_arguments: Any) -> Any:
    """Make auto-sklearn try the search at once. Pass this as `get_smac_object_callback`.

    auto-sklearn starts with its default pipeline and those that did well on similar tables. None
    has a third-party component, and a short run never gets past them. This keeps those pipelines
    and their order, and adds the search to each one whose slot is free.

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
    smac = get_smac_object(**smac_arguments)
    design = smac.solver.initial_design
    first = design.configs or [space.get_default_configuration()]
    design.configs = [_with_search(configuration, slot, space) for configuration in first]
    return smac


def _slot_with_search(space: ConfigurationSpace) -> str:
    for slot in _PLAIN_CHOICES:
        if NAME in space.get_hyperparameter(f"{slot}:__choice__").choices:
            return slot
    raise InputError(
        f"{NAME} is not in auto-sklearn's search space. Call register() before fit, and check that "
        "include and exclude allow it. It needs a target of one column."
    )


def _with_search(
    configuration: Configuration, slot: str, space: ConfigurationSpace
) -> Configuration:
    choice, plain = f"{slot}:__choice__", _PLAIN_CHOICES[slot]
    is_default = configuration == space.get_default_configuration()
    if configuration[choice] != plain and not is_default:
        return configuration
    values = {parameter.name: parameter.default_value for parameter in space.get_hyperparameters()}
    for name, value in configuration.get_dictionary().items():
        values[name.replace(f"{slot}:{plain}:", f"{slot}:{NAME}:")] = value
    return deactivate_inactive_hyperparameters({**values, choice: NAME}, space)
