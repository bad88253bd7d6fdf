import time

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from nfs_automl import clock
from nfs_automl.integrations.lifelong import LifelongClassifier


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
    """Time as the processor's own, which other processes do not disturb, at a chosen pace."""

    def __init__(self):
        self.slowness, self._now, self._last = 1.0, 0.0, time.thread_time()

    def monotonic(self):
        last, self._last = self._last, time.thread_time()
        self._now += (self._last - last) * self.slowness
        return self._now


@pytest.fixture
def machine(monkeypatch):
    monkeypatch.setattr(clock, "time", Machine())
    return clock.time
