"""What a search is asked to do, and what it reports back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.operator import Operator

MAX_SEARCHED_COLUMNS = 50  # the paper's β


@dataclass(frozen=True)
class Settings:
    """The checked parameters of `NeuralFeatureSearch`."""

    operators: Mapping[str, Operator]
    max_order: int
    trace_decay: float
    max_features: int
    strategy: str
    effort: float
    estimator: Any
    scoring: Any
    threads: int


@dataclass
class Outcome:
    """The best so far. The engine updates it as it goes, so it is whole whenever a search ends."""

    worth: dict[Formula, float] = field(default_factory=dict)
    reason: str = ""  # why nothing has been kept
    narrowed: list[str] = field(default_factory=list)  # the columns left out of a wide table
    curves: list[list[tuple[float, float]]] = field(default_factory=list)

    @property
    def message(self) -> str:
        count = len(self.worth)
        added = f"Added {count} feature{'s' * (count > 1)}."
        return added if count else f"Nothing was added: {self.reason}."
