"""The expression type."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

from nfs_automl.formulas.operator import Operator
from nfs_automl.table.values import Kind


class Formula(NamedTuple):
    """An operator applied to formulas and constants or, without an operator, an input column."""

    operator: Operator | None
    arguments: tuple[Formula, ...] = ()
    constants: tuple[float | str, ...] = ()

    @property
    def name(self) -> str:
        """The name of the operator, or of the column."""
        return self.operator.name if self.operator else str(self.constants[0])

    @property
    def order(self) -> int:
        """The number of steps. An index takes one for each term after its first."""
        if self.operator is None:
            return 0
        own = len(self.arguments) - 1 if self.operator.weighted else 1
        return own + sum(argument.order for argument in self.arguments)

    @property
    def inputs(self) -> Iterator[tuple[Formula, Kind]]:
        """Each argument, with the form in which the operator takes it."""
        return zip(self.arguments, cycle(self.operator.inputs if self.operator else ()))

    @property
    def columns(self) -> set[str]:
        return {part.name for part in self.parts() if part.operator is None}

    @property
    def uses_target(self) -> bool:
        return any(part.operator and part.operator.uses_target for part in self.parts())

    def parts(self) -> Iterator[Formula]:
        """Every formula inside this one, innermost first, and then itself."""
        for argument in self.arguments:
            yield from argument.parts()
        yield self


def column(name: str) -> Formula:
    return Formula(None, (), (name,))


def apply(operator: Operator, *arguments: Formula | float | str) -> Formula:
    """Build a formula from an operator's arguments, followed by its constants."""
    formulas = tuple(argument for argument in arguments if isinstance(argument, Formula))
    constants = tuple(argument for argument in arguments if not isinstance(argument, Formula))
    return Formula(operator, formulas, constants)
