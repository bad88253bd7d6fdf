"""The λ-returns of Chen et al. (2019), equations 2 and 3."""

from __future__ import annotations

import numpy as np

DISCOUNT = 0.99


def lambda_returns(
    rewards: np.ndarray, trace_decay: float, discount: float = DISCOUNT, complete: bool = True
) -> np.ndarray:
    """Mix each step's k-step returns, for k from 1 to the N steps on the last axis of `rewards`.

    Equation 3's weights add up to 1 - λ^N. With `complete`, the rest goes to the longest return,
    which matters for short rules and makes λ = 1 the plain discounted return.
    """
    steps = np.arange(rewards.shape[-1])
    ahead = steps[:, None] - steps
    lost = 0.0 if complete else trace_decay ** len(steps)
    weights = discount ** np.abs(ahead) * (trace_decay ** np.maximum(ahead - 1, 0) - lost)
    return rewards @ np.where(ahead >= 0, weights, 0.0)
