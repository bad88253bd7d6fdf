"""The built-in operators by name, and the check on a user's own."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from nfs_automl.errors import InputError, listing
from nfs_automl.formulas import arithmetic, calendar, keyed, nearby, tokens
from nfs_automl.formulas.operator import Operator

BUILT_IN = {
    operator.name: operator
    for operator in (*vars(arithmetic).values(), *vars(keyed).values(), *vars(tokens).values(),
                     *vars(nearby).values(), *calendar.CALENDAR_PARTS, calendar.DAYS_BETWEEN)
    if isinstance(operator, Operator)
}  # fmt: skip
DEFAULT_OPERATORS = tuple(name for name in BUILT_IN if name not in ("sin", "cos", "power"))


def resolve_operators(operators: Iterable[Any] | None) -> dict[str, Operator]:
    """Turn names, array functions and `Operator`s into operators by name."""
    resolved: dict[str, Operator] = {}
    for entry in DEFAULT_OPERATORS if operators is None else _listed(operators):
        operator = _resolve(entry)
        if resolved.setdefault(operator.name, operator).function is not operator.function:
            raise InputError(f"Two operators are named {operator.name!r}. Rename one.")
    return resolved


def operators_for_loading(own: Iterable[Any] | None) -> dict[str, Operator]:
    """Every built-in operator, and the user's own, which keep a name that is now built in."""
    entries = [entry for entry in _listed(own or ()) if not isinstance(entry, str)]
    return {**BUILT_IN, **{operator.name: operator for operator in map(_as_operator, entries)}}


def _listed(operators: Any) -> Iterable[Any]:
    return (
        [operators] if isinstance(operators, (str, Operator)) or callable(operators) else operators
    )


def _resolve(entry: Any) -> Operator:
    if isinstance(entry, str):
        if entry not in BUILT_IN:
            raise InputError(
                f"No operator is named {entry!r}. Choose from {listing(BUILT_IN, 99)}."
            )
        return BUILT_IN[entry]
    operator = _as_operator(entry)
    if BUILT_IN.get(operator.name, operator) is not operator:
        raise InputError(
            f"{operator.name!r} is the name of a built-in operator. Pass that name to use it, or "
            "rename yours with Operator('another_name', function)."
        )
    return operator


def _as_operator(entry: Any) -> Operator:
    if not isinstance(entry, Operator):
        entry = Operator(getattr(entry, "__name__", repr(entry)), entry)
    built_in, function = BUILT_IN.get(entry.name), entry.function
    from_numpy = isinstance(function, np.ufunc) and function is getattr(np, entry.name, None)
    if built_in and (from_numpy or function is built_in.function):
        return built_in
    _check_own(entry)
    return entry


def _check_own(operator: Operator) -> None:
    if not operator.name.isidentifier():
        raise InputError(
            f"Operator {operator.name!r} needs a name to be printed and saved by. "
            "Pass Operator('a_name', function)."
        )
    if operator.inputs not in (arithmetic.ONE, arithmetic.TWO) or operator.summarise:
        raise InputError(f"Operator {operator.name!r} must take one or two arrays of numbers.")
    if operator.template:
        raise InputError(f"Operator {operator.name!r} is printed by its name. Remove its template.")
    probe = np.random.default_rng(0).lognormal(size=(operator.arity, 2, 8))
    for position, argument in enumerate(probe):
        argument[position, :3] = np.nan, 0, -1
    with np.errstate(all="ignore"):
        together = np.asarray(operator.function(*probe.copy()), dtype=float)
        apart = [operator.function(*cell[:, None].copy()) for cell in probe.reshape(-1, 16).T]
    if together.shape != (2, 8) or not np.allclose(together.flat, np.ravel(apart), equal_nan=True):
        raise InputError(
            f"Operator {operator.name!r} must work element by element, so that a row's features "
            "never depend on other rows. Remove any mean, rank or shift from it."
        )
