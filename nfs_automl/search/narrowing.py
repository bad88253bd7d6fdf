"""Cut a wide table down to the columns worth searching."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.search.booster import Booster
from nfs_automl.search.objective import Objective
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.search.validation import Validation
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

_COLUMNS_AT_ONCE = 500


def by_worth(columns: Sequence[Column], worth: np.ndarray) -> list[Column]:
    return [columns[i] for i in np.argsort(-worth, kind="stable")]


def narrow(
    table: Table, objective: Objective, validation: Validation, clock: Clock, pool: Executor
) -> list[Column]:
    """The columns that LightGBM uses most. Very many compete in heats, so cost stays linear."""

    def winners(heat: list[Column]) -> list[Column]:
        booster = Booster(table, heat, objective, clock, pool)
        worth = booster.fit(
            [], (validation.searched, validation.unseen), feature_fraction=0.3
        ).importances
        return by_worth(heat, worth)[:MAX_SEARCHED_COLUMNS]

    columns = table.usable
    while len(columns) > MAX_SEARCHED_COLUMNS:
        count = -(-len(columns) // _COLUMNS_AT_ONCE)
        heats = [columns[start::count] for start in range(count)]
        columns = [column for heat in pool.map(winners, heats) for column in heat]
    return columns
