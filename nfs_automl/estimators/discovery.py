"""A classifier that evolves formulas until a linear cut separates the classes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from random import Random
from typing import Any
from warnings import warn

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d

from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, NothingAddedWarning, listing
from nfs_automl.estimators.base import (
    FormulaTransformer,
    check_budget,
    check_range,
    generator,
    training_frame,
)
from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import apply, column
from nfs_automl.formulas.printing import column_names, to_text
from nfs_automl.formulas.simplify import simplify
from nfs_automl.search.genetic.evolution import Evolution
from nfs_automl.search.genetic.fisher import Discriminant, fit_discriminant
from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import Individual
from nfs_automl.search.genetic.sample import Sample, stratified_order
from nfs_automl.search.leaks import LeakFinder, warn_of
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import Target, read_target, refuse_continuous

_DEFAULT_GENERATIONS = 100
_MAX_CLASSES = 100
_SEARCH_ROWS = 4000
_PROJECTION_ROWS = 200_000
_CLOSING_SECONDS = 0.05
_PROJECTION_SECONDS_PER_CELL = 2e-7  # on the safe side, for each row by each formula and class


class FeatureDiscoveryClassifier(ClassifierMixin, FormulaTransformer):
    """Evolve products of powers, sines and cosines that make the classes linearly separable.

    This is the method of del Valle, Sánchez, Lago-Fernández and Corbacho, "Feature discovery
    for data mining". A genetic algorithm breeds sets of formulas and judges each set by the
    errors of a Fisher discriminant. `predict` applies the best set's discriminant, `transform`
    appends its formulas to the input columns, and `summary` writes both out.

    Formulas use the numeric columns as they are, in float64. Scaling or rounding a column
    changes which waves fit it. An undefined value takes its formula's training mean.

    Parameters
    ----------
    n_formulas : int, default=6
        The most formulas in a set: the paper's m. Idle ones are dropped.
    population_size : int, default=50
        The sets that survive each generation, and the children bred from them.
    n_generations : int, optional
        The most generations. By default 100 or, with a `time_budget`, as many as fit in it.
        The search ends sooner once its error has settled at 0.5% or less.
    max_power : int, default=4
        Exponents are drawn from `-max_power` to `max_power`. Multiplying can give larger ones.
    max_frequency : int, default=10
        A wave's angle is pi times, or pi over, a whole number up to this.
    trigonometric : bool, default=True
        If false, formulas are products of powers only.
    screening : bool, default=True
        Add to each generation the products that correlate best with the remaining errors.
        If false, new formulas come only from blind mutation, as in the paper.
    exclude : list, optional
        Columns that pass through but enter no formula, as do all that are not numeric.
    column_types : dict, optional
        Types to use in place of the inferred ones, such as ``{"zip": "categorical"}``.
    time_budget : float, optional
        Wall seconds for `fit`. Without one, a given `random_state` repeats exactly.
    random_state : int, RandomState or Generator, optional
        Seeds the split into training and validation rows, and the search.
    verbose : int, default=0
        If positive, `fit` ends by printing `summary`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    features_ : DataFrame
        A row per formula: its name, text, order and gain. The gain is its share of the errors
        that leaving out one formula at a time adds.
    discriminant_ : Discriminant
        The projection: `weights`, classes by formulas, and `offsets`, one per class.
    n_generations_ : int
        The generations that `fit` completed.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(0, 100, (1000, 2))
    >>> y = np.floor(X[:, 0] * X[:, 1]) % 2
    >>> model = FeatureDiscoveryClassifier(random_state=0).fit(X, y)
    >>> model.features_["formula"].tolist()
    ['sin(pi * (x0 * x1))']
    """

    def __init__(
        self,
        *,
        n_formulas: int = 6,
        population_size: int = 50,
        n_generations: int | None = None,
        max_power: int = 4,
        max_frequency: int = 10,
        trigonometric: bool = True,
        screening: bool = True,
        exclude: Iterable[Any] | None = None,
        column_types: Mapping[Any, str] | None = None,
        time_budget: float | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_formulas = n_formulas
        self.population_size = population_size
        self.n_generations = n_generations
        self.max_power = max_power
        self.max_frequency = max_frequency
        self.trigonometric = trigonometric
        self.screening = screening
        self.exclude = exclude
        self.column_types = column_types
        self.time_budget = time_budget
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> FeatureDiscoveryClassifier:
        """Search for formulas, then fit the projection. Rows without a label are left out."""
        self._check_settings()
        clock = Clock(self.time_budget)
        rng = generator(self.random_state)
        frame, named_input = training_frame(X)
        target = _read_classes(y, len(frame))
        classes, labelled = target.classes, np.flatnonzero(target.weights)
        assert classes is not None
        columns = tuple(infer_columns(frame, self.column_types, self.exclude))
        order = stratified_order(target.values[labelled], rng)[:_PROJECTION_ROWS]
        rows = labelled[order]
        table, labels = Table(frame, columns, target).take(rows), target.values[rows]
        finder = LeakFinder(table, clock)
        finder.check_columns()  # and no formulas: one that fixes the class is the aim here

        cells = len(table) * (self.n_formulas + len(classes))
        search_clock = clock.less(_CLOSING_SECONDS + cells * _PROJECTION_SECONDS_PER_CELL)
        evolution = self._evolution(table, labels, rng)
        best = evolution.run(self._generation_limit(clock), search_clock)
        if not best:
            warn(
                f"No formula paid for its length in {evolution.generation} generations, so every "
                "row gets the commonest class. More rows, generations or time may find one.",
                NothingAddedWarning,
                stacklevel=2,
            )

        features = _feature_set(best, evolution.fitness.gains(best), table)
        self.discriminant_ = fit_discriminant(features.compute(table.frame).T, labels)
        self.classes_ = classes
        self.n_generations_ = evolution.generation
        self._set_features(features, named_input)
        warn_of(finder.leaks)
        if self.verbose:
            print(self.summary())
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's score. With two classes, the projection: positive for `classes_[1]`."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The class with the highest score."""
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> np.ndarray:
        """The softmax of the scores, which ranks rows but is not calibrated."""
        return softmax(self._scores(X), axis=1)

    def summary(self) -> str:
        """The formulas and the projection, as text that is enough to make the predictions."""
        check_is_fitted(self, "feature_set_")
        formulas, labels = self.feature_set_.formulas, self.classes_.tolist()
        lines = [f"F{i} = {to_text(formula)}" for i, formula in enumerate(formulas, 1)]
        weights, offsets = self.discriminant_
        if len(labels) == 2:
            projection = _linear_text(weights[1] - weights[0], offsets[1] - offsets[0])
            lines.append(f"predict {labels[1]!r} if {projection} > 0, else {labels[0]!r}")
        else:
            lines.append("predict the class with the highest score:")
            lines += [f"  {c!r}: {_linear_text(w, o)}" for c, w, o in zip(labels, weights, offsets)]
        return "\n".join(lines)

    def drop(self, names: str | Iterable[str]) -> FeatureDiscoveryClassifier:
        """Remove formulas, in place. The projection is not refitted: it takes their means."""
        check_is_fitted(self, "feature_set_")
        before = self.feature_set_.features
        super().drop(names)
        kept = np.array([feature in self.feature_set_.features for feature in before], dtype=bool)
        means = np.array([feature.fill for feature in before], dtype=float)
        weights, offsets = self.discriminant_
        offsets = offsets + weights[:, ~kept] @ means[~kept]
        self.discriminant_ = Discriminant(weights[:, kept], offsets)
        return self

    def _scores(self, X: Any) -> np.ndarray:
        frame = self._fitted_frame(X)
        return self.discriminant_.scores(self.feature_set_.compute(frame).T).T

    def _check_settings(self) -> None:
        for name in ("n_formulas", "population_size", "max_power", "max_frequency"):
            check_range(name, getattr(self, name), 1, whole=True)
        if self.n_generations is not None:
            check_range("n_generations", self.n_generations, 1, whole=True)
        check_budget(self.time_budget)

    def _generation_limit(self, clock: Clock) -> float:
        return self.n_generations or (math.inf if clock.limited else _DEFAULT_GENERATIONS)

    def _evolution(self, table: Table, labels: np.ndarray, rng: np.random.Generator) -> Evolution:
        names = [entry.name for entry in table.usable if entry.is_numeric]
        if not names:
            unused = [f"{c.name} ({c.ignored or c.type})" for c in table.columns.values()]
            raise InputError(
                f"Formulas need a numeric column that varies, and there are only {listing(unused)}."
                " Encode a column as numbers, or declare its type in column_types."
            )
        random = Random(int(rng.integers(2**63)))  # far quicker than NumPy at single draws
        prior = Prior(names, random, self.max_power, self.max_frequency, self.trigonometric)
        sample = Sample(table.take(slice(_SEARCH_ROWS)), labels[:_SEARCH_ROWS])
        return Evolution(sample, prior, self.n_formulas, self.population_size, self.screening)

    def _saved_state(self) -> dict[str, Any]:
        labels = self.classes_.tolist()
        if not all(isinstance(label, (str, int, float)) for label in labels):
            raise InputError(
                f"The labels {listing(labels, 3)} cannot be saved. Fit on text or numbers."
            )
        return {
            "classes": labels,
            "class_dtype": self.classes_.dtype.str,
            "weights": self.discriminant_.weights.tolist(),
            "offsets": self.discriminant_.offsets.tolist(),
            "generations": self.n_generations_,
        }

    def _restore_state(self, state: Mapping[str, Any]) -> None:
        self.classes_ = np.array(state["classes"], dtype=state["class_dtype"])
        n_classes, n_formulas = len(self.classes_), len(self.feature_set_.features)
        self.discriminant_ = Discriminant(
            np.array(state["weights"], dtype=float).reshape(n_classes, n_formulas),
            np.array(state["offsets"], dtype=float).reshape(n_classes),
        )
        self.n_generations_ = state["generations"]


