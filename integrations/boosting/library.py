"""What a boosting library has to provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.table.target import Target


class Range(NamedTuple):
    """The values to try for a parameter: whole numbers if `start` is one, or both booleans."""

    start: Any
    low: Any = False
    high: Any = True
    log: bool = False


class Rows(NamedTuple):
    """Encoded rows and their labels."""

    matrix: np.ndarray
    target: Target


@dataclass(frozen=True)
class Job:
    """One booster to train. At least one round is run, whatever the clock says."""

    train: Rows
    nominal: Sequence[int]  # the columns that hold category codes
    clock: Clock
    validation: Rows | None = None  # if given, rounds after the best on these rows are cut

    @property
    def n_classes(self) -> int:
        classes = self.train.target.classes
        return 0 if classes is None else len(classes)


class Library(ABC):
    """Trains the model that a scikit-learn booster describes, through the library's own API.

    That API, unlike the scikit-learn one, copes with a class that a fold lacks.
    """

    name: ClassVar[str]
    file_name: ClassVar[str]
    space: ClassVar[Mapping[str, Range]]
    probability_objectives: ClassVar[Sequence[str | None]]
    per_column_parameters: ClassVar[Sequence[str]]

    @abstractmethod
    def booster(self, task: str) -> Any:
        """The library's scikit-learn estimator for a task, with its default parameters."""

    @abstractmethod
    def train(self, booster: Any, job: Job) -> Any:
        """A native model, trained with the parameters of `booster`."""

    @abstractmethod
    def rounds(self, model: Any) -> int:
        """How many boosting rounds a model has."""

    @abstractmethod
    def gains(self, model: Any) -> np.ndarray:
        """The training loss that the splits on each column removed."""

    @abstractmethod
    def predict(self, model: Any, matrix: np.ndarray, threads: int, rounds: int = 0) -> np.ndarray:
        """Values, the probabilities of the second of two classes, or those of every class.

        If `rounds` is positive, the later ones are left out.
        """

    @abstractmethod
    def dump(self, model: Any) -> bytes:
        """A model in the library's own file format."""

    @abstractmethod
    def parse(self, content: bytes) -> Any:
        """The model that `dump` wrote."""


def patience(learning_rate: float) -> int:
    """The rounds to wait for an improvement: smaller steps take longer to show one."""
    return 10 + round(1.5 / learning_rate)
