"""What the paper's search is asked to do, and what it reports back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np

from nfs_automl.formulas.operator import Operator
from nfs_automl.search.settings import Outcome

PAPER_OPERATORS = (
    *("log", "square", "sqrt", "min_max", "reciprocal"),
    *("add", "subtract", "multiply", "divide", "modulo"),
)


@dataclass(frozen=True)
class PaperSettings:
    """The checked parameters of `PaperFeatureSearch`."""

    operators: Mapping[str, Operator]
    max_order: int
    trace_decay: float
    n_epochs: int
    n_samples: int
    max_columns: int
    max_features: int
    literal: bool
    warm_start: bool
    neural: bool
    estimator: Any
    scorer: Callable[..., float]
    jobs: int


@dataclass
class PaperOutcome(Outcome):
    """The best so far, with its features in the order in which they were scored."""

    deleted: list[str] = field(default_factory=list)
    score: float = np.nan
    scores: dict[str, float] = field(default_factory=dict)  # the best after each stage
    epochs: list[np.ndarray] = field(default_factory=list)  # the score of each sample
    evaluations: int = 0

    @property
    def message(self) -> str:
        count = len(self.deleted)
        deleted = f" Deleted {count} input column{'s' * (count > 1)}." if count else ""
        return super().message + deleted
