"""The default search, as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError
from nfs_automl.estimators.base import check_budget, check_range, job_count
from nfs_automl.estimators.costs import SECONDS_PER_ROW, affordable, pass_seconds
from nfs_automl.estimators.searching import MIN_ROWS, FeatureSearch
from nfs_automl.estimators.tables import Tables
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.finishing import finish
from nfs_automl.search.launch import run_search
from nfs_automl.search.sampling import sample_rows, typed_tables, without_copies
from nfs_automl.search.settings import Outcome, Settings
from nfs_automl.search.validation import Validation
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target

MAX_ORDER = 20


def check_shared_settings(search: Any) -> None:
    """Refuse bad values of the parameters that `PaperFeatureSearch` has too."""
    check_range("max_order", search.max_order, 1, MAX_ORDER, whole=True)
    check_range("trace_decay", search.trace_decay, 0, 1)
    check_budget(search.time_budget)
    if isinstance(search.cv, (Number, str)):
        check_range("cv", search.cv, 2, whole=True)
    if search.estimator is not None and not hasattr(search.estimator, "get_params"):
        raise InputError(f"estimator is {search.estimator!r}. Give a scikit-learn estimator.")
    if not (search.scoring is None or isinstance(search.scoring, str) or callable(search.scoring)):
        raise InputError(f"scoring is {search.scoring!r}. Give one metric's name, or a scorer.")
    if search.strategy not in ("neural", "random"):
        raise InputError(f"strategy is {search.strategy!r}. Choose 'neural' or 'random'.")


class NeuralFeatureSearch(FeatureSearch):
    """Add the columns that a table's model is missing.

    A recurrent controller writes formulas, a fast proxy scores them, and cross-validation of a
    real model decides which stay. If none helps, none is added and `NothingAddedWarning` says why.

    Parameters
    ----------
    max_order : int, default=5
        The most steps in a formula: the paper's T.
    trace_decay : float, default=0.4
        How far credit for a step reaches back, from 0 to 1: the paper's λ.
    time_budget : float, optional
        Wall seconds for `fit`. Without one, a fixed amount of work is done, and one seed gives
        one result.
    max_features : int, default=40
        The most new columns.
    strategy : {"neural", "random"}, default="neural"
        "random" runs the same engine with a uniform policy.
    effort : float, default=1.0
        Scales the number of rules that each round tries.
    estimator : estimator, optional
        The learner to help. By default, boosted trees. New columns are filled where it rejects
        missing values and, unless it is a tree model, clipped far outside their training range.
    scoring : str or callable, optional
        Its metric. By default squared error or log loss; with `estimator`, the Brier score or
        else its `score` method.
    cv : int, splitter or iterable of splits, optional
        How rows are split for validation. By default 4 shuffled folds, of whole groups if `fit`
        is given any.
    operators : list, optional
        Names of built-in operators, array functions or `Operator`s. By default
        `DEFAULT_OPERATORS`.
    exclude : list, optional
        Columns that pass through, but that the search does not look at.
    task : {"auto", "classification", "regression"}, default="auto"
    column_types : dict, optional
        Overrides such as `{"zip": "categorical"}`. The types are "continuous", "binary",
        "ordinal", "categorical", "multi_value" and "time".
    n_jobs : int, optional
        Threads for `fit` and `transform`: one by default, and -1 for every core.
    random_state : int, RandomState or Generator, optional
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    features_ : DataFrame
        A row per new column: `name`, `formula`, `order`, and `gain`, its share of the loss removed.
    columns_ : DataFrame
        A row per input column: `name`, `type`, and why it was `ignored`, if it was.
    summary_ : Summary
        The `task`, a `message` on the result, likely `leaks`, `seconds` by phase and the
        learning `curves`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.uniform([50, 1.5], [120, 2], (2000, 2)), columns=["weight", "height"])
    >>> search = NeuralFeatureSearch(random_state=0).fit(X, X.weight / X.height**2 > 27)
    >>> search.features_.formula[0]
    'weight / height^2'
    """

    max_features: int

    def __init__(
        self,
        *,
        max_order: int = 5,
        trace_decay: float = 0.4,
        time_budget: float | None = None,
        max_features: int = 40,
        strategy: str = "neural",
        effort: float = 1.0,
        estimator: Any = None,
        scoring: Any = None,
        cv: Any = None,
        operators: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        task: str = "auto",
        column_types: Mapping[Any, str] | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.max_order = max_order
        self.trace_decay = trace_decay
        self.time_budget = time_budget
        self.max_features = max_features
        self.strategy = strategy
        self.effort = effort
        self.estimator = estimator
        self.scoring = scoring
        self.cv = cv
        self.operators = operators
        self.exclude = exclude
        self.task = task
        self.column_types = column_types
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_shared_settings(self)
        check_range("max_features", self.max_features, 0, whole=True)
        check_range("effort", self.effort, 0, 1000)

    def _read(
        self, frame: pd.DataFrame, target: Target, size: int, clock: Clock, rng: np.random.Generator
    ) -> Tables:
        rows = sample_rows(target, frame.shape[1], clock, rng)
        sample, whole = typed_tables(frame, target, rows, self.column_types, self.exclude, size)
        originals = without_copies(sample)
        return Tables.in_memory(whole, sample.take(originals), rows[originals], SECONDS_PER_ROW)

    def _settings(self, task: str, rng: np.random.Generator) -> Settings:
        return Settings(
            operators=resolve_operators(self.operators),
            max_order=int(self.max_order),
            trace_decay=self.trace_decay,
            max_features=self.max_features,
            strategy=self.strategy,
            effort=self.effort,
            estimator=self.estimator,
            scoring=self.scoring,
            threads=job_count(self.n_jobs),
        )

    def _obstacle(self, sample: Table) -> str:
        assert sample.target is not None
        if self.max_features == 0:
            return "max_features is 0"
        if not sample.usable:
            return "every column is constant, id-like or excluded"
        if np.ptp(sample.target.values) == 0:
            return "the target has only one value"
        if len(sample) < MIN_ROWS:
            return f"testing a feature takes {MIN_ROWS} distinct rows, and there are {len(sample)}"
        return ""

    def _search(
        self,
        tables: Tables,
        validation: Validation,
        settings: Settings,
        clock: Clock,
        rng: np.random.Generator,
        outcome: Outcome,
    ) -> None:
        operators, held = affordable(settings.operators, tables, clock)
        settings = replace(settings, operators=operators)
        run_search(tables.sample, validation, settings, clock.less(held), rng, outcome)

    def _finish(
        self, tables: Tables, settings: Settings, clock: Clock, outcome: Outcome
    ) -> FeatureSet:
        fit = tables.fitter(clock.less(pass_seconds(tables, clock)))
        return finish(outcome, fit, tables.sample, settings.estimator)
