import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nfs_automl.formulas.evaluation import Evaluator, fit_statistics
from nfs_automl.formulas.folds import fold_of
from nfs_automl.formulas.formula import apply, column
from nfs_automl.formulas.nearby import TARGET_MEAN_NEAR, TARGET_RATE_NEAR
from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target

AXES = column("x"), column("y")
NEAR = apply(TARGET_MEAN_NEAR, *AXES, 0.1, 0.3)
rng = np.random.default_rng(0)
PLACES = pd.DataFrame(rng.normal(size=(300, 2)), columns=["x", "y"])
LABELS = rng.normal(size=300)


def table(frame=PLACES, labels=None, task="regression", weights=None):
    target = None if labels is None else read_target(labels, len(frame), task, weights)
    return Table(frame, infer_columns(PLACES), target, identity=["x", "y"])


def values(labels=LABELS, at=PLACES, formula=NEAR, **target):
    statistics = fit_statistics([formula], table(PLACES, labels, **target))
    return Evaluator(table(at), statistics).matrix([formula])[0]


def test_it_is_a_mean_under_tents_that_leans_on_coarser_grids():
    weights, folds = np.linspace(0.5, 1.5, 300), fold_of(table().row_hashes())
    counted = weights * (folds[:, None] != folds)
    expected = counted @ LABELS / counted.sum(axis=1)
    for spacing in (16, 4, 1):
        overlap = counted.copy()
        for axis, step in ((PLACES.x, 0.1), (PLACES.y, 0.3)):
            position = axis.to_numpy()[:, None] / (step * spacing)
            tents = (1 - abs(position - np.arange(-60, 60))).clip(0)
            overlap *= tents @ tents.T
        expected = (overlap @ LABELS + 0.3 * expected) / (overlap.sum(axis=1) + 0.3)
    assert_allclose(values(weights=weights), expected)


@settings(max_examples=10)
@given(row=st.integers(0, 299))
def test_a_row_never_sees_its_own_label(row):
    changed = values(np.where(np.arange(300) == row, 1e6, LABELS))
    assert changed[row] == values()[row]
    assert changed.max() > 100


def test_a_class_is_encoded_by_its_rate():
    rate = apply(TARGET_RATE_NEAR, *AXES, 0.1, 0.3, "up")
    classes = np.where(LABELS > 0, "up", "down")
    assert_allclose(
        values(classes, formula=rate, task="classification"), values(1.0 * (LABELS > 0))
    )
    assert to_text(rate) == "mean(target == 'up' by x within 0.1, y within 0.3)"


@pytest.mark.parametrize("x", [np.nan, np.inf, 1e300, -1e4])
def test_an_unknown_or_remote_place_gets_the_overall_mean(x):
    place = pd.DataFrame({"x": [x], "y": [0.0]})
    others = fold_of(table().row_hashes()) != fold_of(table(place).row_hashes())
    assert_allclose(values(at=place), LABELS[others].mean())


def test_tallies_of_parts_merge():
    whole = table(PLACES, LABELS)
    parts = [fit_statistics([NEAR], whole.take(slice(at, None, 2)))[NEAR] for at in (0, 1)]
    assert_allclose(Evaluator(whole, {NEAR: Tally.merge(parts)}).matrix([NEAR])[0], values())


def test_grid_keys_never_change_because_they_are_saved():
    point = table(pd.DataFrame({"x": [-1.6, -1.6], "y": [9.6, 9.6]}), [1.0, 2.0])
    keys = fit_statistics([apply(TARGET_MEAN_NEAR, *AXES, 0.1, 0.6)], point).popitem()[1].keys
    expected = [(grid << 62) + ((2**31 - n) << 31) + n for grid, n in enumerate([1, 4, 16])]
    assert_array_equal(keys, np.array(expected, np.uint64))
