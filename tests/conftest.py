import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from nfs_automl import NeuralFeatureSearch

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _people(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "weight": rng.uniform(50, 120, rows),
            "height": rng.uniform(1.5, 2.0, rows),
            "noise": rng.normal(size=rows),
        }
    )
    return X, X.weight / X.height**2 + rng.normal(0, 0.1, rows)


def _orders(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.integers(150, size=rows)
    placed = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(3e7, size=rows), "s")
    days = rng.uniform(0, 5, rows).round(2)
    tags = [rng.choice(list("abcdefghij"), rng.integers(1, 6), replace=False) for _ in range(rows)]
    X = pd.DataFrame(
        {
            "order_id": rng.permutation(rows),
            "shop": [f"s{code:03}" for code in shop],
            "price": rng.lognormal(size=rows),
            "rating": rng.integers(1, 6, rows),
            "gift": rng.random(rows) < 0.3,
            "placed": placed,
            "shipped": placed + pd.to_timedelta((days * 86400).round(), "s"),
            "tags": [",".join(cell) for cell in tags],
            "constant": 1.0,
        }
    )
    y = 2 * np.sin(shop) + days + 3 * (placed.hour > 17) + [len(cell) for cell in tags]
    X.loc[::17, "price"] = np.nan
    X.loc[5, "price"] = np.inf
    X.loc[::29, ["shop", "tags"]] = None
    return X, pd.Series(y + rng.normal(0, 0.3, rows))


@pytest.fixture(scope="session")
def make_people():
    """Makes a table whose label is weight / height^2."""
    return _people


@pytest.fixture(scope="session")
def make_orders():
    """Makes a table with every type of column, and missing and infinite values."""
    return _orders


@pytest.fixture(scope="session")
def orders_search():
    return NeuralFeatureSearch(random_state=0).fit(*_orders())
