import numpy as np
import pandas as pd
import pytest
from lightgbm import Booster
from sklearn.metrics import roc_auc_score

from nfs_automl import clock
from nfs_automl.integrations.lifelong import LifelongClassifier, searching
from nfs_automl.integrations.lifelong.signals import Signal


def _batch(number, rows=500):
    """Every type of column. The label goes with x, the shop and one tag."""
    rng = np.random.default_rng(number)
    shop, hours = rng.integers(40, size=rows), np.sort(rng.uniform(0, 96, rows)) + 96 * number
    tags = [rng.choice(list("abcdefgh"), rng.integers(1, 4), replace=False) for _ in range(rows)]
    X = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "z": rng.normal(size=rows),
            "gift": rng.random(rows) < 0.3,
            "stars": rng.integers(1, 6, rows),
            "shop": [f"s{code}" for code in shop],
            "city": rng.choice(["a", "b", "c"], rows),
            "tags": [",".join(cell) for cell in tags],
            "placed": pd.Timestamp("2024-01-01") + pd.to_timedelta((hours * 3600).round(), "s"),
        }
    )
    odds = X.x + 1.5 * np.sin(shop) + ["a" in cell for cell in tags]
    return X, (odds + rng.logistic(0, 0.3, rows) > 0.3).to_numpy().astype(int)


@pytest.fixture(scope="session")
def make_batch():
    return _batch


@pytest.fixture(scope="session")
def quick():
    """Makes a classifier that repeats exactly and does not search."""
    defaults = {"time_budget": None, "search": False, "random_state": 0}
    return lambda **settings: LifelongClassifier(**{**defaults, **settings})


@pytest.fixture(scope="session")
def play():
    """Runs the protocol, and gives the score of each batch after the first."""

    def play(model, batches):
        scores = []
        for X, y in batches:
            if model.n_batches_seen_:
                scores.append(2 * roc_auc_score(y, model.predict_proba(X)[:, 1]) - 1)
            model.partial_fit(X, y)
        return scores

    return play


class Machine:
    """A clock that only the real work moves, each piece by a fixed cost, so that tests repeat."""

    def __init__(self):
        self.now, self.slowness = 0.0, 1.0

    def monotonic(self):
        return self.now

    def charging(self, method, seconds):
        def charged(*arguments, **keywords):
            self.now += seconds(*arguments, **keywords) * self.slowness
            return method(*arguments, **keywords)

        return charged


@pytest.fixture
def machine(monkeypatch):
    def round_(model, **_):
        return 2e-7 * model.train_set.num_data() * model.num_feature()

    def prediction(model, matrix, num_iteration=None, **_):
        return 1e-6 * len(matrix) * (num_iteration or model.current_iteration())

    def signal(_, batch, running):
        return 3e-6 * len(batch)

    machine = Machine()
    monkeypatch.setattr(clock, "time", machine)
    # Or it would depend on whether an earlier test has loaded the search's libraries.
    monkeypatch.setattr(searching, "least_seconds", lambda: 4.5)
    for owner, name, seconds in [
        (Booster, "update", round_),
        (Booster, "predict", prediction),
        (Signal, "compute", signal),
    ]:
        monkeypatch.setattr(owner, name, machine.charging(getattr(owner, name), seconds))
    return machine
