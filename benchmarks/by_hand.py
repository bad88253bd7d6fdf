"""Formulas as a careful pandas user writes them: the baseline of `transform.py`.

Statistics are fitted beforehand. A part that formulas share is computed once, and no other is kept.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable
from functools import cache, reduce

import numpy as np
import pandas as pd

from nfs_automl.formulas.evaluation import fitted_parts
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.folds import FOLDS
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.keyed import CROSS, MIN_GROUP_ROWS, PRIOR_WEIGHT
from nfs_automl.table.values import Kind

PLAIN = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "modulo": lambda a, b: a - b * np.floor(a / b),
    "days_between": lambda end, start: (end - start) / pd.Timedelta(days=1),
    "square": lambda a: a**2,
    "reciprocal": lambda a: 1 / a,
    "distance": lambda a, b: (a - b).abs(),
    "abs": np.abs,
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "min": np.minimum,
    "max": np.maximum,
    "hypot": np.hypot,
    "hour": lambda t: t.dt.hour,
    "time_of_day": lambda t: (t - t.dt.normalize()) / pd.Timedelta(hours=1),
    "weekday": lambda t: t.dt.weekday,
    "day": lambda t: t.dt.day,
    "day_of_year": lambda t: t.dt.day_of_year,
    "month": lambda t: t.dt.month,
    "year": lambda t: t.dt.year,
    "date": lambda t: (t - pd.Timestamp(0)) // pd.Timedelta(days=1),
}


class ByHand:
    """`folds_of` deals a frame's rows into the folds of target encodings and repeats."""

    def __init__(
        self, features: FeatureSet, X: pd.DataFrame, y: pd.Series, folds_of: Callable
    ) -> None:
        self.features, self.folds_of, self.fitted = features, folds_of, {}
        self.levels = {column.name: column.levels for column in features.columns}
        parts = {part for formula in features.formulas for part in formula.parts()}
        inputs = [given for part in parts for given in part.inputs]
        uses = Counter([*features.formulas, *(argument for argument, _ in inputs)])
        self.shared = {part for part, kind in inputs if uses[part] > 1 or kind == Kind.KEYS}
        self._start(X)
        for part in fitted_parts(features.formulas):
            self.fitted[part] = self._fit(part, y)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        self._start(X)
        new = {feature.name: self._value(feature.formula) for feature in self.features.features}
        self._start(X)
        return pd.concat([X, pd.DataFrame(new, copy=False)], axis=1)

    def _start(self, X: pd.DataFrame) -> None:
        """Turn to a frame, and let go of all that was computed."""
        self.X, self.kept, self.folds = X, cache(self._compute), cache(lambda: self.folds_of(X))
        self.index = cache(lambda cross: pd.MultiIndex.from_arrays(self._keys(cross)))

    def _value(self, formula: Formula) -> pd.Series:
        return self.kept(formula) if formula in self.shared else self._compute(formula)

    def _keys(self, key: Formula) -> list[pd.Series]:
        if key.operator == CROSS:
            return [values for argument in key.arguments for values in self._keys(argument)]
        return [self._value(key)]

    def _fit(self, formula: Formula, y: pd.Series):
        name, arguments = formula.name, formula.arguments
        if name == "min_max":
            return self._number(arguments[0]).agg(["min", "max"]).tolist()
        if name.startswith("z_"):
            return [(x.mean(), x.std(ddof=0)) for x in map(self._finite, arguments)]
        by = {"by": self._keys(arguments[-1]), "observed": True, "dropna": False}
        if name == "count":
            return y.groupby(**by).size()
        if name.startswith("group_"):
            groups = self._finite(arguments[0]).groupby(**by)
            enough = groups.count() >= MIN_GROUP_ROWS
            return groups.mean().where(enough), groups.std(ddof=0).where(enough)
        label = y.astype(str) == formula.constants[0] if formula.constants else y
        outside = pd.DataFrame({fold: self.folds() != fold for fold in range(FOLDS)})
        counts = outside.groupby(**by).sum()
        if name == "repeats":
            return counts, np.zeros(FOLDS)
        labels = outside.mul(label.astype(float), axis=0)
        prior = labels.sum() / outside.sum()
        return (labels.groupby(**by).sum() + PRIOR_WEIGHT * prior) / (counts + PRIOR_WEIGHT), prior

    def _number(self, formula: Formula) -> pd.Series:
        values = self._value(formula)
        if isinstance(values.dtype, pd.CategoricalDtype):
            ranks = {level: rank for rank, level in enumerate(self.levels[formula.name])}
            return (values.map(ranks) if ranks else values).astype(float)
        return values

    def _finite(self, formula: Formula) -> pd.Series:
        return self._number(formula).replace([np.inf, -np.inf], np.nan)

    def _compute(self, formula: Formula) -> pd.Series:
        name, arguments, fitted = formula.name, formula.arguments, self.fitted.get(formula)
        if formula.operator is None:
            return self.X[name]
        if name == "count":
            return self._look_up(fitted, arguments[0]).fillna(0)
        if name.startswith("group_"):
            return self._within_group(name, *arguments, *fitted)
        if formula.operator.cross_fitted:
            by_fold, unseen = fitted
            positions = pd.Series(range(len(by_fold)), by_fold.index)
            rows = self._look_up(positions, arguments[0]).fillna(-1).astype(int)
            return pd.Series(np.vstack([by_fold, unseen])[rows, self.folds()], self.X.index)
        values = [*map(self._number, arguments)]
        if name == "min_max":
            return (values[0] - fitted[0]) / (fitted[1] - fitted[0])
        if name.startswith("z_"):
            scores = ((x - mean) / spread for x, (mean, spread) in zip(values, fitted))
            return PLAIN[name.removeprefix("z_")](*scores)
        terms = zip(values, formula.constants)
        if name == "linear":
            return reduce(operator.add, (x if w == 1 else w * x for x, w in terms))
        if name == "monomial":
            return reduce(operator.mul, (x if p == 1 else x**p for x, p in terms))
        return PLAIN[name](*values)

    def _within_group(
        self, name: str, x: Formula, key: Formula, means: pd.Series, spreads: pd.Series
    ) -> pd.Series:
        if name == "group_std":
            return self._look_up(spreads, key)
        mean = self._look_up(means, key)
        if name == "group_mean":
            return mean
        if name == "group_ratio":
            return self._number(x) / mean
        offset = self._number(x) - mean
        return offset / self._look_up(spreads, key) if name == "group_z" else offset

    def _look_up(self, statistic: pd.Series, key: Formula) -> pd.Series:
        keys = self._keys(key)
        if len(keys) == 1:
            return keys[0].map(statistic).astype(float)
        return statistic.reindex(self.index(key)).set_axis(self.X.index)


def pandas_folds(identity: tuple[str, ...], X: pd.DataFrame) -> pd.Series:
    """Folds by pandas' own row hash: other folds than the library's, for the same work."""
    return (pd.util.hash_pandas_object(X[list(identity)], index=False) & (FOLDS - 1)).astype(int)
