import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def patients():
    """A table with awkward names and every kind of column, and an index to predict."""
    rng, rows = np.random.default_rng(0), 400
    X = pd.DataFrame(
        {
            "weight [kg]": rng.uniform(50, 120, rows).round(1),
            'height, "m"': rng.uniform(1.5, 2, rows).round(2),
            "zip": rng.choice(["007", "07", "7"], rows),
            "ward": pd.Categorical(rng.choice(["east", "west", "north", None], rows)),
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, rows), "D"),
            "visits": pd.array(rng.choice([1, 2, 3, None], rows), dtype="Int64"),
            "patient": [f"p{row}" for row in range(rows)],
        },
        index=rng.integers(0, 100, rows),
    )
    return X, (X.iloc[:, 0] / X.iloc[:, 1] ** 2).to_numpy()


@pytest.fixture(params=["lightgbm", "xgboost"])
def booster(request):
    """Make each library's booster for a task."""
    from nfs_automl.integrations.boosting.boosters import library_named

    library = library_named(request.param)
    return lambda task, **parameters: library.booster(task).set_params(n_jobs=1, **parameters)
