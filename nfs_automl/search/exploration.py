"""The policy-gradient loop: propose rules, score every prefix, learn, and remember the best."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.complexity import net_of_cost
from nfs_automl.search.policy import Policy
from nfs_automl.search.proxy import Proxy
from nfs_automl.search.returns import lambda_returns
from nfs_automl.search.rules import Rules

_BATCH, _FEWEST_RULES = 256, 32
_WEAR = 0.05


class _Find(NamedTuple):
    merit: float
    rules: Rules
    rule: int
    steps: int


class Explorer:
    """Trains one policy against one proxy."""

    def __init__(self, policy: Policy, proxy: Proxy, trace_decay: float) -> None:
        self.policy = policy
        self.proxy = proxy
        self.trace_decay = trace_decay
        self.curve: list[tuple[float, float]] = []  # each batch's mean and best score
        # Rules that order the rows alike get the same score, so a score identifies a column.
        self._found: dict[float, _Find] = {}
        self._visits: Counter[float] = Counter()
        vocabulary = policy.vocabulary
        self._operand_scores = np.zeros(len(vocabulary.operands))
        self._operand_scores[: len(vocabulary.numbers)] = proxy.score(
            vocabulary.number_values
        ).clip(0)

    def train(self) -> None:
        """Run one batch of rules, and update the policy."""
        rules = self.policy.propose(_BATCH)
        scores, merits = self._score(rules)
        rising = self._rises(rules, merits) > 0
        visits = np.zeros(scores.shape)
        for rule, step in zip(*np.nonzero(rising)):
            score, merit = scores[rule, step], merits[rule, step]
            visits[rule, step] = self._visits[score]
            if score not in self._found or merit > self._found[score].merit:
                self._found[score] = _Find(merit, rules, rule, step + 1)
        self._visits.update(scores[rising].tolist())
        # A column pays less each time that it is found again, which keeps the policy moving.
        rewards = self._rises(rules, rising * merits / (1 + _WEAR * visits))
        self.policy.learn(lambda_returns(rewards, self.trace_decay))
        best = merits.max(axis=1)
        self.curve.append((float(best.mean()), float(best.max())))

    def _score(self, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
        """The score of every prefix, and its merit: the score less the cost of its steps."""
        scores, merits = np.zeros((2, *rules.operators.shape))
        vocabulary, going = self.policy.vocabulary, np.ones(len(scores), dtype=bool)
        costs = vocabulary.prefix_costs(rules)
        for step, (values, of_rule) in enumerate(vocabulary.run(rules, self.policy.steps, going)):
            alive = of_rule >= 0
            scores[alive, step] = self.proxy.score(values)[of_rule[alive]]
            merits[alive, step] = net_of_cost(scores[alive, step], costs[alive, step])
            # A long formula is rarely found from a poor start, so only the better half goes on.
            if step >= 1 and alive.sum() > _FEWEST_RULES:
                going &= merits[:, step] >= np.median(merits[alive, step])
        return scores, merits

    def _rises(self, rules: Rules, merits: np.ndarray) -> np.ndarray:
        """How far each step beats the rule's earlier prefixes, and each of its operands alone."""
        takes_operand = self.policy.vocabulary.takes_operand[rules.operators]
        earlier = np.c_[self._operand_scores[rules.starts], merits[:, :-1]]
        to_beat = np.maximum(earlier, self._operand_scores[rules.operands] * takes_operand)
        return (merits - np.maximum.accumulate(to_beat, axis=1)).clip(0)

    def best(self, count: int) -> list[Formula]:
        """The best formulas found, and half as many again of one step, which overfit least."""
        ranked = sorted(self._found.values(), key=lambda find: -find.merit)
        short = [find for find in ranked[count:] if find.steps == 1][: count // 2]
        return [self.policy.vocabulary.formula(*find[1:]) for find in ranked[:count] + short]
