"""Cut a wide table down to the columns worth searching."""

from __future__ import annotations

from concurrent.futures import Executor

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.search.booster import MOST_ROUNDS, Booster
from nfs_automl.search.objective import Objective
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.search.validation import Validation
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_COLUMNS_AT_ONCE = 500
_ORDERING_ROUNDS = 25  # enough when no column is to be cut


def narrow(
    table: Table, objective: Objective, validation: Validation, clock: Clock, pool: Executor
) -> list[Column]:
    """The columns that LightGBM uses most, best first. Very many compete in heats."""

    def winners(heat: list[Column]) -> list[Column]:
        booster = Booster(table, heat, objective, clock, pool)
        split = validation.searched, validation.unseen
        rounds = _ORDERING_ROUNDS if len(heat) <= MAX_SEARCHED_COLUMNS else MOST_ROUNDS
        worth = booster.fit([], split, rounds, feature_fraction=0.7).importances
        return [heat[i] for i in np.argsort(-worth, kind="stable")[:MAX_SEARCHED_COLUMNS]]

    columns = table.usable
    while len(columns) > _COLUMNS_AT_ONCE:
        count = -(-len(columns) // _COLUMNS_AT_ONCE)
        heats = [columns[start::count] for start in range(count)]
        columns = [column for heat in pool.map(winners, heats) for column in heat]
    return winners(columns)
