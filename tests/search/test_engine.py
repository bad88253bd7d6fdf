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


def test_a_partly_filled_column_does_not_block_its_formula():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(0.5, 3, (1000, 2)), columns=["a", "b"])
    X["known"] = (X.a / X.b).where(rng.random(1000) < 0.2)
    assert formulas(X, np.log(X.a / X.b) + rng.normal(0, 0.1, 1000))[0] == "a / b"


def test_one_held_out_group_can_confirm_a_feature(make_people):
    X, y = make_people()
    groups = np.arange(len(X)) % 4
    search = NeuralFeatureSearch(
        cv=[(np.flatnonzero(groups), np.flatnonzero(groups == 0))], random_state=0
    )
    assert search.fit(X, y, groups=groups).features_.formula[0] == "weight / height^2"
