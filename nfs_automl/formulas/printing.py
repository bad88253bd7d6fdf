"""Formulas as text, and as column names."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable

from nfs_automl.formulas.arithmetic import ADD, LINEAR, MODULO, MONOMIAL, MULTIPLY
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.keyed import CROSS
from nfs_automl.formulas.operator import Binding

_MAX_NAME_LENGTH = 60
_SYMBOL_WORDS = {
    " + ": " plus ",
    " - ": " minus ",
    " * ": " times ",
    " / ": " over ",
    " % ": " mod ",
    " & ": " and ",
    "^": " pow",
}


def to_text(formula: Formula) -> str:
    """Write a formula in its columns' names, with backticks round any that is not one word."""
    operator = formula.operator
    if operator is None:
        name = formula.name
        return name if name.isidentifier() else "`" + name.replace("`", "``") + "`"
    if operator == LINEAR:
        return _sum_text(formula)
    if operator == MONOMIAL:
        return _product_text(formula)
    pieces = [_bracketed(a, _least_binding(formula, i)) for i, a in enumerate(formula.arguments)]
    pieces += map(_constant, formula.constants)
    if operator.template:
        return operator.template.format(*pieces)
    return f"{operator.name}({', '.join(pieces)})"


def _sum_text(formula: Formula) -> str:
    terms = (
        (" - " if weight < 0 else " + ")
        + f"{_constant(abs(weight))} * " * (abs(weight) != 1)
        + _bracketed(term, Binding.POWER)
        for term, weight in zip(formula.arguments, map(float, formula.constants))
    )
    text = "".join(terms)
    return "-" * text.startswith(" - ") + text[3:]


def _product_text(formula: Formula) -> str:
    factors = (
        (" / " if power < 0 else " * ")
        + _bracketed(factor, Binding.CALL)
        + f"^{_constant(abs(power))}" * (abs(power) != 1)
        for factor, power in zip(formula.arguments, map(float, formula.constants))
    )
    return ("1" + "".join(factors)).removeprefix("1 * ")


def _constant(value: float | str) -> str:
    if isinstance(value, str):
        return repr(value)
    return _in_terms_of_pi(value) or f"{value:.12g}"


def _in_terms_of_pi(value: float) -> str | None:
    """Spell pi times, or over, a whole number: in a large angle, its rounded digits would show."""
    ratio = value / math.pi
    if not 1e-3 <= ratio <= 1e3:
        return None
    whole = round(max(ratio, 1 / ratio))
    if math.isclose(ratio, whole, rel_tol=1e-15):
        return "pi" if whole == 1 else f"{whole} * pi"
    return f"pi / {whole}" if math.isclose(ratio, 1 / whole, rel_tol=1e-15) else None


def _bracketed(formula: Formula, least: int) -> str:
    loose = formula.operator is not None and formula.operator.binding < least
    return f"({to_text(formula)})" if loose else to_text(formula)


def _least_binding(formula: Formula, position: int) -> int:
    """How tightly an argument must bind to go without brackets."""
    operator, inner = formula.operator, formula.arguments[position].operator
    assert operator is not None
    slot = f"{{{position}}}"
    if f"({slot})" in operator.template or operator in (ADD, CROSS) or inner == CROSS:
        return Binding.SUM
    if operator.binding == Binding.CALL:
        return Binding.PRODUCT if f"- {slot}" in operator.template else Binding.SUM
    if inner == MODULO or operator == MODULO:
        return Binding.POWER
    leads = operator.template.startswith(slot) and operator.binding < Binding.POWER
    return operator.binding + (not leads and operator != MULTIPLY)


def column_names(formulas: Iterable[Formula], taken: Iterable[str]) -> list[str]:
    """Name formulas in letters, digits and underscores, which every booster accepts."""
    used = {_slug(name).lower() for name in taken}
    names = []
    for formula in formulas:
        text = to_text(formula)
        if formula.operator and formula.operator.weighted:
            text = "index of " + " ".join(map(to_text, formula.arguments))
        for symbol, word in _SYMBOL_WORDS.items():
            text = text.replace(symbol, word)
        name = stem = _slug(text)[:_MAX_NAME_LENGTH].rstrip("_") or "feature"
        repeat = 1
        while name.lower() in used:
            repeat += 1
            name = f"{stem}_{repeat}"
        used.add(name.lower())
        names.append(name)
    return names


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", text)).strip("_")
