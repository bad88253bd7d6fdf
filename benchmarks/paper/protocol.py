"""The tables, the learners, and the two ways in which a set of features is scored."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.metrics import get_scorer, make_scorer
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nfs_automl.search.paper.judge import one_minus_rae

SEED = 0


class Problem(NamedTuple):
    """A table whose columns are all read as numbers, as in the paper."""

    X: pd.DataFrame
    y: pd.Series
    is_regression: bool

    @property
    def scorer(self) -> Any:
        return make_scorer(one_minus_rae) if self.is_regression else get_scorer("f1_weighted")

    def splitter(self, folds: int, seed: int = SEED) -> Any:
        kind = KFold if self.is_regression else StratifiedKFold
        return kind(folds, shuffle=True, random_state=seed)

    def learner(self, linear: bool = False) -> Any:
        if linear:
            model = Lasso(0.01 * self.y.std()) if self.is_regression else LogisticRegression()
            return make_pipeline(SimpleImputer(), StandardScaler(), model)
        if self.is_regression:
            return RandomForestRegressor(max_features=1 / 3, random_state=SEED)
        return RandomForestClassifier(random_state=SEED)

    def cross_validate(self, X: Any, folds: int, linear: bool = False, jobs: int = 1) -> float:
        """The paper's figure for the columns `X`, from scikit-learn alone."""
        scores = cross_val_score(
            self.learner(linear),
            X,
            self.y,
            scoring=self.scorer,
            cv=self.splitter(folds),
            n_jobs=jobs,
        )
        return float(scores.mean())

    def hold_out(self) -> tuple[Problem, Problem]:
        """Three quarters of the rows to search on, and a quarter that the search never sees."""
        seen, unseen = next(self.splitter(4, SEED + 1).split(self.X, self.y))
        return self._take(seen), self._take(unseen)

    def _take(self, rows: np.ndarray) -> Problem:
        return self._replace(X=self.X.iloc[rows], y=self.y.iloc[rows])


def read_index(folder: Path) -> pd.DataFrame:
    """A row per table: its task and rows, and any published scores."""
    index = pd.read_csv(folder / "index.csv", index_col="name")
    return index.reindex(columns=["task", "rows", "paper_nfs", "paper_nfs_table2"])


def read_problem(folder: Path, name: str) -> Problem:
    frame = pd.read_csv(next(folder.glob(f"{name}.csv*")))
    target = frame.pop("target")
    return Problem(frame, target, read_index(folder).task[name] == "regression")
