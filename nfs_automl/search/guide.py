"""What a family of learners is missing, and which candidates supply it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Callable, NamedTuple

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.proxy import Proxy

ERROR_PICKS = 20  # candidates put forward for each model's errors


class Source(NamedTuple):
    """One view of what a model gets wrong."""

    proxy: Callable[[int], Proxy]  # makes a fresh proxy on the first so many searched rows
    picks: int  # how many candidates it may put forward


class Guide(ABC):
    """Steers the search for one family of learners."""

    @abstractmethod
    def sources(self, kept: Sequence[Formula]) -> list[Source]:
        """Views of what a model with the kept features still gets wrong."""

    @abstractmethod
    def rank(self, kept: Sequence[Formula], new: Sequence[Formula]) -> dict[Formula, float]:
        """The useful features with their worth, best first."""
