import numpy as np
import pandas as pd
from scipy import special

from nfs_automl import NeuralFeatureSearch


def formulas(X, y):
    return NeuralFeatureSearch(random_state=0).fit(X, y).features_.formula.tolist()


def test_a_formula_that_tells_all_comes_alone():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0.5, 3, (2000, 10)), columns=list("abcdefghij"))
    signal = (X.a - X.b) / (X.c + X.d)
    y = signal + rng.normal(0, 0.3 * signal.std(), len(X))
    assert formulas(X, y) == ["(a - b) / (c + d)"]


def test_it_notices_values_that_recur():
    rng = np.random.default_rng(0)
    listed = rng.random(3000) < 0.5
    amount = np.where(listed, rng.choice(rng.random(300), 3000), rng.random(3000))
    X = pd.DataFrame({"amount": amount, "age": rng.normal(size=3000)})
    y = rng.random(3000) < special.expit(4 * listed - 2 + X.age)
    assert formulas(X, y)[0] == "repeats(amount)"
