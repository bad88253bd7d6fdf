"""How a study's time is shared between searching for features and tuning the booster."""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np

_FOLD_SEARCHES_SHARE, _FINAL_SEARCH_SHARE = 0.25, 0.1
_FIRST_SEARCHES_SHARE = 0.4  # what one pair may take of a short budget, sooner than find nothing
_FINAL_OVER_FOLD = 1.5  # the final search has more rows than a fold's
_MOST_SEARCHES = 8
_TRIALS_PER_SEARCH = 8
_LEAST_TRIALS = 6
# A search finds little in less time than this, within these bounds.
_SEARCH_SECONDS_PER_ROW, _SEARCH_SECONDS = 4e-4, (1.25, 10.0)
_AMPLE_ROWS, _MOST_THINNING = 40_000, 6
# Binning cannot be interrupted. These many cells a second of budget leave most of it for trees.
_REFIT_CELLS, _FOLD_CELLS, _LEAST_ROWS = 1.5e6, 5e4, 500


@dataclass(frozen=True)
class Shares:
    """Limits in seconds, which are None without a budget, and in rows."""

    searches: int  # how many pairs of T and λ are tried, each with a search in every fold
    fold_search: float | None = None
    fold_booster: float | None = None
    final_search: float | None = None
    fold_rows: int = sys.maxsize
    refit_rows: int = sys.maxsize


def share_out(
    seconds: float | None, n_trials: int | None, folds: int, rows: int, columns: int
) -> Shares:
    """Plan a study of `folds` training sets of about `rows` by `columns` each."""
    searches = _MOST_SEARCHES
    if n_trials is not None:
        searches = min(searches, max(n_trials // _TRIALS_PER_SEARCH, 1))
    if seconds is None:
        return Shares(searches)
    per_fold, final = _FOLD_SEARCHES_SHARE * seconds / folds, _FINAL_SEARCH_SHARE * seconds
    useful = float(np.clip(_SEARCH_SECONDS_PER_ROW * rows, *_SEARCH_SECONDS))
    searches = min(searches, max(int(per_fold / useful), 1))
    least = min(useful, _FIRST_SEARCHES_SHARE * seconds / folds)
    search = min(max(per_fold / searches, least), final)
    booster = seconds / (_LEAST_TRIALS * max(folds, 2))
    fold_rows, refit_rows = (
        max(int(cells * seconds / columns), _LEAST_ROWS) for cells in (_FOLD_CELLS, _REFIT_CELLS)
    )
    final = max(final, _FINAL_OVER_FOLD * search)
    return Shares(searches, search, booster, final, fold_rows, refit_rows)


def thinned(rows: np.ndarray) -> np.ndarray:
    """A fixed sample of a large fold, or trials would use up the time that the refit needs.

    It stays in proportion to the table, so that rounds that a trial can afford, the refit can too.
    """
    return at_most(rows, max(_AMPLE_ROWS, len(rows) // _MOST_THINNING))


def at_most(rows: np.ndarray, size: int) -> np.ndarray:
    if len(rows) <= size:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
