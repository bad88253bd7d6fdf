"""Small edits to a formula, which remove idle steps and turn a near miss into the real thing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Callable

import numpy as np

from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.formulas.simplify import rank_equivalents
from nfs_automl.search.complexity import cost, net_of_cost
from nfs_automl.search.proxy import Proxy
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.values import Kind

_FINALISTS = 20
_MAX_EDITS = 5
_LEAST_SCORE = 150  # on a weaker signal, edits would mostly fit noise
_BASIC = (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE)


def prune(formula: Formula, bench: Workbench, proxy: Proxy) -> Formula:
    """Take out steps for as long as the shorter formula scores about as well."""
    while formula.operator:
        shorter = map(bench.simplified, _edits(formula, _shortenings))
        best = _ranked(
            bench.permitted([formula, *shorter, *rank_equivalents(formula)]), bench, proxy.score
        )[0]
        if best.order >= formula.order:
            break
        formula = best
    return formula


def polish(contenders: Sequence[Formula], bench: Workbench, proxy: Proxy) -> Formula:
    """Climb from the best of `contenders` by single edits, judged by the proxy's finer measure."""
    leaders = _ranked(contenders, bench, proxy.score)[:_FINALISTS]
    if proxy.score(bench.values(leaders[:1]))[0] < _LEAST_SCORE:
        return prune(leaders[0], bench, proxy)
    measure = proxy.fine_measure(bench.values(leaders[:1])[0])
    leaders = _ranked(leaders, bench, measure)
    used = set().union(*(leader.columns for leader in leaders))
    columns = [column for column in bench.numbers if column.name in used][:12]

    def changes(part: Formula) -> Iterator[Formula]:
        yield from _shortenings(part)
        yield from _replacements(part, columns)
        yield from (apply(op, part) for op in (ops.SQUARE, ops.LOG, ops.SQRT, ops.ABS))
        yield from (apply(op, part, column) for op in _BASIC for column in columns)

    best = leaders[0]
    seen = set(leaders)
    for _ in range(_MAX_EDITS):
        edits = [edit for edit in bench.permitted(_edits(best, changes)) if edit not in seen]
        seen.update(edits)
        finalists = map(bench.simplified, _ranked(edits, bench, proxy.score)[:_FINALISTS])
        winner = _ranked(
            bench.permitted([best, *finalists, *rank_equivalents(best)]), bench, measure
        )[0]
        if winner == best:
            break
        best = winner
    return best


def _ranked(
    formulas: Sequence[Formula], bench: Workbench, score: Callable[[np.ndarray], np.ndarray]
) -> list[Formula]:
    merits = net_of_cost(score(bench.values(formulas)), np.array([*map(cost, formulas)]))
    return [formulas[i] for i in np.argsort(-merits, kind="stable")]


def _edits(formula: Formula, change: Callable[[Formula], Iterable[Formula]]) -> Iterator[Formula]:
    """Apply each change to each numeric part of a formula in turn."""
    yield from change(formula)
    if formula.operator is None or formula.operator == ops.LINEAR:
        return
    for at, (argument, kind) in enumerate(zip(formula.arguments, formula.operator.inputs)):
        for edited in _edits(argument, change) if kind == Kind.NUMBERS else ():
            yield formula._replace(
                arguments=(*formula.arguments[:at], edited, *formula.arguments[at + 1 :])
            )


def _shortenings(part: Formula) -> Iterator[Formula]:
    if part.operator:
        yield from (
            a for a, kind in zip(part.arguments, part.operator.inputs) if kind == Kind.NUMBERS
        )


def _replacements(part: Formula, columns: Sequence[Formula]) -> Iterator[Formula]:
    if part.operator is None:
        yield from columns
    elif part.operator.inputs == ops.TWO:
        for arguments in (part.arguments, part.arguments[::-1]):
            yield from (apply(operator, *arguments) for operator in _BASIC)
