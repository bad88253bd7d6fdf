"""Rules, the policies' actions: a start column, then steps of an operator and its operand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nfs_automl.formulas.arithmetic import MIN_MAX
from nfs_automl.formulas.evaluation import fitted_parts
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.formulas.operator import Operator
from nfs_automl.search.complexity import cost, has_domain, is_grouped, outside_domain, step_cost
from nfs_automl.table.values import Keys, Kind

Rule = tuple[int, ...]  # a start column, then the operator and operand of each step


class Rules(NamedTuple):
    """A batch of rules as positions in a `Vocabulary`."""

    starts: np.ndarray  # (rules,)
    operators: np.ndarray  # (rules, steps)
    operands: np.ndarray  # (rules, steps), and 0 for an operator that takes none

    def listed(self) -> list[Rule]:
        steps = np.stack([self.operators, self.operands], axis=2).reshape(len(self.starts), -1)
        return [*map(tuple, np.c_[self.starts, steps].tolist())]


def first_steps(rule: Rule, count: int) -> Rule:
    return rule[: 1 + 2 * count]


class Prefixes(NamedTuple):
    """The distinct results of a batch of rules after some step."""

    values: np.ndarray  # (prefixes, rows)
    of_rule: np.ndarray  # each rule's row in `values`, or -1 for a rule that has ended


def is_step(operator: Operator) -> bool:
    """Whether an operator can extend a rule: it turns the rule's numbers into numbers."""
    return operator.inputs[0] == Kind.NUMBERS and not operator.constants


@dataclass
class Vocabulary:
    """What rules are written in. Operands are `numbers`, followed by `keys`."""

    operators: Sequence[Operator]
    numbers: Sequence[Formula]
    number_values: np.ndarray  # (numbers, rows), float32
    keys: Sequence[Formula] = ()
    key_values: Sequence[Keys] = ()
    readable: bool = False  # whether a second fitted statistic or a domain error ends a rule
    ranks: Sequence[int] | int = 0  # how far each operand is from being the strongest of its kind

    def __post_init__(self) -> None:
        self.operands = [*self.numbers, *self.keys]
        self.operators = [op for op in self.operators if self.keys or not is_grouped(op)]
        self.takes_operand = np.array([op.arity == 2 for op in self.operators], dtype=bool)
        takes_key = np.array([*map(is_grouped, self.operators)], dtype=bool)
        self._fitted = np.array([bool(op.summarise) for op in self.operators], dtype=int)
        position = np.arange(len(self.operands))
        fits = takes_key[:, None] == (position >= len(self.numbers))
        self.allowed = np.where(self.takes_operand[:, None], fits, position == 0)
        self.step_costs = np.array([*map(step_cost, self.operators)])
        self._operand_costs = np.array([*map(cost, self.operands)])
        self._operand_fits = np.array([len(fitted_parts([operand])) for operand in self.operands])
        self._operand_orders = np.array([operand.order for operand in self.operands])

    def formula(self, rule: Rule) -> Formula:
        formula = self.numbers[rule[0]]
        for index, operand in zip(rule[1::2], rule[2::2]):
            operator = self.operators[index]
            formula = apply(operator, *(formula, self.operands[operand])[: operator.arity])
        return formula

    def operands_of(self, rule: Rule) -> frozenset[int]:
        steps = zip(rule[1::2], rule[2::2])
        return frozenset([rule[0], *(operand for op, operand in steps if self.takes_operand[op])])

    def prefix_costs(self, rules: Rules) -> np.ndarray:
        return self._running_total(rules, self.step_costs[rules.operators], self._operand_costs)

    def _running_total(
        self, rules: Rules, of_steps: np.ndarray | int, of_operands: np.ndarray
    ) -> np.ndarray:
        added = of_steps + of_operands[rules.operands] * self.takes_operand[rules.operators]
        return of_operands[rules.starts, None] + added.cumsum(axis=1)

    def run(
        self, rules: Rules, max_order: int, going: np.ndarray | bool = True
    ) -> Iterator[Prefixes]:
        """Compute a batch step by step, with one array call per operator.

        Between steps, the caller can end a rule by clearing its flag in `going`.
        """
        live = self._running_total(rules, 1, self._operand_orders) <= max_order
        if self.readable:
            live &= (
                self._running_total(rules, self._fitted[rules.operators], self._operand_fits) <= 1
            )
        values, of_rule = self.number_values, rules.starts
        for operators, operands, allowed in zip(rules.operators.T, rules.operands.T, live.T):
            alive = allowed & going
            if not alive.any():
                return
            shape = (len(self.operators), len(self.operands), len(values))
            steps = np.ravel_multi_index((operators[alive], operands[alive], of_rule[alive]), shape)
            of_rule = np.full(len(alive), -1)
            distinct, of_rule[alive] = np.unique(steps, return_inverse=True)
            operators, operands, parents = np.unravel_index(distinct, shape)
            values = values[parents]
            self._apply(operators, operands, values)
            yield Prefixes(values, of_rule)

    def _apply(self, operators: np.ndarray, operands: np.ndarray, values: np.ndarray) -> None:
        """Take one step on each row of `values`, in place. Rows come sorted by operator."""
        bounds = np.searchsorted(operators, np.arange(len(self.operators) + 1))
        with np.errstate(all="ignore"):
            for operator, low, high in zip(self.operators, bounds, bounds[1:]):
                if self.readable and has_domain(operator):
                    values[low:high][outside_domain(operator, values[low:high])] = np.nan
                if high > low:
                    values[low:high] = self._step(operator, values[low:high], operands[low:high])

    def _step(self, operator: Operator, values: np.ndarray, operands: np.ndarray) -> np.ndarray:
        if is_grouped(operator):  # as one long column, in which no two rows share a group
            keys = [self.key_values[operand - len(self.numbers)] for operand in operands]
            return _fitted(operator, values.ravel(), _end_to_end(keys)).reshape(values.shape)
        arguments = (values, self.number_values[operands]) if operator.arity == 2 else (values,)
        if operator == MIN_MAX:  # its statistic has no place for a batch
            return np.array([_fitted(operator, row) for row in values])
        if operator.summarise:
            return _fitted(operator, *arguments)
        return operator.function(*arguments)


def _fitted(operator: Operator, *arguments: np.ndarray | Keys) -> np.ndarray:
    assert operator.summarise is not None
    return operator.function(operator.summarise(*arguments), *arguments)


def _end_to_end(keys: Sequence[Keys]) -> Keys:
    offsets = np.cumsum([0, *(len(part.levels) for part in keys)])
    codes = np.concatenate([part.codes + offset for part, offset in zip(keys, offsets)])
    return Keys(codes, np.arange(offsets[-1], dtype=np.uint64))
