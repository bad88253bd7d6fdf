"""One round's candidates: explore, derive, then cut to a short list of distinct formulas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas import keyed
from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import Formula, column
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.simplify import rank_equivalents, simplify
from nfs_automl.search import derived
from nfs_automl.search.design import standardised
from nfs_automl.search.proxy import Proxy, net_of_steps
from nfs_automl.search.rules import Vocabulary, is_step
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table


class Workbench:
    """Builds and computes candidates on the searched rows. `columns` come best first."""

    def __init__(
        self,
        table: Table,
        columns: Sequence[Column],
        operators: Mapping[str, Operator],
        max_order: int,
        clock: Clock,
    ) -> None:
        self.table = table
        self.operators = operators
        self.max_order = max_order
        self._clock = clock
        self._evaluator = Evaluator(table)
        self.inputs = [column(c.name) for c in columns if c.is_numeric or c.type == "time"]
        self.numbers = [column(c.name) for c in columns if c.is_numeric]
        self.readings = self.varied(self.permitted(derived.readings(table, columns)))
        self.keys = derived.key_columns(table, columns)
        self.keys += [r for r in self.readings if r.name in ("hour", "weekday", "month", "date")]

    def permitted(self, formulas: Iterable[Formula]) -> list[Formula]:
        """The distinct formulas that keep to the chosen operators and order."""
        return [
            formula
            for formula in dict.fromkeys(formulas)
            if 0 < formula.order <= self.max_order
            and all(self._may_use(part) for part in formula.parts() if part.operator)
        ]

    def _may_use(self, part: Formula) -> bool:
        if part.name in self.operators:
            return True
        # Simplifying writes x * x as a power, and abs(x - y) as a distance.
        return part.name in (
            "square",
            "power",
            "reciprocal",
            "distance",
            "multiply",
            "divide",
            "linear",
            "abs",
        )

    def values(self, formulas: Sequence[Formula]) -> np.ndarray:
        values = np.empty((len(formulas), len(self.table)), np.float32)
        for at in range(0, len(formulas), 32):
            self._clock.check()
            self._evaluator.matrix(formulas[at : at + 32], values[at : at + 32])
        return values

    def varied(self, formulas: Sequence[Formula]) -> list[Formula]:
        values = np.nan_to_num(self.values(formulas), nan=-1)
        return [f for f, row in zip(formulas, values) if row.min() < row.max()]

    def operands(self, kept: Sequence[Formula]) -> list[Formula]:
        """What rules may build on. Nothing made from the label may: it could be unmixed."""
        reusable = [
            formula for formula in kept if formula.order < self.max_order and is_reusable(formula)
        ]
        return list(dict.fromkeys([*self.numbers, *self.readings[:12], *reusable[:12]]))

    def vocabulary(self, kept: Sequence[Formula], rows: int) -> Vocabulary:
        numbers, keys = self.operands(kept), self.keys[:16]
        return Vocabulary(
            [operator for operator in self.operators.values() if is_step(operator)],
            numbers,
            np.ascontiguousarray(self.values(numbers)[:, :rows]),
            keys,
            [self._evaluator.keys(key)[:rows] for key in keys],
        )

    def encodings(self, proxy: Proxy) -> list[Formula]:
        """Encodings of keys, of pairs of the best, and of the best pairs crossed again."""
        found = self.permitted(derived.encodings(self.table, self.keys, self.operators))
        partners = frontier = self.keys[:10]
        for _ in range(2):
            crossed = derived.crosses(frontier, partners)
            options = self.permitted(derived.encodings(self.table, crossed, self.operators))
            best = [options[i] for i in np.argsort(-proxy.score(self.values(options)))]
            found += best[:20]
            frontier = [f if f.operator == keyed.CROSS else f.arguments[0] for f in best[:3]]
        return found

    def shortlist(
        self, formulas: Sequence[Formula], proxy: Proxy, count: int, least: float = 0.0
    ) -> dict[Formula, float]:
        formulas = self.permitted(formulas)
        orders = [formula.order for formula in formulas]
        picked = proxy.pick(self.values(formulas), orders, count, least)
        return {formulas[row]: score for row, score in picked.items()}

    def pruned(self, formula: Formula, proxy: Proxy) -> Formula:
        """Take out steps for as long as the shorter formula scores about as well."""
        while True:
            shorter = [simplify(option) for option in _one_step_shorter(formula)]
            options = [*shorter, *rank_equivalents(formula), formula]
            options = [o for o in options if o.operator is None or self.permitted([o])]
            orders = np.array([option.order for option in options])
            best = options[net_of_steps(proxy.score(self.values(options)), orders).argmax()]
            if best.order >= formula.order:
                return best
            formula = best

    def distinct(self, formulas: Sequence[Formula], kept: Sequence[Formula]) -> list[Formula]:
        """Drop formulas whose ranks nearly repeat an input's, a kept feature's or each other's."""
        known = [*self.inputs, *kept]
        formulas = [f for f in self.permitted(formulas) if f not in kept]
        values = self.values([*known, *formulas])[:, :2000]
        ranks = standardised(_ranks(values).T)
        alike = np.abs(ranks.T @ ranks) / len(ranks) > 0.995
        taken = list(range(len(known)))
        for row in range(len(known), len(values)):
            if ranks[:, row].any() and not alike[row, taken].any():
                taken.append(row)
        return [formulas[row - len(known)] for row in taken[len(known) :]]


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.array([np.sort(row).searchsorted(row) for row in values], dtype=float)


def is_reusable(formula: Formula) -> bool:
    """Counts are left out too: they grow from the searched sample to the whole table."""
    return not any(
        part.operator
        and (
            part.operator.uses_target
            or part.operator in (LINEAR, keyed.COUNT, keyed.CROSS)
            or part.name == "token_count"
        )
        for part in formula.parts()
    )


def _one_step_shorter(formula: Formula) -> Iterator[Formula]:
    if formula.operator is None or formula.operator == LINEAR:
        return
    kinds = formula.operator.inputs
    yield from (a for a, kind in zip(formula.arguments, kinds) if kind == formula.operator.output)
    for position, argument in enumerate(formula.arguments):
        for shorter in _one_step_shorter(argument):
            arguments = (*formula.arguments[:position], shorter, *formula.arguments[position + 1 :])
            yield formula._replace(arguments=arguments)
