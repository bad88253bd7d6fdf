"""Run the challenge's protocol over batches, with its results and its state in a folder."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from nfs_automl.atomic import replacing
from nfs_automl.clock import Clock
from nfs_automl.errors import InputError

from .classifier import LifelongClassifier
from .evidence import Score
from .labels import read_labels

SCORES, PICTURE = "scores.csv", "scores.png"


class Batches(Protocol):
    """The first is for training. Each later one is predicted, and then learnt from."""

    name: str
    classes: Any
    reordered: bool  # whether the rows are not in their file's order; the index numbers them
    column_types: dict[str, str]

    def __len__(self) -> int: ...

    def rows(self, batch: int) -> pd.DataFrame: ...

    def labels(self, batch: int, n_rows: int) -> Any: ...


@dataclass
class CutTable:
    """A table in time order, cut into batches of equal length."""

    name: str
    X: pd.DataFrame
    y: pd.Series
    count: int
    column_types: dict[str, str]

    def __post_init__(self) -> None:
        if len(self.X) < self.count:
            raise InputError(
                f"{len(self.X)} row(s) cannot make {self.count} batches. Ask for fewer."
            )
        self.classes = read_labels(self.y, len(self.y), None, []).classes
        self.reordered = not self.X.index.is_monotonic_increasing
        if self.y.nunique() < 2:
            raise InputError(f"The target, {self.y.name!r}, has one class. It needs two or more.")

    def __len__(self) -> int:
        return self.count

    def rows(self, batch: int) -> pd.DataFrame:
        return self.X.iloc[self._slice(batch)]

    def labels(self, batch: int, n_rows: int) -> pd.Series:
        return self.y.iloc[self._slice(batch)]

    def _slice(self, batch: int) -> slice:
        size, longer = divmod(len(self.X), self.count)
        return slice(*(edge * size + min(edge, longer) for edge in (batch, batch + 1)))


def predictions_path(out: Path, name: str, batch: int) -> Path:
    return out / f"{name}_test{batch}.predict"


def run(
    model: LifelongClassifier, batches: Batches, out: Path, clock: Clock
) -> Iterator[dict[str, Any]]:
    """Yield each batch's result, those of an earlier run that `model` comes from included.

    All the time on `clock` is counted against the model's budget.
    """
    start, spent_before = model.n_batches_seen_, model.seconds_spent_
    results = _earlier_results(model, batches, out) if start else []
    yield from results

    def catch_up() -> float:
        model.spend(max(spent_before + clock.elapsed - model.seconds_spent_, 0))
        return model.seconds_spent_

    catch_up()  # start-up, apart from the first batch's reading, which recurs
    for batch in range(start, len(batches)):
        X, score = batches.rows(batch), np.nan
        if batch:
            catch_up()
            chances = model.predict_proba(X)
            path = predictions_path(out, batches.name, batch)
            _write_lines(chances[:, 1:] if chances.shape[1] == 2 else chances, "%.9g", path)
            if batches.reordered:
                _write_lines(X.index.to_numpy()[:, None], "%d", path.with_suffix(".rows"))
        y = batches.labels(batch, len(X))
        if batch and y is not None:
            score = Score.of(chances, read_labels(y, len(X), None, batches.classes.tolist())).value
        results.append({"batch": batch, "rows": len(X), "score": score, "seconds": np.nan})
        if batch < len(batches) - 1:
            out.mkdir(exist_ok=True)
            _write_results(results, out)  # before the checkpoint, which must never be ahead
            catch_up()
            model.partial_fit(X, y, batches.classes)
        del X  # before the next is read
        earlier = sum(result["seconds"] for result in results[:-1])
        results[-1].update(_work(model, batch), seconds=catch_up() - earlier)
        _write_results(results, out)
        yield results[-1]
    _remove_leftovers(batches, out)


def _remove_leftovers(batches: Batches, out: Path) -> None:
    """Those of an earlier run with more batches or another order would pass for this run's."""
    for batch in count(1):
        path = predictions_path(out, batches.name, batch)
        if not path.exists():
            return
        if batch >= len(batches):
            path.unlink()
        if batch >= len(batches) or not batches.reordered:
            path.with_suffix(".rows").unlink(missing_ok=True)


def _work(model: LifelongClassifier, batch: int) -> dict[str, Any]:
    if batch >= model.n_batches_seen_:
        return {"drift": False, "work": ""}
    step = model.history_.loc[batch]
    trained = f"trained on {step.trained_rows:,} rows" if step.trained_rows else "no refit"
    return {"drift": bool(step.drift), "work": ", ".join(filter(None, [step.search, trained]))}


def _earlier_results(
    model: LifelongClassifier, batches: Batches, out: Path
) -> list[dict[str, Any]]:
    seen = range(model.n_batches_seen_)
    for path in (out / SCORES, *(predictions_path(out, batches.name, batch) for batch in seen[1:])):
        if not path.is_file():
            raise InputError(f"{path} is missing. To start again, delete {model.checkpoint}.")
    saved = pd.read_csv(out / SCORES, usecols=["batch", "rows", "score"], nrows=len(seen))
    rows = saved.assign(seconds=model.history_.seconds).to_dict("records")
    return [{**row, **_work(model, batch)} for batch, row in enumerate(rows)]


def _write_lines(table: np.ndarray, form: str, path: Path) -> None:
    """In one format call, since `np.savetxt` makes one for each of up to millions of rows."""
    lines = (" ".join([form] * table.shape[1]) + "\n") * len(table)
    with replacing(path) as scratch:
        scratch.write_text(lines % tuple(table.ravel().tolist()))


def _write_results(results: list[dict[str, Any]], out: Path) -> None:
    with replacing(out / SCORES) as scratch:
        pd.DataFrame(results).to_csv(scratch, index=False)
