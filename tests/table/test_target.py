import numpy as np
import pandas as pd
import pytest

from nfs_automl import InputError
from nfs_automl.table.target import read_target

ROWS = np.arange(520)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (ROWS % 2 == 0, "classification"),
        (np.array(["cat", "dog", "eel"])[ROWS % 3], "classification"),
        (ROWS % 26, "classification"),
        (np.random.default_rng(0).poisson(10, 520), "regression"),
        (ROWS / 7, "regression"),
        ((ROWS / 7).astype(str), "regression"),
    ],
)
def test_task(y, task):
    assert read_target(y, len(y)).task == task


@pytest.mark.parametrize(
    "y", [["a", None, "b"], ["a", "", "b"], [0.5, np.nan, 2.5], pd.array([1, None, 0])]
)
def test_a_missing_label_gets_no_weight(y):
    assert read_target(y, 3).weights.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [1, 2]}, "X has 3 rows"),
        ({"y": [None] * 3}, "Every label"),
        ({"y": list("abc"), "task": "regression"}, "holds 'a'"),
        ({"y": [1, 2, 3], "sample_weight": [1, -1, 1]}, "negative"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        read_target(n_rows=3, **arguments)
