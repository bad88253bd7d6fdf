"""The searched rows, and what formulas may be built from on them."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import Callable

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas import keyed, tokens
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.simplify import simplify
from nfs_automl.search import derived
from nfs_automl.search.complexity import cost, has_domain, is_readable, net_of_cost, outside_domain
from nfs_automl.search.proxy import Proxy
from nfs_automl.search.rules import Vocabulary, is_step
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_REUSED = 12  # readings, and kept features, that become operands
_REUSED_RANK = 5  # they are as likely to be drawn as the input of this rank
_GROUPING_KEYS, _CROSSED_KEYS = 16, 10
_MOST_NUMERIC_GROUPS = 32
_NEARLY_UNIQUE = 0.97
_SHARED = 32  # formulas in a run share the values of their parts
# An index would be unreadable inside a formula, and a count changes its scale between the searched
# sample and the whole table.
_NEVER_OPERANDS = (ops.LINEAR, ops.MONOMIAL, keyed.COUNT, keyed.REPEATS, tokens.TOKEN_COUNT)


class Workbench:
    """Builds and computes candidates. `columns` come best first."""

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
        self.steps = [operator for operator in operators.values() if is_step(operator)]
        self._clock = clock
        self._known: dict[Formula, np.ndarray] = {}
        self._chosen = set(operators.values())
        self.inputs = [column(c.name) for c in columns if c.is_numeric or c.type == "time"]
        self.numbers = [column(c.name) for c in columns if c.is_numeric]
        self.readings = self._varied(self.permitted(derived.readings(table, columns)))
        self.keys = derived.key_columns(table, columns) + derived.key_readings(self.readings)
        self._categories = [column(c.name) for c in columns if c.type == "categorical"]

    def values(self, formulas: Sequence[Formula]) -> np.ndarray:
        """A float32 row for each formula."""
        values = np.empty((len(formulas), len(self.table)), np.float32)
        for at, (formula, row) in enumerate(zip(formulas, values)):
            if at % _SHARED == 0:
                self._clock.check()
                evaluator = Evaluator(self.table)
            if formula in self._known:
                row[:] = self._known[formula][: len(row)]
            else:
                evaluator.matrix([formula], row[None])
        return values

    def knowing(self, formulas: Sequence[Formula]) -> Workbench:
        """A bench that computes these formulas once, for all who ask."""
        bench = copy.copy(self)
        bench._known = dict(zip(formulas, self.values(formulas)))
        return bench

    def on_first(self, rows: int) -> Workbench:
        """A bench with fewer rows."""
        bench = copy.copy(self)
        bench.table = self.table.take(slice(rows))
        return bench

    def ranked(
        self, formulas: Sequence[Formula], score: Callable[[np.ndarray], np.ndarray]
    ) -> dict[Formula, float]:
        """Each formula's score less the cost of its steps, best first."""
        merits = net_of_cost(score(self.values(formulas)), np.array([*map(cost, formulas)]))
        return {formulas[i]: merits[i] for i in np.argsort(-merits, kind="stable")}

    def permitted(self, formulas: Iterable[Formula]) -> list[Formula]:
        """The distinct formulas that are readable, and keep to the chosen operators and order."""
        return [formula for formula in dict.fromkeys(formulas) if self._permits(formula)]

    def _permits(self, formula: Formula) -> bool:
        if (
            formula.order > self.max_order
            or not self.is_chosen(formula)
            or not is_readable(formula)
        ):
            return False
        return not any(
            outside_domain(part.operator, self.values(part.arguments))
            for part in formula.parts()
            if part.operator and has_domain(part.operator)
        )

    def is_chosen(self, formula: Formula) -> bool:
        """Whether it keeps to the chosen operators."""
        # Powers and weights are only how repeated products and sums are written.
        used = {part.operator for part in formula.parts()} - {None, ops.POWER, ops.LINEAR}
        return used <= self._chosen

    def simplified(self, formula: Formula) -> Formula:
        """The shortest spelling, unless that needs an operator which was not chosen."""
        shortest = simplify(formula)
        return shortest if self.is_chosen(shortest) else formula

    def operands(self, kept: Sequence[Formula]) -> list[Formula]:
        def reusable(formulas: Sequence[Formula]) -> list[Formula]:
            return [
                formula
                for formula in formulas
                if formula.order < self.max_order
                and not formula.uses_target  # it could be unmixed to recover the label
                and not any(part.operator in _NEVER_OPERANDS for part in formula.parts())
                and formula.operator != keyed.CROSS
            ][:_REUSED]

        return list(dict.fromkeys([*self.numbers, *reusable(self.readings), *reusable(kept)]))

    def vocabulary(self, kept: Sequence[Formula], rows: int) -> Vocabulary:
        """What a policy may write, computed on the first `rows` rows."""
        numbers = self.operands(kept)
        pairs = derived.crosses(self._categories[:3], self._categories[:3])
        evaluator = Evaluator(self.table)
        keys = [
            key
            for key in self.keys
            if key not in self.numbers or len(evaluator.keys(key).levels) <= _MOST_NUMERIC_GROUPS
        ][:_GROUPING_KEYS] + self.permitted(pairs)
        values = np.ascontiguousarray(self.values(numbers)[:, :rows])
        derived_numbers = len(numbers) - len(self.numbers)
        return Vocabulary(
            self.steps,
            numbers,
            values,
            keys,
            [evaluator.keys(key)[:rows] for key in keys],
            readable=True,
            ranks=[*range(len(self.numbers)), *[_REUSED_RANK] * derived_numbers, *range(len(keys))],
        )

    def repeats(self) -> list[Formula]:
        """How often a row's exact value recurs, in each column that has many values."""
        evaluator = Evaluator(self.table)
        return self.permitted(
            apply(keyed.REPEATS, key)
            for key in [*self.numbers, *self._categories]
            if _MOST_NUMERIC_GROUPS
            < len(evaluator.keys(key).levels)
            < _NEARLY_UNIQUE * len(self.table)
        )

    def encodings(self, proxy: Proxy) -> list[Formula]:
        """Encodings of the keys, of the best pairs of them, and of those pairs crossed again."""
        found = self.permitted(derived.encodings(self.table, self.keys, self.operators))
        partners = frontier = self.keys[:_CROSSED_KEYS]
        for _ in range(2):
            crossed = derived.crosses(frontier, partners)
            options = self.permitted(derived.encodings(self.table, crossed, self.operators))
            best = [
                options[i] for i in np.argsort(-proxy.score(self.values(options)), kind="stable")
            ]
            found += best[:20]
            frontier = [f if f.operator == keyed.CROSS else f.arguments[0] for f in best[:3]]
        return found

    def pick(
        self, formulas: Iterable[Formula], proxy: Proxy, count: int, least: float = 0.0
    ) -> dict[Formula, float]:
        """Up to `count` formulas that each add to those before, with their scores."""
        options = [formula for formula in dict.fromkeys(formulas) if formula.operator]
        picked = proxy.pick(self.values(options), np.array([*map(cost, options)]), count, least)
        return {options[row]: score for row, score in picked.items()}

    def _varied(self, formulas: Sequence[Formula]) -> list[Formula]:
        values = np.nan_to_num(self.values(formulas), nan=-1)
        return [formula for formula, row in zip(formulas, values) if row.min() < row.max()]
