"""A Dask table: sample it, fit statistics on it and extend it, a partition at a time.

Every task is a pure function of its partition, so the work of a lost worker is simply redone.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask import config, delayed
from dask.dataframe.dispatch import concat, make_meta

from nfs_automl.errors import InputError
from nfs_automl.formulas.evaluation import Statistics, fitting_stages, summarise
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.columns import Column
from nfs_automl.table.frames import as_frame
from nfs_automl.table.table import Table
from nfs_automl.table.target import has_label, read_part, read_weights

_MERGED_AT_ONCE = 4
_KEEP_TYPES = {"dataframe.convert-string": False}  # or Dask would make text of any Python objects
_config_lock = threading.Lock()  # or two threads could restore each other's setting


class Layout(NamedTuple):
    """What the columns of a joined partition are: the table's, and then the vectors of `fit`."""

    names: list[str]
    vectors: list[str]

    def split(self, joined: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
        width = len(self.names)
        vectors = {name: joined[width + at] for at, name in enumerate(self.vectors)}
        return joined.iloc[:, :width].set_axis(self.names, axis=1), vectors


class Draw(NamedTuple):
    """The labelled rows that drew the lowest lots, and totals over all the rows that took part."""

    joined: pd.DataFrame
    lots: np.ndarray
    totals: np.ndarray  # rows, rows with a weight, and their weight


class Partitions:
    """The arguments of `fit`, with a uniform sample of at most `most` labelled rows, in order.

    Attributes
    ----------
    sample : tuple
        `X`, `y`, `sample_weight` and `groups` of the sampled rows, in memory.
    size : int
        The rows of the whole table.
    """

    def __init__(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, most: int, seed: int
    ) -> None:
        given = {"y": y, "sample_weight": sample_weight, "groups": groups}
        self._X = X
        self._vectors = {name: v for name, v in given.items() if v is not None or name == "y"}
        for name, vector in self._vectors.items():
            _check_vector(name, vector, X)
        parts, layout = self._joined(None)
        draws = [delayed(_draw)(part, layout, most, seed, at) for at, part in enumerate(parts)]
        draw = _merged(draws, partial(_merge_draws, most=most))
        rows, weighted, weight = draw.totals
        if rows and not len(draw.joined):
            raise InputError("No row has both a label and a weight. Pass at least some that do.")
        frame, vectors = layout.split(draw.joined)
        self.sample = frame, *map(vectors.get, given)
        self.size = int(rows)
        self._mean_weight = weight / max(weighted, 1)

    def fit_statistics(self, formulas: Sequence[Formula], typed: Table) -> Statistics:
        """Fit on every row, read with the column types and classes of `typed`."""
        assert typed.target is not None
        statistics: Statistics = {}
        for stage in fitting_stages(formulas):
            used = set(typed.identity).union(*(part.columns for part in stage))
            parts, layout = self._joined(used)
            reading = Reading(
                layout,
                [typed.columns[name] for name in layout.names],
                typed.identity,
                typed.target.classes,
                self._mean_weight,
            )
            tallies = _map(partial(_summarise, reading, stage, dict(statistics)), parts)
            statistics.update(zip(stage, _merged(tallies, _merge_tallies)))
        return statistics

    def _joined(self, used: Collection[str] | None) -> tuple[list[Any], Layout]:
        """Each partition with its vectors. Computed apart, they might be shuffled differently."""
        X = self._X
        if used is not None:  # so that Parquet's other columns are not read
            X = X[[label for label in X.columns if str(label) in used]]
        layout = Layout(as_frame(make_meta(X)).columns.tolist(), list(self._vectors))
        inputs, join = [X, *self._vectors.values()], partial(_join, layout.vectors)
        joined = dd.map_partitions(
            join,
            *inputs,
            meta=join(*map(make_meta, inputs)),
            align_dataframes=False,
            enforce_metadata=False,
        )
        with _config_lock, config.set(_KEEP_TYPES):
            return joined.to_delayed(), layout


class Reading(NamedTuple):
    """How a joined partition becomes a typed table."""

    layout: Layout
    columns: list[Column]
    identity: tuple[str, ...]
    classes: np.ndarray | None
    mean_weight: float

    def table(self, joined: pd.DataFrame) -> Table:
        frame, vectors = self.layout.split(joined)
        weights = read_weights(vectors.get("sample_weight"), len(frame)) / self.mean_weight
        target = read_part(vectors["y"], weights, self.classes)
        return Table(frame, self.columns, target, self.identity)


def extend_lazily(X: Any, extend: Callable[[pd.DataFrame], pd.DataFrame]) -> Any:
    """Apply `extend` to each partition when it is computed. Wrong columns are refused now."""
    meta = extend(make_meta(X))
    with _config_lock, config.set(_KEEP_TYPES):
        X = X.optimize()  # it may fuse small Parquet files, which changes the divisions
        return dd.from_delayed(_map(extend, X.to_delayed()), meta, X.divisions, verify_meta=False)


def _check_vector(name: str, vector: Any, X: Any) -> None:
    if not isinstance(vector, dd.Series):
        raise InputError(
            f"X is a Dask DataFrame, so {name} must be a Dask Series, not {type(vector).__name__}. "
            "Take both from one table, as in fit(table.drop(columns='label'), table['label'])."
        )
    if vector.npartitions != X.npartitions:
        raise InputError(
            f"X has {X.npartitions} partitions and {name} has {vector.npartitions}. "
            "Take both from one table."
        )


def _join(names: list[str], frame: pd.DataFrame, *vectors: pd.Series) -> pd.DataFrame:
    for name, vector in zip(names, vectors):
        # Dask sorts by the index, so with another index, equal positions are not the same rows.
        if not vector.index.equals(frame.index):
            raise InputError(
                f"A partition of {name} has another index than that of X. Take both from one table."
            )
    return pd.concat([frame, *vectors], axis=1, ignore_index=True)


def _draw(joined: pd.DataFrame, layout: Layout, most: int, seed: int, number: int) -> Draw:
    vectors = layout.split(joined)[1]
    weights = read_weights(vectors.get("sample_weight"), len(joined))
    rows = np.flatnonzero(has_label(vectors["y"]) & (weights > 0))
    lots = np.random.default_rng([seed, number]).random(len(rows))
    kept = _lowest(lots, most)
    totals = np.array([len(joined), np.count_nonzero(weights), weights.sum()])
    return Draw(joined.iloc[rows[kept]], lots[kept], totals)


def _merge_draws(*draws: Draw, most: int) -> Draw:
    frames, lots, totals = zip(*draws)
    # An empty partition may have other types, and Dask's concat unites differing categories.
    joined = concat([frame for frame in frames if len(frame)] or frames[:1])
    kept = _lowest(np.concatenate(lots), most)
    return Draw(joined.iloc[kept], np.concatenate(lots)[kept], np.sum(totals, axis=0))


def _lowest(lots: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.argpartition(lots, most)[:most]) if len(lots) > most else np.arange(len(lots))


def _summarise(
    reading: Reading, stage: list[Formula], known: Statistics, joined: pd.DataFrame
) -> list[Tally]:
    return summarise(stage, reading.table(joined), known)


def _merge_tallies(*stages: list[Tally]) -> list[Tally]:
    return [Tally.merge(parts) for parts in zip(*stages)]


def _merged(results: list[Any], merge: Callable[..., Any]) -> Any:
    """Merge neighbours on the workers, in a fixed order, and fetch only the last result."""
    while len(results) > 1:
        starts = range(0, len(results), _MERGED_AT_ONCE)
        results = [delayed(merge)(*results[at : at + _MERGED_AT_ONCE]) for at in starts]
    return results[0].compute()


def _map(job: Callable[[pd.DataFrame], Any], parts: list[Any]) -> list[Any]:
    """The job and its statistics are one node of the graph, and not a copy in every task."""
    shared = delayed(job, traverse=False)
    return [delayed(_run)(shared, part) for part in parts]


def _run(job: Callable[[pd.DataFrame], Any], part: pd.DataFrame) -> Any:
    return job(part)
