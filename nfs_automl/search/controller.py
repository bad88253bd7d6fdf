"""The recurrent controller, trained by REINFORCE."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

import numpy as np
import torch

from nfs_automl.search.network import Adam, draw, parameter
from nfs_automl.search.policy import Policy
from nfs_automl.search.rules import Rule, Rules, Vocabulary, first_steps

_HIDDEN = 32
_LEARNING_RATE, _ENTROPY_BONUS, _REWARDED_SHARE = 0.02, 0.02, 0.3
_BIAS_SPEED = 3  # which columns matter is the first thing to learn
_RANK_PRIOR = 0.5  # and those that the base model uses most start ahead
_COST_PRIOR = 0.3
_RESUMED_SHARE, _RESUMED_RULES, _UNDO_CHANCE = 0.5, 16, 0.35
_FREE = -1
_FORBIDDEN = -1e4


class Controller(Policy):
    """An LSTM that reads a rule so far and draws its next operator, then that operator's operand.

    One network serves every start column, and an operand has one embedding and one bias wherever
    it stands, so what is learnt about a column in one rule carries over to the others.

    Half of a batch resumes one of the best rules so far. The network reads it as its own, writes
    the rest and is rewarded for the whole, so a long formula need not be drawn in one go.
    """

    def __init__(self, vocabulary: Vocabulary, steps: int, rng: np.random.Generator) -> None:
        super().__init__(vocabulary, steps, rng)
        operators, operands = vocabulary.allowed.shape
        self._operator_vectors = parameter(rng, operators, _HIDDEN, scale=0.3)
        self._operand_vectors = parameter(rng, operands, _HIDDEN, scale=0.3)
        self._cell = [parameter(rng, 4 * _HIDDEN, _HIDDEN, scale=_HIDDEN**-0.5) for _ in range(2)]
        self._operator_head = parameter(rng, _HIDDEN, operators)
        self._operand_head = parameter(rng, _HIDDEN, operands)
        self._operator_bias = parameter(rng, operators)
        self._operand_bias = parameter(rng, operands)
        self._start_bias = parameter(rng, len(vocabulary.numbers))
        tensors = [value for value in vars(self).values() if isinstance(value, torch.Tensor)]
        self._optimiser = Adam(tensors + self._cell, _LEARNING_RATE)
        self._mask = torch.from_numpy(
            np.where(vocabulary.allowed, 0, _FORBIDDEN).astype(np.float32)
        )
        self._takes_operand = torch.from_numpy(vocabulary.takes_operand.astype(np.float32))
        # Plain operators on two columns are likeliest to help, so they start ahead.
        prior = -_COST_PRIOR * vocabulary.step_costs - ~vocabulary.takes_operand
        self._operator_prior = torch.from_numpy(prior.astype(np.float32))
        prior = -_RANK_PRIOR * np.log(2 + np.broadcast_to(vocabulary.ranks, operands))
        self._operand_prior = torch.from_numpy(prior.astype(np.float32))

    @torch.enable_grad()
    def propose(self, count: int, best: Iterable[Rule] = ()) -> Rules:
        self._given = torch.from_numpy(self._openings(count, best))
        self._log_probabilities: list[torch.Tensor] = []
        operand_bias = _BIAS_SPEED * self._operand_bias + self._operand_prior
        operator_bias = self._operator_bias + self._operator_prior
        start_logits = self._start_bias + operand_bias[: len(self._start_bias)]
        starts = self._choose(start_logits.expand(count, -1))
        state = (torch.zeros(count, _HIDDEN, dtype=torch.float32),) * 2
        read = self._operand_vectors.index_select(0, starts)
        operators, operands = [], []
        for _ in range(self.steps):
            state = torch.lstm_cell(read, state, *self._cell)
            operator = self._choose(torch.addmm(operator_bias, state[0], self._operator_head))
            vector = self._operator_vectors.index_select(0, operator)
            bias = operand_bias + self._mask[operator]
            operand = self._choose(torch.addmm(bias, state[0] + vector, self._operand_head))
            used = self._takes_operand[operator, None]
            read = vector + used * self._operand_vectors.index_select(0, operand)
            operators.append(operator)
            operands.append(operand)
        return Rules(starts.numpy(), *(torch.stack(a, 1).numpy() for a in (operators, operands)))

    def _openings(self, count: int, best: Iterable[Rule]) -> np.ndarray:
        """Each rule's actions, as far as they are given. Some leave a last step to be redrawn."""
        openings = np.full((count, 1 + 2 * self.steps), _FREE)
        unfinished = [*islice((r for r in best if len(r) // 2 < self.steps), _RESUMED_RULES)]
        if unfinished:
            odds = 1 / np.arange(2, len(unfinished) + 2)
            drawn = self.rng.choice(len(odds), int(_RESUMED_SHARE * count), p=odds / odds.sum())
            options = np.full((2, len(unfinished), openings.shape[1]), _FREE)
            for undo, at in np.ndindex(options.shape[:2]):
                rule = first_steps(unfinished[at], max(len(unfinished[at]) // 2 - undo, 1))
                options[undo, at, : len(rule)] = rule
            undone = self.rng.random(len(drawn)) < _UNDO_CHANCE
            openings[: len(drawn)] = options[undone.astype(int), drawn]
        return openings

    def _choose(self, logits: torch.Tensor) -> torch.Tensor:
        log_probabilities = logits.log_softmax(-1)
        given = self._given[:, len(self._log_probabilities)]
        actions = torch.where(given == _FREE, draw(log_probabilities, self.rng), given)
        self._log_probabilities.append(log_probabilities.gather(1, actions[:, None]))
        return actions

    @torch.enable_grad()
    def learn(self, returns: np.ndarray) -> None:
        steps = _advantages(returns)
        # The start column shares the first step's return, and an operand its operator's.
        advantages = torch.from_numpy(
            np.c_[steps[:, 0], steps.repeat(2, axis=1)].astype(np.float32)
        )
        chosen = torch.cat(self._log_probabilities, 1)
        # Rewarding surprise is the sampled form of an entropy bonus.
        surprise = chosen.detach().mean(0) - chosen.detach()
        self._optimiser.minimise(-(chosen * (advantages + _ENTROPY_BONUS * surprise)).mean())


def _advantages(returns: np.ndarray) -> np.ndarray:
    """Rank each step's returns and reward the top: a search keeps its best, not its mean."""
    ranks = returns.argsort(axis=0, kind="stable").argsort(axis=0) / len(returns)
    merit = (np.maximum(ranks - 1 + _REWARDED_SHARE, 0) / _REWARDED_SHARE) ** 2 * (returns > 0)
    return merit - merit.mean(axis=0)
