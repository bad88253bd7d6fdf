"""Small edits to a formula, which remove idle steps and turn a near miss into the real thing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, permutations, product
from typing import Callable

import numpy as np

from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.formulas.simplify import rank_equivalents
from nfs_automl.search.complexity import cost, net_of_cost
from nfs_automl.search.proxy import Proxy
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.values import Kind

_LEADERS, _EDITS_PER_ORDER = 20, 8
_LEAST_SCORE = 150  # on a weaker signal, edits would mostly fit noise
_EDITED_COLUMNS, _BRANCHES = 6, 8
_BASIC = (ops.ADD, ops.SUBTRACT, ops.MULTIPLY, ops.DIVIDE)
_CURVES = (ops.SQUARE, ops.LOG, ops.SQRT)
_AS_PRODUCT = {ops.ADD: ops.MULTIPLY, ops.SUBTRACT: ops.DIVIDE}


def prune(formula: Formula, bench: Workbench, proxy: Proxy) -> Formula:
    """Take out steps for as long as the shorter formula scores about as well."""
    while formula.order > 1:
        shorter = map(bench.simplified, _edits(formula, _shortenings))
        options = bench.permitted([formula, *shorter, *rank_equivalents(formula)])
        best = next(iter(bench.ranked(options, proxy.score)))
        if best.order >= formula.order:
            break
        formula = best
    return formula


def polish(
    contenders: Sequence[Formula], bench: Workbench, proxy: Proxy, turns: Iterable[int]
) -> Formula:
    """Try every single edit of the best formula not yet edited, once for each of `turns`.

    Edits reach shapes that a rule cannot, such as `(a - b) / (c + d)`, and going on from
    runners-up leads out of dead ends. The proxy screens them, and its finer measure decides.
    """
    ranked = bench.ranked(contenders, proxy.score)
    leaders = list(ranked)[:_LEADERS]
    if ranked[leaders[0]] < _LEAST_SCORE:
        return prune(leaders[0], bench, proxy)
    measure = proxy.fine_measure(bench.values(leaders[:1])[0])
    merits = bench.ranked(leaders, measure)
    used = set().union(*(leader.columns for leader in leaders))
    columns = [column for column in bench.numbers if column.name in used][:_EDITED_COLUMNS]
    screen, edited = _Screen(bench, proxy), set[Formula]()
    screen.best_new(leaders)
    for turn in turns:
        # Every other turn goes to a short formula, which has room to grow.
        most = bench.max_order - 2 * (turn % 2)
        parent = max(merits, key=lambda f: (f not in edited, f.order <= most, merits[f]))
        edited.add(parent)
        own = [column for column in bench.numbers if column.name in parent.columns]
        changes = partial(_changes, [*dict.fromkeys(own + columns)])
        edits = screen.best_new([*_edits(parent, changes), *_grafts(parent, bench.numbers, ranked)])
        finalists = bench.permitted([*map(bench.simplified, edits), *rank_equivalents(parent)])
        for edit, merit in bench.ranked(finalists, measure).items():
            if merit not in merits.values():  # as it is for a reversed order
                merits[edit] = merit
    return max(merits, key=merits.__getitem__)


class _Screen:
    """Passes on the best few edits of each order, unless they only respell an earlier one."""

    def __init__(self, bench: Workbench, proxy: Proxy) -> None:
        self._bench, self._proxy = bench, proxy
        self._seen: set[Formula] = set()
        self._least_cost: dict[float, float] = {}  # by score, which identifies an order of rows

    def best_new(self, formulas: Sequence[Formula]) -> list[Formula]:
        most = self._bench.max_order
        fresh = [f for f in dict.fromkeys(formulas) if f not in self._seen and f.order <= most]
        self._seen.update(fresh)
        fresh = [*filter(self._bench.is_chosen, fresh)]
        scores, costs = self._proxy.score(self._bench.values(fresh)), np.array([*map(cost, fresh)])
        by_order: dict[int, list[Formula]] = defaultdict(list)
        for at in np.argsort(-net_of_cost(scores, costs), kind="stable"):
            if costs[at] < self._least_cost.get(scores[at], np.inf):
                self._least_cost[scores[at]] = costs[at]
                by_order[fresh[at].order].append(fresh[at])
        return [formula for best in by_order.values() for formula in best[:_EDITS_PER_ORDER]]


def _grafts(
    formula: Formula, columns: Sequence[Formula], others: Iterable[Formula]
) -> Iterator[Formula]:
    """Join a formula to any column, or to the best short formulas made of other columns."""
    yield from (apply(op, formula, column) for op in _BASIC for column in columns)
    taken = formula.columns
    branches = (other for other in others if other.order in (1, 2) and not other.columns & taken)
    for branch in islice(branches, _BRANCHES):
        yield from (apply(op, formula, branch) for op in (*_BASIC, ops.HYPOT))


def _changes(columns: Sequence[Formula], part: Formula) -> Iterator[Formula]:
    yield from _shortenings(part)
    yield from _replacements(part, columns)
    yield _as_product(part)
    yield from _rewritings(part, columns)
    yield from (apply(op, part) for op in (*_CURVES, ops.ABS))
    yield from (apply(op, part, column) for op in _BASIC for column in columns)


def _edits(formula: Formula, change: Callable[[Formula], Iterable[Formula]]) -> Iterator[Formula]:
    """Apply each change to each numeric part of a formula in turn."""
    yield from change(formula)
    if formula.operator is None or formula.operator.weighted:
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


def _rewritings(part: Formula, columns: Sequence[Formula]) -> Iterator[Formula]:
    """Other short formulas of the same two columns: no one edit turns a * b - a into a * log(b)."""
    pair = [column for column in columns if column.name in part.columns]
    if part.order > 1 and len(pair) == len(part.columns) == 2:
        for (plain, other), curve, op in product(permutations(pair), _CURVES, _BASIC):
            yield apply(op, plain, apply(curve, other))


def _as_product(part: Formula) -> Formula:
    """A sum of positive columns orders rows much as their product does, and is found first."""
    if part.operator not in _AS_PRODUCT:
        return part
    return apply(_AS_PRODUCT[part.operator], *map(_as_product, part.arguments))
