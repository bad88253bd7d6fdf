"""What a search remembers of its fit."""

from __future__ import annotations

from dataclasses import dataclass, field

from nfs_automl.search.leaks import Leak


@dataclass(frozen=True)
class Summary:
    """How a fit went."""

    task: str
    message: str  # how many features were added, or why none was
    leaks: list[Leak] = field(default_factory=list)
    independent: bool = True  # false if rows were validated by group, by time or by other splits
    seconds: dict[str, float] = field(default_factory=dict)  # wall time by phase
    curves: list = field(default_factory=list)  # per policy, each batch's mean and best score
