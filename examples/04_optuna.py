"""Tune new features and LightGBM together, in one Optuna study.

The table has text, a category, dates and text labels. None of them needs preparing.
"""

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

from nfs_automl.integrations.optuna import NFSSearchCV

# Made-up deliveries. One is late if it needs a higher speed than its vehicle can keep up.
rng, rows = np.random.default_rng(0), 800
X = pd.DataFrame(
    {
        "km": rng.uniform(5, 200, rows),
        "hours_allowed": rng.uniform(0.5, 4, rows),
        "vehicle": pd.Categorical(rng.choice(["van", "truck"], rows)),
        "depot": rng.choice(["north", "south", "east"], rows),
        "sent": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, rows), "D"),
    }
)
speed = np.where(X.vehicle == "van", 50, 40) * rng.lognormal(0, 0.03, rows)
y = np.where(X.km / X.hours_allowed > speed, "late", "on time")
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

# A few trials keep the example quick. For real work, pass time_budget=120 or more instead.
search = NFSSearchCV(LGBMClassifier(), n_trials=4, cv=2, random_state=0).fit(X_train, y_train)

print(search.study_.trials_dataframe()[["params_max_features", "value", "state"]])
print(search.best_params_)
print(search.features_[["formula", "gain"]])
print(f"Held-out accuracy: {search.score(X_test, y_test):.3f}")
print(f"Held-out log loss: {log_loss(y_test, search.predict_proba(X_test)):.3f}")
