"""Plain combinations of two columns.

Many help trees only in some part of a table, where a one-column proxy sees nothing. So they are
chosen by what the columns are like, and the ranking model decides.
"""

from __future__ import annotations

from itertools import combinations

import numpy as np
import pandas as pd

from nfs_automl.formulas import arithmetic as ops
from nfs_automl.formulas.formula import Formula, apply
from nfs_automl.search.design import standard_ranks
from nfs_automl.search.workbench import Workbench

Pair = tuple[Formula, Formula]

_COLUMNS, _PAIRS, _TWINS = 20, 20, 15
_TWIN_GAP = 0.25  # how far the deciles of twins may differ, as a share of their span


def pairs(bench: Workbench) -> list[Formula]:
    """Gaps between twins, and combinations of the strongest and most related columns."""
    ordered, twins = _ordered_pairs(bench)
    families = [
        (twins[:_TWINS], (ops.SUBTRACT, ops.DISTANCE)),
        (ordered[:_PAIRS], (ops.DIVIDE, ops.MULTIPLY, ops.Z_SUBTRACT, ops.Z_ADD)),
    ]
    return bench.permitted(
        apply(operator, *pair)
        for chosen, operators in families
        for pair in chosen
        for operator in operators
    )


def distances(bench: Workbench) -> list[Formula]:
    """Distances between twins, for rules to build on. Where twins abound, they mean nothing."""
    twins = _ordered_pairs(bench)[1]
    return bench.permitted(apply(ops.DISTANCE, *pair) for pair in twins if len(twins) <= _TWINS)


def _ordered_pairs(bench: Workbench) -> tuple[list[Pair], list[Pair]]:
    """All pairs, best first, and the twins: columns on one scale, such as two places' latitudes."""
    values = bench.values(bench.numbers)
    varied = [i for i, row in enumerate(values) if len(pd.unique(row)) > 2][:_COLUMNS]
    if len(varied) < 2:
        return [], []
    values, numbers = values[varied], [bench.numbers[i] for i in varied]
    ranks, deciles = standard_ranks(values), np.nanquantile(values, [0.1, 0.9], axis=1).T
    apart = 1.02 - np.abs(ranks @ ranks.T)
    ordered = sorted(
        combinations(range(len(numbers)), 2),
        key=lambda pair: np.sqrt((pair[0] + 1) * (pair[1] + 1)) * apart[pair],
    )
    twins = [
        (numbers[i], numbers[j])
        for i, j in ordered
        if np.abs(deciles[i] - deciles[j]).max() < _TWIN_GAP * np.ptp(deciles[i])
    ]
    return [(numbers[i], numbers[j]) for i, j in ordered], twins
