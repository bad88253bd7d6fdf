"""What an operator is."""

from __future__ import annotations

import inspect
from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class Operator:
    """One array function, which search, `transform`, printing and saving all use.

    Parameters
    ----------
    name : str
        What it is saved as, and printed as unless there is a `template`.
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
    function: Callable[..., Any] = field(compare=False, repr=False)
    inputs: tuple[Kind, ...] = field(default=(), compare=False, repr=False)
    template: str = field(default="", compare=False, repr=False)
    binding: Binding = field(default=Binding.CALL, compare=False, repr=False)
    summarise: Callable[..., Tally] | None = field(default=None, compare=False, repr=False)
    constants: tuple[type, ...] = field(default=(), compare=False, repr=False)
    output: Kind = field(default=Kind.NUMBERS, compare=False, repr=False)
    commutative: bool = field(default=False, compare=False, repr=False)
    monotone: bool = field(default=False, compare=False, repr=False)
    weighted: bool = field(default=False, compare=False, repr=False)
    cross_fitted: bool = field(default=False, compare=False, repr=False)
    uses_target: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.inputs:
            object.__setattr__(self, "inputs", (Kind.NUMBERS,) * _required_arguments(self))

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
