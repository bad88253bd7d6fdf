"""What the work on the whole table, after a search of a sample, rules out and holds back."""

from __future__ import annotations

from collections.abc import Mapping

from nfs_automl.clock import Clock
from nfs_automl.estimators.tables import Tables
from nfs_automl.formulas.keyed import REPEATS
from nfs_automl.formulas.nearby import LOCAL_MEANS
from nfs_automl.formulas.operator import Operator

SECONDS_PER_ROW = 1e-6  # of one pass over a table in memory
_CLOSING_SECONDS, _CLOSING_SHARE = 0.25, 0.125
# Their statistics grow with the rows.
_MOST_ROWS_FOR_REPEATS, _MOST_ROWS_FOR_LOCAL_MEANS = 60_000, 500_000
# Local means take as long as this many passes, and may have this share of a budget.
_LOCAL_MEAN_PASSES, _LOCAL_MEAN_SHARE = 6, 0.1


def pass_seconds(tables: Tables, clock: Clock) -> float:
    return min(tables.pass_seconds, clock.budget / 4)


def affordable(
    operators: Mapping[str, Operator], tables: Tables, clock: Clock
) -> tuple[dict[str, Operator], float]:
    """The operators that the table and the budget allow, and the seconds to keep from the search.

    Those are for closing, one pass to fit the statistics, and one for `fit_transform`.
    """
    held = min(_CLOSING_SECONDS, _CLOSING_SHARE * clock.budget) + 2 * pass_seconds(tables, clock)
    too_costly = [REPEATS] if tables.size > _MOST_ROWS_FOR_REPEATS else []
    local_seconds = _LOCAL_MEAN_PASSES * tables.pass_seconds
    in_time = local_seconds <= _LOCAL_MEAN_SHARE * clock.budget
    if in_time and tables.size <= _MOST_ROWS_FOR_LOCAL_MEANS:
        held += local_seconds
    else:
        too_costly += LOCAL_MEANS
    return {name: op for name, op in operators.items() if op not in too_costly}, held
