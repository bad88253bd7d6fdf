"""The order of the rows helps where it can be trusted, and does no harm where it cannot."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.metrics import log_loss, roc_auc_score

from nfs_automl import LeakWarning
from nfs_automl.integrations.lifelong import searching

ROWS = 1500
SHUFFLED = np.random.default_rng(0).permutation(ROWS)
ORDERS = {
    "shuffled": SHUFFLED,
    "reversed": np.arange(ROWS)[::-1],
    "subset": np.sort(SHUFFLED[:500]),
}


def rises(seed, clue="index"):
    """The label says whether the level has risen. The `clue` is what shows the rows' order."""
    noise = np.random.default_rng(seed).normal(size=ROWS + 1)
    level = lfilter([1], [1, -0.8 * (clue == "smooth")], noise)
    X = pd.DataFrame({"level": level[1:]})
    if clue == "time":
        X["at"] = pd.Timestamp("2024") + pd.to_timedelta(seed * ROWS + X.index, "s")
    return X, np.diff(level) > 0


@pytest.mark.parametrize(
    ("clue", "orders"),
    [("time", ORDERS), ("index", ORDERS), ("smooth", ["shuffled", "subset"]), ("none", ["subset"])],
)
def test_rows_out_of_their_order_get_a_model_without_context(quick, tmp_path, clue, orders):
    model = quick(checkpoint=tmp_path / "state").fit(*rises(0, clue)).load(tmp_path / "state")
    X, y = rises(1, clue)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.99
    for rows in map(ORDERS.get, orders):
        asked = X.iloc[rows] if clue == "index" else X.iloc[rows].reset_index(drop=True)
        assert log_loss(y[rows], model.predict_proba(asked)) < 0.75  # a coin scores 0.69


@pytest.mark.parametrize("clue", ["time", "smooth"])
def test_a_shorter_run_of_rows_keeps_its_context(quick, clue):
    model, (X, y) = quick().fit(*rises(0, clue)), rises(1, clue)
    assert roc_auc_score(y[:600], model.predict_proba(X[:600])[:, 1]) > 0.99


@pytest.mark.parametrize("spent", [0, 95, 200])
def test_rows_that_come_one_at_a_time_need_no_neighbours(quick, machine, spent):
    model, (X, y) = quick(time_budget=100).fit(*rises(0)), rises(1)
    model.spend(spent)
    alone = np.array([model.predict_proba(X[row : row + 1])[0, 1] for row in range(100)])
    assert roc_auc_score(y[:100], alone) > 0.75
    assert alone.mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("blocks", [1, 3])
def test_rows_sorted_by_label_do_not_give_it_away(quick, make_batch, blocks):
    def by_label(X, y):
        order = np.lexsort([y, np.arange(len(y)) * blocks // len(y)])
        return X.iloc[order].reset_index(drop=True), y[order]

    batches = (make_batch(number, ROWS) for number in range(2))
    first, (X, y) = ((X[["x", "z", "city"]], y) for X, y in batches)
    model = quick().fit(*by_label(*first))
    honest = quick(context=False).fit(*first).score(X, y)
    assert model.score(X, y) == pytest.approx(honest, abs=0.04)
    assert model.score(*by_label(X, y)) == pytest.approx(honest, abs=0.04)


def test_the_search_does_not_warn_of_signals_that_the_user_never_saw(quick, monkeypatch):
    class Brief(searching.NeuralFeatureSearch):
        def fit(self, *data):
            self.effort = 0.05
            return super().fit(*data)

    monkeypatch.setattr(searching, "NeuralFeatureSearch", Brief)
    with warnings.catch_warnings():
        warnings.simplefilter("error", LeakWarning)
        assert quick(search=True).fit(*rises(0)).history_.search[0] == "search"
