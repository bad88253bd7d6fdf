"""The genes: nested products of powers, sines and cosines."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial, reduce
from typing import NamedTuple

from nfs_automl.formulas.arithmetic import LINEAR, MULTIPLY, POWER
from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.registry import BUILT_IN


class Power(NamedTuple):
    """A column to a whole power."""

    column: str
    exponent: int

    def to_formula(self) -> Formula:
        base = column(self.column)
        return base if self.exponent == 1 else apply(POWER, base, float(self.exponent))


class Wave(NamedTuple):
    """`function(frequency * pi * argument)`, where the function is "sin" or "cos"."""

    function: str
    frequency: float
    argument: Product

    def to_formula(self) -> Formula:
        angle = apply(LINEAR, self.argument.to_formula(), self.frequency * math.pi)
        return apply(BUILT_IN[self.function], angle)


class Product(NamedTuple):
    """Powers times waves. Both are sorted, so the order of multiplying makes no new gene."""

    powers: tuple[Power, ...] = ()
    waves: tuple[Wave, ...] = ()

    def factors(self) -> list[Product]:
        """Split into products of one power or one wave each."""
        powers = [Product(powers=(power,)) for power in self.powers]
        return powers + [Product(waves=(wave,)) for wave in self.waves]

    def to_formula(self) -> Formula:
        """The formula of any product but `ONE`."""
        parts: tuple[Power | Wave, ...] = (*self.powers, *self.waves)
        return reduce(partial(apply, MULTIPLY), (part.to_formula() for part in parts))


ONE = Product()

Individual = tuple[Product, ...]


def multiply(*products: Product) -> Product:
    """Multiply products, adding up each column's exponents."""
    exponents: Counter[str] = Counter()
    for product in products:
        exponents.update(dict(product.powers))
    powers = sorted(Power(name, exponent) for name, exponent in exponents.items() if exponent)
    waves = sorted(wave for product in products for wave in product.waves)
    return Product(tuple(powers), tuple(waves))


def individual_of(products: Iterable[Product]) -> Individual:
    """A set of products, in a fixed order that does not depend on how Python hashes text."""
    return tuple(sorted(set(products)))
