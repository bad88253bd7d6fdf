"""What an operator is."""

from __future__ import annotations

import inspect
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Callable

import numpy as np

from nfs_automl.errors import InputError
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.values import Kind


class Binding(IntEnum):
    """How tightly an operator's printed form holds together."""

    SUM = 1
    PRODUCT = 2
    POWER = 3
    CALL = 4


@dataclass(frozen=True, eq=False, repr=False)
class Operator:
    """One array function, which search, `transform`, printing and saving all use.

    Parameters
    ----------
    name : str
        What it is compared by and saved as, and printed as unless there is a `template`.
    function : callable
        Called with the arguments' values, then the formula's constants. On numbers it must work
        element by element, for arrays of any shape.

    Notes
    -----
    The other fields are for built-in operators. `inputs` gives the form of each argument, and
    `template` the printed form. `summarise` makes a `Tally` from the arguments on training rows,
    which `function` then gets first. A `weighted` operator takes any number of arguments and a
    constant for each. A `cross_fitted` one also gets the hashes that deal rows into folds.

    Examples
    --------
    >>> Operator("angle", np.arctan2).arity
    2
    """

    name: str
    function: Callable[..., Any]
    inputs: tuple[Kind, ...] = ()
    template: str = ""
    binding: Binding = Binding.CALL
    summarise: Callable[..., Tally] | None = None
    constants: tuple[type, ...] = ()
    output: Kind = Kind.NUMBERS
    commutative: bool = False
    monotone: bool = False
    weighted: bool = False
    cross_fitted: bool = False
    uses_target: bool = False

    def __post_init__(self) -> None:
        if not self.inputs:
            object.__setattr__(self, "inputs", (Kind.NUMBERS,) * _required_arguments(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operator) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Operator(name={self.name!r})"

    @property
    def arity(self) -> int:
        return len(self.inputs)


def _required_arguments(operator: Operator) -> int:
    if isinstance(operator.function, np.ufunc):
        return operator.function.nin
    if not callable(operator.function):
        raise InputError(f"Operator {operator.name!r} needs a function of one or two arrays.")
    parameters = inspect.signature(operator.function).parameters.values()
    required = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    return required - len(operator.constants) - (operator.summarise is not None)
