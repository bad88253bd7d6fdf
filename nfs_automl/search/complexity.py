"""What keeps formulas readable: each step must earn its place, and some are ruled out."""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.operator import Operator
from nfs_automl.table.values import Kind

_CHARGE, _SHARE = 2.5, 0.05
# Steps that are harder to read, and more apt to fit noise, cost more.
_COSTS = {
    ops.MODULO: 3.0,
    **dict.fromkeys([ops.HYPOT, ops.Z_ADD, ops.Z_SUBTRACT], 1.3),
    **dict.fromkeys([ops.MIN, ops.MAX], 1.2),
}
_GROUPED_COST = 2.0
_HIGHEST_POWER = 4
# Below these values the result is undefined, which a search would use as a hidden threshold.
_DOMAINS = {ops.LOG: 0.0, ops.SQRT: 0.0, ops.LOG1P: -1.0}


def is_grouped(operator: Operator) -> bool:
    return operator.inputs == (Kind.NUMBERS, Kind.KEYS)


def step_cost(operator: Operator) -> float:
    return _GROUPED_COST if is_grouped(operator) else _COSTS.get(operator, 1.0)


def cost(formula: Formula) -> float:
    if formula.operator is None:
        return 0.0
    operator = formula.operator
    own = len(formula.arguments) - 1 if operator.weighted else step_cost(operator)
    return own + sum(map(cost, formula.arguments))


def net_of_cost(scores: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each step takes a fixed charge, against noise, and a share of the score, for brevity."""
    return scores * (1 - _SHARE) ** costs - _CHARGE * costs


def is_readable(formula: Formula) -> bool:
    """Whether it has one fitted statistic at most, and no step that only rescales or cancels."""
    steps = [part for part in formula.parts() if part.operator]
    return sum(bool(step.operator and step.operator.summarise) for step in steps) <= 1 and not any(
        step.operator == ops.LINEAR
        or (step.operator == ops.POWER and float(step.constants[0]) > _HIGHEST_POWER)
        or (step.operator != ops.MULTIPLY and len(set(step.arguments)) < len(step.arguments))
        for step in steps
    )


def has_domain(operator: Operator | None) -> bool:
    return operator in _DOMAINS


def outside_domain(operator: Operator, values: np.ndarray) -> np.ndarray:
    """Which rows of `values` hold a number that the operator is not defined for."""
    return np.fmin.reduce(values, axis=-1) < _DOMAINS[operator]
