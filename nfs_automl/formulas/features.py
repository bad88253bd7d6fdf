"""A fitted set of features: all that is needed to compute them on new rows."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nfs_automl.formulas.evaluation import Statistics, fitted_parts
from nfs_automl.formulas.formula import Formula, apply, column
from nfs_automl.formulas.keyed import COUNT
from nfs_automl.formulas.plan import Plan
from nfs_automl.formulas.printing import to_text
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

MOST_RECORDED_CATEGORIES = 1000  # past this many, a column holds codes, whose case may matter


@dataclass(frozen=True)
class Feature:
    """A new column."""

    name: str
    formula: Formula
    gain: float = 0.0
    fill: float | None = None  # stands in for undefined values, if the learner rejects those
    bounds: tuple[float, float] | None = None  # stop a wild value from throwing a linear model


@dataclass(frozen=True)
class FeatureSet:
    """The input columns as typed at `fit`, the new features, and their fitted statistics."""

    columns: tuple[Column, ...]
    features: tuple[Feature, ...] = ()
    statistics: Statistics = field(default_factory=dict)
    identity: tuple[str, ...] = ()
    deleted: tuple[str, ...] = ()  # input columns left out of the output; formulas may read them

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def formulas(self) -> list[Formula]:
        return [feature.formula for feature in self.features]

    @property
    def needed(self) -> set[str]:
        """The input columns that `compute` reads."""
        return set(self.identity).union(*(formula.columns for formula in self.formulas))

    @cached_property
    def header(self) -> pd.Index:
        """`names` as the columns of a frame, which pandas is slow to make."""
        return pd.Index(self.names)

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self.formulas, self.statistics, {c.name for c in self.columns if c.textual})

    def __getstate__(self) -> dict[str, object]:
        """Without the two caches above, so that a pickle is the same after `transform`."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    def compute(self, frame: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """The features of each row of a frame, as a matrix of rows by features."""
        values = self._plan.matrix(Table(frame, self.columns, identity=self.identity), threads)
        for row, feature in zip(values, self.features):
            if feature.bounds is not None:
                np.clip(row, *feature.bounds, out=row)
            if feature.fill is not None:
                np.copyto(row, feature.fill, where=np.isnan(row))
        return values.T

    def without(self, names: Collection[str]) -> FeatureSet:
        """The other features, with only the statistics that they need."""
        kept = tuple(feature for feature in self.features if feature.name not in names)
        formulas = [feature.formula for feature in kept]
        parts = fitted_parts(formulas) + [
            count
            for count in category_counts(formulas, self.columns).values()
            if count in self.statistics
            and len(self.statistics[count].keys) < MOST_RECORDED_CATEGORIES
        ]
        return replace(self, features=kept, statistics={p: self.statistics[p] for p in parts})

    def describe(self) -> pd.DataFrame:
        rows = [(f.name, to_text(f.formula), f.formula.order, f.gain) for f in self.features]
        described = pd.DataFrame(rows, columns=["name", "formula", "order", "gain"])
        return described.astype({"order": int, "gain": float})


def category_counts(formulas: Iterable[Formula], columns: Iterable[Column]) -> dict[str, Formula]:
    """A count of each column of text categories that `formulas` read.

    Their tallies let a file's reader know a category that is spelt otherwise than at `fit`.
    """
    used = {name for formula in formulas for name in formula.columns}
    texts = (c.name for c in columns if c.type == "categorical" and c.textual)
    return {name: apply(COUNT, column(name)) for name in texts if name in used}
