"""The torch pieces that controllers are built from. None touches torch's global state."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch


def parameter(rng: np.random.Generator, *shape: int, scale: float = 0.0) -> torch.Tensor:
    """A trainable tensor drawn from `rng`."""
    return torch.from_numpy(scale * rng.standard_normal(shape, np.float32)).requires_grad_()


def draw(log_probabilities: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Sample an action along the last axis."""
    cumulative = np.exp(log_probabilities.detach().numpy()).cumsum(axis=-1)
    points = (1 - rng.random((*cumulative.shape[:-1], 1), np.float32)) * cumulative[..., -1:]
    return torch.from_numpy((cumulative < points).sum(axis=-1))


class Adam:
    """Adam, because `torch.optim` imports the torch compiler: a second of a small time budget."""

    def __init__(self, parameters: Sequence[torch.Tensor], learning_rate: float) -> None:
        self._parameters = parameters
        self._learning_rate = learning_rate
        self._moments = [(torch.zeros_like(p), torch.zeros_like(p)) for p in parameters]
        self._steps = 0

    def minimise(self, loss: torch.Tensor) -> None:
        """Take one step down the gradient of `loss`."""
        gradients = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        self._steps += 1
        rate = self._learning_rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for weights, gradient, (mean, square) in zip(self._parameters, gradients, self._moments):
            mean.lerp_(gradient, 0.1)
            square.lerp_(gradient * gradient, 0.001)
            weights.detach().addcdiv_(mean, square.sqrt() + 1e-8, value=-rate)
