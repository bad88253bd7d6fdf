"""Help a linear model inside a pipeline, with an operator of your own, and save the features."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nfs_automl import DEFAULT_OPERATORS, NeuralFeatureSearch, load


def positive_part(x):
    return np.maximum(x, 0)


# A delivery takes longer with the distance, the logarithm of the weight, and uphill to the north.
rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "east": rng.normal(0, 5, 3000),
        "north": rng.normal(0, 5, 3000),
        "weight": rng.lognormal(size=3000),
    }
)
y = 2 * np.hypot(X.east, X.north) + 3 * np.log(X.weight) + 2 * positive_part(X.north)
y += rng.normal(size=3000)
X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)

model = make_pipeline(StandardScaler(), Ridge())
print(f"Held-out R² without features: {model.fit(X_train, y_train).score(X_test, y_test):.2f}")

operators = [*DEFAULT_OPERATORS, positive_part]
search = NeuralFeatureSearch(estimator=model, operators=operators, random_state=0)
pipeline = make_pipeline(search, model).fit(X_train, y_train)
print(f"Held-out R² with features: {pipeline.score(X_test, y_test):.2f}")
print(search.features_)

with tempfile.TemporaryDirectory() as folder:
    search.save(Path(folder, "features.json"))
    print(load(Path(folder, "features.json"), operators=[positive_part]).transform(X_test.head(3)))
