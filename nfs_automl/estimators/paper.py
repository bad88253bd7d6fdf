"""The published algorithm, as a scikit-learn transformer."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import check_scoring, make_scorer
from sklearn.utils.validation import check_is_fitted

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, listing
from nfs_automl.estimators.base import check_range, job_count
from nfs_automl.estimators.neural import check_shared_settings
from nfs_automl.estimators.searching import MIN_ROWS, FeatureSearch
from nfs_automl.estimators.tables import Tables
from nfs_automl.formulas.arithmetic import ONE, TWO
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.finishing import finish
from nfs_automl.search.paper.judge import one_minus_rae
from nfs_automl.search.paper.settings import PAPER_OPERATORS, PaperOutcome, PaperSettings
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.search.traits import seeded
from nfs_automl.search.validation import Validation
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target

# Held back from a budget to weigh and fit the features, and for `fit_transform`.
_FINISH_SECONDS, _FINISH_SECONDS_PER_ROW = 0.15, 1e-5


class PaperFeatureSearch(FeatureSearch):
    """Neural Feature Search as Chen et al. (2019) published it, rewarded by cross-validation.

    Each numeric column has a recurrent network that writes its rule. The rule leaves the column
    alone, adds one feature that starts from it, or deletes it, so `transform` may return fewer
    columns than it was given. The set with the best cross-validated score is kept.

    That score is what the search maximised, so it is optimistic, and on a small table very much
    so. `NeuralFeatureSearch` is faster and guards against this.

    Parameters
    ----------
    max_order : int, default=5
        The most actions in a rule: the paper's T.
    trace_decay : float, default=0.4
        How far credit for an action reaches back, from 0 to 1: the paper's λ.
    n_epochs : int, default=100
        The most updates of the controller.
    n_samples : int, default=32
        Samples in an epoch: the paper's m.
    max_columns : int, default=50
        Numeric columns past this many are deleted, by forest importance: the paper's β.
    max_features : int, optional
        The most new columns. By default, one for each numeric column.
    literal : bool, default=False
        Write every column's rule in each sample and cross-validate after every action, with no
        warm start. That is up to `n_epochs * n_samples * max_order` cross-validations a column.
        By default a sample rewrites one rule of the best set, and hopeless sets stop early.
    warm_start : bool, default=True
        Start from the rules that a fast proxy proposes. Nothing carries over from an earlier fit.
    strategy : {"neural", "random"}, default="neural"
        "random" draws actions uniformly. Without the warm start, that is the paper's Random_NFS.
    time_budget : float, optional
        Wall seconds for `fit`. Without one, a fixed amount of work is done, and one seed gives
        one result.
    estimator : estimator, optional
        The learner, which is given a matrix of numbers. By default, a random forest of 100 trees
        whose splits try the square root of the columns for classes, and a third for regression.
    scoring : str or callable, optional
        Its metric. By default weighted F1, or 1 − relative absolute error.
    cv : int, splitter or iterable of splits, optional
        By default 5 shuffled, stratified folds, of whole groups if `fit` is given any.
    operators : list, optional
        Names of built-in operators on numbers, array functions or `Operator`s. By default the
        paper's ten.
    exclude : list, optional
        Columns that pass through, but that the search does not look at.
    task : {"auto", "classification", "regression"}, default="auto"
    column_types : dict, optional
        Overrides such as `{"zip": "categorical"}`. Columns that are not numeric reach the learner
        as codes, and have no rule.
    n_jobs : int, optional
        Folds fitted at once, through joblib: one by default, and -1 for every core.
    random_state : int, RandomState or Generator, optional
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    features_ : DataFrame
        A row per new column: `name`, `formula`, `order`, and `gain`, its share of the new columns'
        importance in a forest.
    deleted_ : list of str
        The input columns that `transform` needs but does not return.
    score_ : float
        The cross-validated score of the output, or NaN if there was no time to measure one.
    stage_scores_ : dict
        The best score at the end of the earlier stages: "input" and "warm start".
    sample_scores_ : ndarray of shape (epochs, n_samples)
        Each sample's score, estimated if it was stopped early. It is not saved.
    n_evaluations_ : int
        The sets that were cross-validated in full. It is not saved.
    summary_ : Summary
        The `task`, a `message` on the result, likely `leaks`, `seconds` by phase and the
        learning `curves`.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.uniform(1, 2, (300, 3)), columns=["weight", "height", "noise"])
    >>> search = PaperFeatureSearch(n_epochs=2, random_state=0).fit(X, X.weight / X.height**2)
    >>> search.score_ > search.stage_scores_["input"]
    True
    """

    _outcome_type = PaperOutcome
    _default_folds = 5

    def __init__(
        self,
        *,
        max_order: int = 5,
        trace_decay: float = 0.4,
        n_epochs: int = 100,
        n_samples: int = 32,
        max_columns: int = MAX_SEARCHED_COLUMNS,
        max_features: int | None = None,
        literal: bool = False,
        warm_start: bool = True,
        strategy: str = "neural",
        time_budget: float | None = None,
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
        self.n_epochs = n_epochs
        self.n_samples = n_samples
        self.max_columns = max_columns
        self.max_features = max_features
        self.literal = literal
        self.warm_start = warm_start
        self.strategy = strategy
        self.time_budget = time_budget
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

    @property
    def deleted_(self) -> list[str]:
        """The input columns that `transform` leaves out."""
        check_is_fitted(self, "feature_set_")
        return list(self.feature_set_.deleted)

    def _check_settings(self) -> None:
        check_shared_settings(self)
        for name in ("n_epochs", "n_samples", "max_columns"):
            check_range(name, getattr(self, name), 1, whole=True)
        if self.max_features is not None:
            check_range("max_features", self.max_features, 0, whole=True)
        if self.literal and self.trace_decay == 1:
            raise InputError("With literal=True, trace_decay=1 makes every return 0. Lower it.")

    def _read(
        self, frame: pd.DataFrame, target: Target, size: int, clock: Clock, rng: np.random.Generator
    ) -> Tables:
        rows = np.flatnonzero(target.weights)
        columns = infer_columns(frame, self.column_types, self.exclude, size)
        labelled = Table(frame, columns, target).take(rows)
        return Tables.in_memory(labelled, labelled, rows, _FINISH_SECONDS_PER_ROW)

    def _learner(self, task: str) -> tuple[Any, Any]:
        metric = make_scorer(one_minus_rae) if task == "regression" else "f1_weighted"
        estimator = _forest(task) if self.estimator is None else self.estimator
        return estimator, metric if self.scoring is None else self.scoring

    def _settings(self, task: str, rng: np.random.Generator) -> PaperSettings:
        estimator, scoring = self._learner(task)
        return PaperSettings(
            operators=_numeric(PAPER_OPERATORS if self.operators is None else self.operators),
            max_order=int(self.max_order),
            trace_decay=self.trace_decay,
            n_epochs=self.n_epochs,
            n_samples=self.n_samples,
            max_columns=self.max_columns,
            max_features=self.max_columns if self.max_features is None else self.max_features,
            literal=self.literal,
            warm_start=self.warm_start,
            neural=self.strategy == "neural",
            estimator=seeded(estimator, int(rng.integers(2**31))),
            scorer=check_scoring(estimator, scoring),
            jobs=job_count(self.n_jobs),
        )

    def _obstacle(self, sample: Table) -> str:
        assert sample.target is not None
        if len(sample) < MIN_ROWS:
            return (
                f"{len(sample)} labelled rows are too few to cross-validate; {MIN_ROWS} are needed"
            )
        if np.ptp(sample.target.values) == 0:
            return "the target has only one value"
        if not any(column.is_numeric for column in sample.usable):
            return (
                "the paper's rules need a numeric column that is not constant, id-like or excluded"
            )
        return ""

    def _search(
        self,
        tables: Tables,
        validation: Validation,
        settings: PaperSettings,
        clock: Clock,
        rng: np.random.Generator,
        outcome: PaperOutcome,
    ) -> None:
        held_back = _FINISH_SECONDS + tables.pass_seconds
        searching = clock.less(min(held_back, clock.budget / 2))
        from nfs_automl.search.paper.launch import run_paper_search

        run_paper_search(tables.sample, validation.splits, settings, searching, rng, outcome)

    def _finish(
        self, tables: Tables, settings: PaperSettings, clock: Clock, outcome: PaperOutcome
    ) -> FeatureSet:
        self.score_, self.stage_scores_ = outcome.score, outcome.scores
        self.sample_scores_ = np.reshape(outcome.epochs, (-1, self.n_samples))
        self.n_evaluations_ = outcome.evaluations
        curve = [(float(scores.mean()), float(scores.max())) for scores in outcome.epochs]
        outcome.curves = [curve] if curve else []
        return _finished(outcome, tables, settings.estimator)

    def _saved_state(self) -> dict[str, Any]:
        return {
            **super()._saved_state(),
            "score": None if np.isnan(self.score_) else self.score_,
            "stage_scores": self.stage_scores_,
        }

    def _restore_state(self, state: Mapping[str, Any]) -> None:
        super()._restore_state(state)
        self.score_ = np.nan if state["score"] is None else state["score"]
        self.stage_scores_ = state["stage_scores"]


def _forest(task: str) -> Any:
    from sklearn import ensemble  # slow to import, and saved features do not need it

    if task == "regression":
        return ensemble.RandomForestRegressor(max_features=1 / 3)
    return ensemble.RandomForestClassifier()


def _numeric(operators: Iterable[Any]) -> dict[str, Operator]:
    resolved = resolve_operators(operators)
    unfit = [name for name, op in resolved.items() if op.inputs not in (ONE, TWO) or op.constants]
    if unfit or not resolved:
        raise InputError(
            f"operators holds {listing(unfit) or 'nothing'}, but the paper's rules need operators "
            f"on one or two numbers, such as {listing(PAPER_OPERATORS)}. Choose those, or use "
            "NeuralFeatureSearch."
        )
    return resolved


def _finished(outcome: PaperOutcome, tables: Tables, estimator: Any) -> FeatureSet:
    """The features in the order in which they were scored, since a forest's draws depend on it."""
    fitted = finish(outcome, tables.fitter(Clock()), tables.sample, estimator)
    by_formula = dict(zip(fitted.formulas, fitted.features))
    deleted = set(outcome.deleted)
    return replace(
        fitted,
        features=tuple(by_formula[formula] for formula in outcome.worth),
        deleted=tuple(name for name in tables.sample.columns if name in deleted),
    )
