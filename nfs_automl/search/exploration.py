"""The policy-gradient loop: propose rules, score every prefix, learn, and remember the best."""

from __future__ import annotations

from collections import Counter

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.simplify import simplify
from nfs_automl.search.policy import Policy
from nfs_automl.search.proxy import Proxy, net_of_steps
from nfs_automl.search.returns import lambda_returns
from nfs_automl.search.rules import Rules


class Explorer:
    """Trains one policy against one proxy."""

    def __init__(self, policy: Policy, proxy: Proxy, trace_decay: float) -> None:
        self.policy = policy
        self.proxy = proxy
        self.trace_decay = trace_decay
        self.curve: list[tuple[float, float]] = []  # each batch's mean and best score
        # Rules that order the rows alike get the same score, so a score identifies a column.
        self._found: dict[float, tuple[float, Rules, int, int]] = {}
        self._visits: Counter[float] = Counter()
        self._start_scores = proxy.score(policy.vocabulary.number_values)

    def train(self) -> None:
        """Run one batch. A step's reward is the rise in the best score of the rule so far."""
        rules = self.policy.propose(256)
        scores, merits = self._score(rules)
        start = np.maximum(self._start_scores[rules.starts], 0)[:, None]
        rises = np.diff(np.maximum.accumulate(np.c_[start, merits], axis=1), axis=1)
        worn = np.zeros(scores.shape)
        for rule, step in zip(*np.nonzero(rises)):
            score, merit = scores[rule, step], merits[rule, step]
            worn[rule, step] = self._visits[score]
            if score not in self._found or merit > self._found[score][0]:
                self._found[score] = merit, rules, rule, step + 1
        self._visits.update(scores[rises > 0].tolist())
        # A column pays less each time that it is found again, which keeps the policy moving.
        fresh = merits / (1 + 0.05 * worn) * (rises > 0)
        rewards = np.diff(np.maximum.accumulate(np.c_[start, fresh], axis=1), axis=1)
        self.policy.learn(lambda_returns(rewards, self.trace_decay))
        best = merits.max(axis=1)
        self.curve.append((float(best.mean()), float(best.max())))

    def _score(self, rules: Rules) -> tuple[np.ndarray, np.ndarray]:
        """The score of every prefix, and the same after the charge for its steps."""
        scores, merits = np.zeros((2, *rules.operators.shape))
        for step, prefixes in enumerate(self.policy.vocabulary.run(rules, self.policy.steps)):
            alive = prefixes.of_rule >= 0
            at = prefixes.of_rule[alive]
            scores[alive, step] = self.proxy.score(prefixes.values)[at]
            merits[alive, step] = net_of_steps(scores[alive, step], prefixes.orders[at])
        return scores, merits

    def best(self, count: int) -> list[Formula]:
        """The best distinct formulas found, with a share for each length so that short ones stay."""
        ranked = sorted(self._found.values(), key=lambda entry: -entry[0])
        short = [entry for entry in ranked[count:] if entry[3] == 1][: count // 2]
        formulas = (
            self.policy.vocabulary.formula(
                rules.starts[rule], zip(rules.operators[rule, :steps], rules.operands[rule, :steps])
            )
            for _, rules, rule, steps in ranked[:count] + short
        )
        return list(dict.fromkeys(map(simplify, formulas)))
