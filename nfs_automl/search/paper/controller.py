"""The paper's controller: a one-layer LSTM for each column."""

from __future__ import annotations

from typing import Callable

import numpy as np
import torch

from nfs_automl.search.network import Adam, draw, parameter
from nfs_automl.search.paper.actions import TERMINATE, Plan

_HIDDEN = 32
_LEARNING_RATE = 0.01
_MOST_LESSONS = 60
_IMITATED = np.log(0.3)  # a rule's probability at which imitation ends, leaving room to explore


class Controller:
    """Independent networks, with their weights stacked so that they run as one computation.

    Actions and returns are arrays of samples by columns by steps.
    """

    def __init__(self, columns: int, actions: int, steps: int, rng: np.random.Generator) -> None:
        self._columns, self._actions, self._steps, self._rng = columns, actions, steps, rng
        # The product of the input weights with a one-hot action. The last row starts a rule.
        self._inputs = parameter(rng, columns, actions + 1, 4 * _HIDDEN, scale=0.5)
        self._recurrent = parameter(rng, columns, _HIDDEN, 4 * _HIDDEN, scale=_HIDDEN**-0.5)
        self._head = parameter(rng, columns, _HIDDEN, actions)
        self.bias = parameter(rng, columns, 1, actions)
        self._optimiser = Adam(
            [self._inputs, self._recurrent, self._head, self.bias], _LEARNING_RATE
        )

    @torch.no_grad()
    def sample(self, count: int) -> np.ndarray:
        return self._unroll(count, lambda _, chances: draw(chances, self._rng))[0].numpy()

    def log_probabilities(self, actions: np.ndarray) -> torch.Tensor:
        """The log-probability of each action, given those before it in its rule."""
        given = torch.from_numpy(actions).permute(2, 1, 0)
        return self._unroll(len(actions), lambda step, _: given[step])[1]

    def objective(self, actions: np.ndarray, returns: np.ndarray) -> torch.Tensor:
        """The sum whose gradient is the paper's equation 5."""
        weights = torch.from_numpy(returns.astype(np.float32))
        return (self.log_probabilities(actions) * weights).sum() / len(actions)

    @torch.enable_grad()
    def learn(self, actions: np.ndarray, returns: np.ndarray) -> None:
        self._optimiser.minimise(-self.objective(actions, returns))

    def imitate(self, plan: Plan, check: Callable[[], None]) -> None:
        """Learn to write the rules of `plan` often, calling `check` before each lesson."""
        actions = np.array([[(*rule, *[TERMINATE] * self._steps)[: self._steps] for rule in plan]])
        matters = np.array([[np.arange(self._steps) <= len(rule) for rule in plan]])
        for _ in range(_MOST_LESSONS):
            check()
            chances = (self.log_probabilities(actions).detach().numpy() * matters).sum(axis=2)
            if chances.min() > _IMITATED:
                return
            self.learn(actions, matters * (chances <= _IMITATED)[..., None])

    def _unroll(
        self, count: int, choose: Callable[[int, torch.Tensor], torch.Tensor]
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Run every network for `count` samples. Return the actions and their log-probabilities."""
        networks = torch.arange(self._columns)[:, None]
        action = torch.full((self._columns, count), self._actions)
        hidden = memory = torch.zeros(self._columns, count, _HIDDEN, dtype=torch.float32)
        actions, chosen = [], []
        for step in range(self._steps):
            gates = torch.baddbmm(self._inputs[networks, action], hidden, self._recurrent)
            admit, keep, show, news = gates.chunk(4, dim=2)
            memory = keep.sigmoid() * memory + admit.sigmoid() * news.tanh()
            hidden = show.sigmoid() * memory.tanh()
            chances = torch.baddbmm(self.bias, hidden, self._head).log_softmax(2)
            action = choose(step, chances)
            actions.append(action)
            chosen.append(chances.gather(2, action[..., None])[..., 0])
        return torch.stack(actions, 2).transpose(0, 1), torch.stack(chosen, 2).transpose(0, 1)
