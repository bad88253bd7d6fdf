"""What proposes rules. The base class is the uniform policy."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from nfs_automl.search.rules import Rule, Rules, Vocabulary


class Policy:
    """Draws every action uniformly, and learns nothing."""

    def __init__(self, vocabulary: Vocabulary, steps: int, rng: np.random.Generator) -> None:
        self.vocabulary = vocabulary
        self.steps = steps
        self.rng = rng

    def propose(self, count: int, best: Iterable[Rule] = ()) -> Rules:
        """Write a batch of rules. `best` holds those found so far, best first."""
        starts = self.rng.integers(len(self.vocabulary.numbers), size=count)
        operators = self.rng.integers(len(self.vocabulary.operators), size=(count, self.steps))
        allowed = self.vocabulary.allowed[operators]
        return Rules(starts, operators, (self.rng.random(allowed.shape) + allowed).argmax(axis=-1))

    def learn(self, returns: np.ndarray) -> None:
        """Take the return of each step of the rules last proposed."""
