"""What a family of learners is missing, and which candidates supply it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Callable, NamedTuple

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.proxy import Proxy

ERROR_PICKS = 20  # candidates put forward for each model's errors


class Source(NamedTuple):
    """One view of what a model gets wrong."""

    proxy: Callable[[int], Proxy]  # makes a fresh proxy on the first so many searched rows
    picks: int  # how many candidates it may put forward
    turns: int = 2  # how many of its best formulas are edited


class Guide(ABC):
    """Steers the search for one family of learners."""

    @abstractmethod
    def sources(self, kept: Sequence[Formula], afresh: bool) -> list[Source]:
        """Views of what a model with the kept features gets wrong and, `afresh`, of the label."""

    @abstractmethod
    def trials(
        self, kept: Sequence[Formula], new: Sequence[Formula], afresh: bool
    ) -> Iterator[list[Formula]]:
        """Sets of features that are worth testing, each with its best first.

        `new` holds the candidates of each source in turn, with the source's best first.
        """

    @abstractmethod
    def worth(self, formulas: Sequence[Formula]) -> dict[Formula, float]:
        """How much loss each of some ranked features removes beside the others."""
