"""Predict each batch of a stream, and then learn from it, within one time budget.

Midway, fraud moves to other shops. The classifier notices, and recovers within a batch.
"""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from nfs_automl.integrations.lifelong import LifelongClassifier

rng, rows = np.random.default_rng(0), 2000


def payments(week):
    """Made-up payments. Fraud is a large one for its account, at a risky shop."""
    shop, hours = rng.integers(50, size=rows), np.sort(rng.uniform(0, 168, rows))
    X = pd.DataFrame(
        {
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(168 * week + hours, "h"),
            "shop": [f"shop {code}" for code in shop],
            "amount": rng.lognormal(3, 1, rows),
            "balance": rng.lognormal(5, 1, rows),
        }
    )
    risky = shop < 15 if week < 2 else shop >= 35
    return X, np.log(X.amount / X.balance) + 4 * risky + rng.logistic(0, 0.5, rows) > 1


# A short budget keeps the example quick. With more, the search runs, and then Optuna.
model = LifelongClassifier(time_budget=10, n_batches=4, random_state=0)
model.partial_fit(*payments(0))
for week in range(1, 4):
    X, y = payments(week)
    print(f"Week {week}: AUC {roc_auc_score(y, model.predict_proba(X)[:, 1]):.3f}")
    model.partial_fit(X, y)

print(model.history_[["score", "drift", "memory", "trained_rows", "seconds"]].round(2))
print(model.features_.head())
