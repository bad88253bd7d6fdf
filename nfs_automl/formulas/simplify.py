"""Rewrite a formula into its shortest form, so that equal formulas look equal."""

from __future__ import annotations

import math
from collections import defaultdict
from fractions import Fraction
from functools import partial, reduce

from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.printing import to_text

_Terms = dict[Formula, Fraction]

# What each operator multiplies its arguments' coefficients by in a sum, or exponents in a product.
_SUMS = {ops.ADD: (1, 1), ops.SUBTRACT: (1, -1)}
_PRODUCTS = {ops.MULTIPLY: (1, 1), ops.DIVIDE: (1, -1), ops.RECIPROCAL: (-1,), ops.SQUARE: (2,)}
_IDEMPOTENT = (ops.ABS, ops.MIN_MAX)
_NEVER_NEGATIVE = (ops.ABS, ops.SQUARE, ops.SQRT, ops.DISTANCE, ops.HYPOT)


def simplify(formula: Formula) -> Formula:
    """An equal formula wherever the given one is defined, in no more steps."""
    operator = formula.operator
    if operator is None:
        return formula
    arguments = [simplify(argument) for argument in formula.arguments]
    if operator.commutative:
        arguments.sort(key=_position)
    formula = formula._replace(arguments=tuple(arguments))
    return min(_rewrite(formula) or formula, formula, key=lambda option: option.order)


def _rewrite(formula: Formula) -> Formula | None:
    operator, first = formula.operator, formula.arguments[0]
    if operator in (ops.MIN, ops.MAX):
        distinct = sorted(_collect(formula, {operator: (1, 1)}), key=_position)
        return reduce(partial(apply, operator), distinct)
    if operator in _IDEMPOTENT and first.operator == operator:
        return first
    if operator == ops.ABS and first.operator in _NEVER_NEGATIVE:
        return first
    if operator == ops.ABS and first.operator == ops.SUBTRACT:
        return apply(ops.DISTANCE, *sorted(first.arguments, key=_position))
    if operator == ops.DISTANCE:
        difference = simplify(apply(ops.SUBTRACT, *formula.arguments))
        return simplify(apply(ops.ABS, difference)) if difference.order < formula.order else None
    if operator == ops.HYPOT:
        return apply(ops.HYPOT, *sorted(map(_signed, formula.arguments), key=_position))
    if (operator, first.operator) == (ops.SQUARE, ops.SQRT):
        return first.arguments[0]
    if (operator, first.operator) == (ops.SQRT, ops.SQUARE):
        return simplify(apply(ops.ABS, *first.arguments))
    if (operator, first.operator) == (ops.SQUARE, ops.ABS):
        return simplify(apply(ops.SQUARE, *first.arguments))
    if operator in _SUMS:
        return _sum(_collect(formula, _SUMS))
    if operator in _PRODUCTS or operator == ops.POWER:
        return _product(_collect(formula, _PRODUCTS))
    return None


def _signed(formula: Formula) -> Formula:
    """Without an outer absolute value."""
    if formula.operator == ops.DISTANCE:
        return apply(ops.SUBTRACT, *formula.arguments)
    return formula.arguments[0] if formula.operator == ops.ABS else formula


def rank_equivalents(formula: Formula) -> list[Formula]:
    """Plainer formulas that order rows alike, or in reverse, if its factors are positive."""
    while formula.operator and formula.operator.monotone:
        formula = formula.arguments[0]
    factors = _collect(formula, {**_PRODUCTS, ops.SQRT: (Fraction(1, 2),)})
    if not factors:
        return [formula]
    scale = Fraction(
        math.lcm(*(power.denominator for power in factors.values())),
        math.gcd(*(power.numerator for power in factors.values())),
    )
    options = [_product({f: sign * scale * p for f, p in factors.items()}) for sign in (1, -1)]
    return [o for o in options if o and o.order <= formula.order] + [formula]


def _position(formula: Formula) -> tuple[int, str]:
    return -formula.order, to_text(formula)


def _collect(formula: Formula, rules: dict[Operator, tuple]) -> _Terms:
    """Flatten nested sums, or products, into each term's coefficient, or exponent."""
    scales = rules.get(formula.operator) if formula.operator else None
    if formula.operator == ops.POWER and ops.MULTIPLY in rules:
        scales = formula.constants if float(formula.constants[0]).is_integer() else None
    if scales is None:
        return {formula: Fraction(1)}
    terms: _Terms = defaultdict(Fraction)
    for argument, scale in zip(formula.arguments, scales):
        for term, amount in _collect(argument, rules).items():
            terms[term] += amount * Fraction(scale)
    return {term: terms[term] for term in sorted(terms, key=_position) if terms[term]}


def _sum(terms: _Terms) -> Formula | None:
    if not terms:
        return None
    ordered = sorted(terms, key=lambda term: terms[term] < 0)
    if terms[ordered[0]] < 0 or any(abs(amount) != 1 for amount in terms.values()):
        return apply(ops.LINEAR, *ordered, *(float(terms[term]) for term in ordered))
    total = ordered[0]
    for term in ordered[1:]:
        total = apply(ops.ADD if terms[term] > 0 else ops.SUBTRACT, total, term)
    return total


def _product(factors: _Terms) -> Formula | None:
    above = [_power(factor, power) for factor, power in factors.items() if power > 0]
    below = [_power(factor, -power) for factor, power in factors.items() if power < 0]
    multiply = partial(reduce, partial(apply, ops.MULTIPLY))
    if not below:
        return multiply(above) if above else None
    if not above:
        return apply(ops.RECIPROCAL, multiply(below))
    return apply(ops.DIVIDE, multiply(above), multiply(below))


def _power(base: Formula, power: Fraction) -> Formula:
    if power == 1:
        return base
    return apply(ops.SQUARE, base) if power == 2 else apply(ops.POWER, base, float(power))
