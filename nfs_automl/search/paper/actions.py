"""The paper's actions, and its Algorithm 1: from a rule per column to a set of features."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.operator import Operator

TERMINATE, DELETE = 0, 1

Rule = tuple[int, ...]  # actions, as `tailor` leaves them
Plan = tuple[Rule, ...]  # a rule for each column

UNCHANGED: Rule = ()
DELETED: Rule = (DELETE,)


def tailor(actions: Iterable[int]) -> Rule:
    """Cut at the first `terminate`. What is left deletes its column if any action does."""
    rule = tuple(actions)
    if TERMINATE in rule:
        rule = rule[: rule.index(TERMINATE)]
    return DELETED if DELETE in rule else rule


def adds_feature(rule: Rule) -> bool:
    return rule not in (UNCHANGED, DELETED)


def with_rule(plan: Plan, position: int, rule: Rule) -> Plan:
    return (*plan[:position], rule, *plan[position + 1 :])


def states(start: Plan, actions: Sequence[Sequence[int]], positions: Iterable[int]) -> list[Plan]:
    """`start`, then the plan after each action as the rules at `positions` are written in turn."""
    visited = [start]
    for position in positions:
        for length in range(1, len(actions[position]) + 1):
            visited.append(with_rule(visited[-1], position, tailor(actions[position][:length])))
    return visited


class Actions:
    """`terminate`, `delete`, each unary operator, and each binary one paired with each column."""

    def __init__(self, operators: Iterable[Operator], names: Sequence[str]) -> None:
        self.operators = list(operators)
        self.names = list(names)
        self.columns = [column(name) for name in names]
        pairs = [
            (index, operand)
            for index, operator in enumerate(self.operators)
            for operand in range(len(names) if operator.arity == 2 else 1)
        ]
        self.steps = dict(enumerate(pairs, DELETE + 1))  # action: (operator, operand)

    def __len__(self) -> int:
        return len(self.steps) + 2

    @property
    def raw_plan(self) -> Plan:
        return (UNCHANGED,) * len(self.names)

    def formula(self, position: int, rule: Rule) -> Formula:
        formula = self.columns[position]
        for index, operand in map(self.steps.__getitem__, rule):
            operator = self.operators[index]
            formula = apply(operator, *(formula, self.columns[operand])[: operator.arity])
        return formula

    def formulas(self, plan: Plan) -> list[Formula]:
        return [self.formula(at, rule) for at, rule in enumerate(plan) if adds_feature(rule)]

    def deleted(self, plan: Plan) -> list[str]:
        return [name for name, rule in zip(self.names, plan) if rule == DELETED]
