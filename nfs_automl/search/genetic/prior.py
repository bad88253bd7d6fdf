"""A prior that favours short products. It draws them, mutates them and prices them in bits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Generic, TypeVar

from nfs_automl.search.genetic.products import ONE, Power, Product, Wave, multiply

T = TypeVar("T")

_FUNCTIONS = ("sin", "cos")
_MONOMIAL_WIDTHS = {1: 0.45, 2: 0.45, 3: 0.1}
_WAVE_CHANCE = 0.85  # waves get most draws, since there are many more of them than monomials
_NESTING_CHANCE = 0.1
_GROWTH_CHANCE = 0.5


class _Choice(Generic[T]):
    """A choice among weighted options."""

    def __init__(self, weights: dict[T, float]) -> None:
        self._options = list(weights)
        self._cumulative = list(accumulate(weights.values()))

    def draw(self, random: Random) -> T:
        return random.choices(self._options, cum_weights=self._cumulative)[0]


class Prior:
    """Products of `columns`, where fewer factors and smaller whole numbers are likelier."""

    def __init__(
        self,
        columns: Sequence[str],
        random: Random,
        max_power: int = 4,
        max_frequency: int = 10,
        trigonometric: bool = True,
    ) -> None:
        self.random = random
        self._columns = columns
        self._wave_chance = _WAVE_CHANCE if trigonometric else 0.0
        powers, frequencies = range(1, max_power + 1), range(1, max_frequency + 1)
        self._widths = _Choice({k: w for k, w in _MONOMIAL_WIDTHS.items() if k <= len(columns)})
        self._exponents = _Choice({k: 1 / k for k in powers} | {-k: 0.1 / k**2 for k in powers})
        self._frequencies = _Choice(
            {1 / k: 0.2 / k for k in frequencies} | {float(k): 1 / k for k in frequencies}
        )

    def draw_factor(self) -> Product:
        """A wave or a monomial."""
        return self._wave() if self.random.random() < self._wave_chance else self._monomial()

    def draw_product(self) -> Product:
        """One or more factors."""
        product = self.draw_factor()
        while product == ONE or self.random.random() < _GROWTH_CHANCE:
            product = multiply(product, self.draw_factor())
        return product

    def draw_columns(self, most: int) -> list[Product]:
        """Distinct columns, as they are."""
        names = self.random.sample(self._columns, min(most, len(self._columns)))
        return [Product((Power(name, 1),)) for name in names]

    def mutate(self, product: Product) -> Product:
        """Remove, replace, extend or adjust one factor."""
        others = product.factors()
        factor = others.pop(self.random.randrange(len(others)))
        fresh, adjusted = self.draw_factor(), self._adjust(factor)
        change = self.random.choice([ONE, fresh, multiply(factor, fresh), adjusted, adjusted])
        mutant = multiply(*others, change)
        return fresh if mutant == ONE else mutant

    def bits(self, product: Product) -> float:
        """About how many bits it takes to write a product down."""
        column_bits = math.log2(len(self._columns))
        powers = (column_bits + _number_bits(power.exponent) for power in product.powers)
        waves = (2 + _number_bits(w.frequency) + self.bits(w.argument) for w in product.waves)
        return sum(powers) + sum(waves)

    def _monomial(self) -> Product:
        names = sorted(self.random.sample(self._columns, self._widths.draw(self.random)))
        return Product(tuple(Power(name, self._exponents.draw(self.random)) for name in names))

    def _wave(self) -> Product:
        argument = self._monomial()
        if self.random.random() < _NESTING_CHANCE:
            argument = multiply(self.random.choice([ONE, argument, argument]), self._wave())
        function, frequency = self.random.choice(_FUNCTIONS), self._frequencies.draw(self.random)
        return Product(waves=(Wave(function, frequency, argument),))

    def _adjust(self, factor: Product) -> Product:
        if factor.powers:
            return Product((Power(factor.powers[0].column, self._exponents.draw(self.random)),))
        (wave,) = factor.waves
        options = [
            wave._replace(function="cos" if wave.function == "sin" else "sin"),
            wave._replace(frequency=self._frequencies.draw(self.random)),
            wave._replace(argument=self.mutate(wave.argument)),
        ]
        return Product(waves=(self.random.choice(options),))


def _number_bits(number: float) -> float:
    """Two bits for 1, two more for each doubling or halving, and a surcharge below 1."""
    return 2 + 2 * abs(math.log2(abs(number))) + 3 * (number < 1)
