"""Learn from a drifting stream of batches, within one time budget."""

from .classifier import LifelongClassifier

__all__ = ["LifelongClassifier"]
