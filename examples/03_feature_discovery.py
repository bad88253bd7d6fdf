"""Discover the one formula that separates two classes which look identical.

A point (x, y) is in class A if the whole parts of x²y² and of y are both even or both odd. The
stripes that this draws are far finer than the gaps between 2,000 points, so a learner that
relies on nearby points being alike can only guess.

    python examples/03_feature_discovery.py [PICTURE.png]
"""

from __future__ import annotations

import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from matplotlib.figure import Figure
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from nfs_automl import FeatureDiscoveryClassifier


def draw_points(n_points: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    x, y = np.random.default_rng(seed).uniform(0, 100, (2, n_points))
    same_parity = np.floor(x**2 * y**2) % 2 == np.floor(y) % 2
    return pd.DataFrame({"x": x, "y": y}), np.where(same_parity, "A", "B")


X_train, y_train = draw_points(2000, seed=0)
X_test, y_test = draw_points(20_000, seed=1)

# Only the last model can build sines and cosines. The one before it runs the same search on
# powers alone, and may warn that it found nothing.
discovery = FeatureDiscoveryClassifier(random_state=0)
models = {
    "MLP": make_pipeline(StandardScaler(), MLPClassifier((10,), max_iter=1000, random_state=0)),
    "Decision tree": DecisionTreeClassifier(random_state=0),
    "LightGBM": LGBMClassifier(n_jobs=1, random_state=0, verbose=-1),
    "Discovery, powers only": FeatureDiscoveryClassifier(trigonometric=False, random_state=0),
    "Discovery": discovery,
}
print(f"{'accuracy':24}{'training':>10}{'fresh':>10}")
for name, model in models.items():
    model.fit(X_train, y_train)
    print(f"{name:24}{model.score(X_train, y_train):10.2%}{model.score(X_test, y_test):10.2%}")

# The whole model is these lines of text.
print(f"\n{discovery.summary()}")

# The same points twice: as they were given, and with the discovered feature in place of y.
best = discovery.features_.iloc[0]
points = discovery.transform(X_train)
figure = Figure(figsize=(9, 3.8), layout="constrained")
before, after = figure.subplots(1, 2)
for axes, height in ((before, "y"), (after, best["name"])):
    for label, marker in (("A", "o"), ("B", "x")):
        members = points[y_train == label]
        axes.scatter(members["x"], members[height], s=9, linewidths=0.7, marker=marker, label=label)
before.set(title="Before", xlabel="x", ylabel="y")
after.set(title="After", xlabel="x", ylabel=best["formula"])
figure.legend(*before.get_legend_handles_labels(), loc="outside right upper", title="class")

picture = sys.argv[1] if len(sys.argv) > 1 else "feature_discovery.png"
figure.savefig(picture, dpi=90)
print(f"\nThe picture is in {picture}.")
