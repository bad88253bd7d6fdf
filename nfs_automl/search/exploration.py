"""The policy-gradient loop: propose rules, score every prefix, learn, and remember the best."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.search.complexity import net_of_cost
from nfs_automl.search.policy import Policy
from nfs_automl.search.proxy import Proxy
from nfs_automl.search.returns import lambda_returns
from nfs_automl.search.rules import Rule, Rules, first_steps

_BATCH, _FEWEST_RULES = 256, 32
_WEAR = 0.03

# Only the best rule of each length on each set of operands is kept, since trees gain from variety.
_Niche = tuple[int, frozenset[int]]


class _Find(NamedTuple):
    merit: float
    score: float
    rule: Rule


class Explorer:
    """Trains one policy against one proxy."""

    def __init__(self, policy: Policy, proxy: Proxy, trace_decay: float) -> None:
        self.policy = policy
        self.proxy = proxy
        self.trace_decay = trace_decay
        self.curve: list[tuple[float, float]] = []  # each batch's mean and best score
        self._found: dict[_Niche, _Find] = {}
        self._visits: Counter[_Niche] = Counter()
        self._busy = threading.Lock()
        vocabulary = policy.vocabulary
        self._operand_scores = np.zeros(len(vocabulary.operands))
        self._operand_scores[: len(vocabulary.numbers)] = proxy.score(
            vocabulary.number_values
        ).clip(0)

    def train(self) -> None:
        """Run one batch of rules, and update the policy. Threads that call it take turns."""
        with self._busy:
            rules = self.policy.propose(_BATCH, self._ranked())
            scores, merits = self._score(rules)
            rising = self._rises(rules, merits) > 0
            visits = self._remember(rules, rising, scores, merits)
            # A niche pays less each time that it is visited, which keeps the policy moving.
            rewards = self._rises(rules, rising * merits / (1 + _WEAR * visits))
            self.policy.learn(lambda_returns(rewards, self.trace_decay))
            best = merits.max(axis=1)
            self.curve.append((float(best.mean()), float(best.max())))

    def _remember(
        self, rules: Rules, rising: np.ndarray, scores: np.ndarray, merits: np.ndarray
    ) -> np.ndarray:
        """File the rising prefixes, and return how often earlier batches were in their niches."""
        listed, visits, niches = rules.listed(), np.zeros(scores.shape), []
        risen = zip(np.argwhere(rising).tolist(), merits[rising].tolist(), scores[rising].tolist())
        for (row, step), merit, score in risen:
            rule = first_steps(listed[row], step + 1)
            niches.append(niche := (step, self.policy.vocabulary.operands_of(rule)))
            if niche not in self._found or merit > self._found[niche].merit:
                self._found[niche] = _Find(merit, score, rule)
        visits[rising] = [self._visits[niche] for niche in niches]
        self._visits.update(niches)
        return visits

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

    def _ranked(self) -> Iterator[Rule]:
        """The finds, best first. Of rules that order the rows alike, and so score alike, one."""
        scores = set()
        for find in sorted(self._found.values(), reverse=True):
            if find.score not in scores:
                scores.add(find.score)
                yield find.rule

    def best(self, count: int) -> list[Formula]:
        """The best formulas found, and half as many again of one step, which overfit least."""
        ranked = [*self._ranked()]
        short = [rule for rule in ranked[count:] if rule == first_steps(rule, 1)][: count // 2]
        return [*map(self.policy.vocabulary.formula, ranked[:count] + short)]
