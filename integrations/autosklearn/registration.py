"""Add the search to auto-sklearn's components, in every process that needs it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autosklearn.pipeline.components import data_preprocessing, feature_preprocessing

from nfs_automl.errors import InputError, listing
from nfs_automl.integrations.autosklearn import data_slot, feature_slot
from nfs_automl.integrations.autosklearn.cache import process_folder
from nfs_automl.integrations.autosklearn.memory import strategy_within
from nfs_automl.search.launch import warm_up

SLOTS = {
    "data_preprocessor": (data_preprocessing, data_slot.NeuralFeatureSearch),
    "feature_preprocessor": (feature_preprocessing, feature_slot.NeuralFeatureSearch),
}


def register(slot: str = "feature_preprocessor", *, memory_limit: int | None = 3072) -> None:
    """Make "NeuralFeatureSearch" one of auto-sklearn's choices for a step of its pipelines.

    Parameters
    ----------
    slot : {"feature_preprocessor", "data_preprocessor"}, default="feature_preprocessor"
        The step, as `include` names it. A data preprocessor searches the raw table, with its names
        and categories. A feature preprocessor sees it only once it is rescaled and encoded.
    memory_limit : int or None, default=3072
        The `memory_limit` that auto-sklearn will be given, in MB. If a GPU build of torch cannot
        load within it, trials search without the neural controller, and a warning says so.

    Raises
    ------
    InputError
        If such a build has been imported already, since every forked trial would inherit it.

    Examples
    --------
    >>> register()
    >>> automl = AutoSklearnClassifier(include={"feature_preprocessor": ["NeuralFeatureSearch"]})
    """
    if slot not in SLOTS:
        raise InputError(f"slot is {slot!r}. Choose from {listing(SLOTS)}.")
    strategy = strategy_within(memory_limit)
    warm_up(neural=strategy == "neural")  # once here, instead of in every forked trial
    Registration(slot, strategy, process_folder()).apply()


@dataclass(frozen=True)
class Registration:
    """What `register` decided.

    auto-sklearn does not tell Dask workers of new components. It does send them the search space,
    so this rides in it, and applies itself wherever it is unpickled. That also lets a reloaded
    model refit.
    """

    slot: str
    strategy: str
    cache: Path

    def apply(self) -> None:
        step, component = SLOTS[self.slot]
        component.registration = self
        step.add_preprocessor(component)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        current = SLOTS[self.slot][1].registration
        if current is None or not current.cache.is_dir():  # a live registration stands
            self.apply()