def _read_classes(y: Any, n_rows: int) -> Target:
    if getattr(y, "shape", None) == (n_rows, 1):
        y = column_or_1d(y, warn=True)
    target = read_target(y, n_rows, "classification")
    classes = target.classes
    assert classes is not None
    if classes.dtype.kind == "f":
        assert_all_finite(classes)
    refuse_continuous(classes)
    if not 2 <= len(classes) <= _MAX_CLASSES:
        raise InputError(
            f"y has {len(classes)} class(es): {listing(classes.tolist(), 5)}. "
            f"Pass rows of 2 to {_MAX_CLASSES} classes."
        )
    return target


def _feature_set(best: Individual, gains: list[float], table: Table) -> FeatureSet:
    """Name the products, best first, and have each one's mean stand in where it is undefined."""
    ranked = sorted(zip(gains, best), reverse=True)
    formulas = [simplify(product.to_formula()) for _, product in ranked]
    names = column_names(formulas, table.columns)
    features = tuple(map(Feature, names, formulas, (gain for gain, _ in ranked)))
    unfilled = FeatureSet(tuple(table.columns.values()), features)
    means = np.nanmean(unfilled.compute(table.frame), axis=0).tolist()
    filled = tuple(replace(feature, fill=mean) for feature, mean in zip(features, means))
    return replace(unfilled, features=filled)


def _linear_text(weights: np.ndarray, offset: float) -> str:
    if not len(weights):
        return f"{offset:.12g}"
    terms = [column(f"F{i}") for i in range(1, len(weights) + 1)]
    sign = "-" if offset < 0 else "+"
    return f"{to_text(apply(LINEAR, *terms, *weights.tolist()))} {sign} {abs(offset):.12g}"
