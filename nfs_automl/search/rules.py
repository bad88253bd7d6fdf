"""Rules, the policies' actions: a start column, then steps of an operator and its operand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.formulas.operator import Operator
from nfs_automl.table.values import Keys, Kind


class Rules(NamedTuple):
    """A batch of rules as positions in a `Vocabulary`."""

    starts: np.ndarray  # (rules,)
    operators: np.ndarray  # (rules, steps)
    operands: np.ndarray  # (rules, steps), and 0 for an operator that takes none


class Prefixes(NamedTuple):
    """The distinct results of a batch of rules after some step."""

    values: np.ndarray  # (prefixes, rows)
    orders: np.ndarray
    of_rule: np.ndarray  # each rule's row in `values`, or -1 once it is past the order limit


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

    def __post_init__(self) -> None:
        self.operands = [*self.numbers, *self.keys]
        self.orders = np.array([operand.order for operand in self.operands])
        self.operators = [op for op in self.operators if self.keys or Kind.KEYS not in op.inputs]
        self.takes_operand = np.array([op.arity == 2 for op in self.operators], dtype=bool)
        takes_key = np.array([Kind.KEYS in op.inputs for op in self.operators], dtype=bool)
        position = np.arange(len(self.operands))
        fits = takes_key[:, None] == (position >= len(self.numbers))
        self.allowed = np.where(self.takes_operand[:, None], fits, position == 0)
        self.operand_prior = np.zeros(len(self.operands))
        self.operator_prior = np.array(
            [-1.0 * bool(op.summarise) - 1.0 * (op.arity == 1) for op in self.operators]
        )

    def formula(self, start: int, steps: Iterable[tuple[int, int]]) -> Formula:
        formula = self.numbers[start]
        for index, operand in steps:
            operator = self.operators[index]
            formula = apply(operator, *(formula, self.operands[operand])[: operator.arity])
        return formula

    def run(self, rules: Rules, max_order: int) -> Iterator[Prefixes]:
        """Compute a batch step by step, with one array call per operator."""
        done = Prefixes(self.number_values, self.orders, rules.starts)
        for operators, operands in zip(rules.operators.T, rules.operands.T):
            cost = 1 + self.orders[operands] * self.takes_operand[operators]
            orders = done.orders[done.of_rule] + cost
            alive = np.flatnonzero((done.of_rule >= 0) & (orders <= max_order))
            if not len(alive):
                return
            shape = (len(self.operators), len(self.operands), len(done.values))
            steps = np.ravel_multi_index(
                (operators[alive], operands[alive], done.of_rule[alive]), shape
            )
            distinct, first, inverse = np.unique(steps, return_index=True, return_inverse=True)
            of_rule = np.full(len(operators), -1)
            of_rule[alive] = inverse
            values = self._apply(*np.unravel_index(distinct, shape), done.values)
            done = Prefixes(values, orders[alive[first]], of_rule)
            yield done

    def _apply(
        self, operators: np.ndarray, operands: np.ndarray, parents: np.ndarray, before: np.ndarray
    ) -> np.ndarray:
        values = before[parents]
        bounds = np.searchsorted(operators, np.arange(len(self.operators) + 1))
        with np.errstate(all="ignore"):
            for operator, low, high in zip(self.operators, bounds, bounds[1:]):
                if operator.summarise:
                    for row, operand in zip(values[low:high], operands[low:high]):
                        arguments = (row, self._operand_values(operand))[: operator.arity]
                        row[:] = operator.function(operator.summarise(*arguments), *arguments)
                elif high > low:
                    second = [self.number_values[operands[low:high]]] if operator.arity == 2 else []
                    values[low:high] = operator.function(values[low:high], *second)
        return values

    def _operand_values(self, operand: int) -> np.ndarray | Keys:
        count = len(self.numbers)
        return self.number_values[operand] if operand < count else self.key_values[operand - count]
