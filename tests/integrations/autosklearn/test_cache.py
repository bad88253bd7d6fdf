import pickle

import numpy as np
import pandas as pd
import pytest

from nfs_automl import NeuralFeatureSearch
from nfs_automl.integrations.autosklearn.cache import fit_or_reuse

# Too few rows to search, so that a fit costs nothing.
X = pd.DataFrame({"a": np.arange(20.0), "b": pd.Categorical(list("xy") * 10)})
Y = np.arange(20.0)


def is_reused(folder, frame=X, y=Y, **settings):
    search = NeuralFeatureSearch(**{"time_budget": 10, "random_state": 0, **settings})
    return fit_or_reuse(search, frame, y, folder) is not search


def test_the_same_search_is_reused_whatever_process_made_the_rows(tmp_path):
    assert not is_reused(tmp_path)
    assert is_reused(tmp_path, *pickle.loads(pickle.dumps((X, Y))), time_budget=12)


@pytest.mark.parametrize(
    "change",
    [
        {"y": Y[::-1].copy()},
        {"frame": X.assign(a=X["a"].replace(7, 70))},
        {"frame": X.rename(columns={"a": "c"})},
        {"frame": X.head(19), "y": Y[:19]},
        {"max_order": 2},
        {"random_state": 1},
    ],
    ids=["labels", "one cell", "names", "rows", "setting", "seed"],
)
def test_any_change_means_a_new_search(tmp_path, change):
    is_reused(tmp_path)
    assert not is_reused(tmp_path, **change)


def test_a_hurried_search_is_replaced(tmp_path):
    is_reused(tmp_path, time_budget=1)
    assert not is_reused(tmp_path, time_budget=10)
    assert is_reused(tmp_path, time_budget=0)


def test_a_folder_that_is_gone_is_not_made_again(tmp_path):
    assert not is_reused(tmp_path / "gone")
    assert not any(tmp_path.iterdir())
