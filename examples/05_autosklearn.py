"""Let auto-sklearn tune the feature search along with the rest of its pipelines.

make autosklearn
.venv-autosklearn/bin/python examples/05_autosklearn.py
"""

import numpy as np
import pandas as pd
from autosklearn.classification import AutoSklearnClassifier
from sklearn.model_selection import train_test_split

from nfs_automl.integrations.autosklearn import features_first, formulas, register

# Loans default when debt is high for the income: a ratio, which trees can only approximate.
rng = np.random.default_rng(0)
X = pd.DataFrame({name: rng.lognormal(10, 1, 1200) for name in ("debt", "income", "savings")})
X["region"] = pd.Categorical(rng.choice(["north", "south", "west"], len(X)))
y = X["debt"] / X["income"] > rng.lognormal(0, 0.05, len(X))
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

register("data_preprocessor")
automl = AutoSklearnClassifier(
    time_left_for_this_task=300,
    get_smac_object_callback=features_first,
    # Only to keep the example short: stop after two trials.
    initial_configurations_via_metalearning=0,
    smac_scenario_args={"runcount_limit": 2},
)
automl.fit(X_train, y_train)

print(f"Held-out accuracy: {automl.score(X_test, y_test):.1%}")
print(formulas(automl)[["formula", "gain", "weight"]].to_string(index=False))
