import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from nfs_automl.formulas import plan
from nfs_automl.formulas.evaluation import Evaluator, fit_statistics
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target

RATIO = ("divide", "x", "age")
SPECS = [
    RATIO,
    ("reciprocal", RATIO),
    ("multiply", RATIO, RATIO),
    ("z_add", ("min_max", "x"), ("day_of_year", "at")),
    ("cross", "shop", "age"),
    ("count", "id"),
    ("repeats", "x"),
    ("group_z", "x", ("month", "at")),
    ("target_mean", ("cross", "shop", ("hour", "at"))),
    ("token_count", "tags"),
    ("occurrences", "tags", "t3"),
]


def shops(seed, rows):
    rng = np.random.default_rng(seed)
    numbers = rng.integers(150, size=(3, rows))
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows).round(1),
            "age": rng.integers(5, size=rows),
            "shop": pd.Categorical(rng.choice(list("abc"), rows)),
            "id": pd.Categorical.from_codes(numbers[0], [f"id {n}" for n in range(150)]),
            "tags": [f"t{a % 9},u{b}" for a, b in numbers[1:].T],
            "at": pd.to_datetime(rng.integers(10**8, size=rows), unit="s"),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


@pytest.fixture(scope="module")
def features(build):
    frame, formulas = shops(0, 300), [build(spec) for spec in SPECS]
    columns = infer_columns(frame, {"tags": "multi_value", "id": "categorical"})
    table = Table(frame, columns, read_target(np.linspace(0, 1, 300), 300), list(frame))
    named = tuple(Feature(f"f{i}", formula) for i, formula in enumerate(formulas))
    return FeatureSet(tuple(columns), named, fit_statistics(formulas, table), table.identity)


@pytest.mark.parametrize(("block", "chunk"), [(1, 1), (50, 7), (1000, 16), (1000, 1000)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_plan_gives_what_the_search_saw_however_rows_are_cut(
    features, monkeypatch, block, chunk, threads
):
    monkeypatch.setattr(plan, "_BLOCK_ROWS", block)
    monkeypatch.setattr(plan, "_CHUNK_ROWS", chunk)
    frame = shops(1, 120)
    table = Table(frame, features.columns, identity=features.identity)
    expected = Evaluator(table, features.statistics).matrix(features.formulas)
    assert_array_equal(features.compute(frame, threads).T, expected)


def test_a_blanked_feature_is_still_infinite_inside_another(features):
    ratio, reciprocal = features.compute(shops(1, 1).assign(x=2.0, age=0))[0, :2]
    assert np.isnan(ratio)
    assert reciprocal == 0


def test_features_that_have_been_used_can_be_pickled(features):
    frame = shops(1, 20)
    expected = features.compute(frame)
    assert_array_equal(pickle.loads(pickle.dumps(features)).compute(frame), expected)
