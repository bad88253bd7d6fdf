import numpy as np
import pandas as pd
import pytest

from nfs_automl.formulas.printing import to_text
from nfs_automl.search.indices import indices

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(1, 4, (2000, 4)), columns=list("abcd"))


def found(bench):
    labels = bench.table.target.values
    return indices(bench, (labels - labels.mean())[:, None], np.ones(len(labels)))


@pytest.mark.parametrize(
    ("label", "operator", "text"),
    [
        ("2 * b - d", "linear", "b - 0.5 * d"),
        ("c**2 * a**0.5 / d", "monomial", "c * a^0.25 / d^0.5"),
    ],
)
def test_the_constants_are_fitted(make_bench, label, operator, text):
    assert to_text(found(make_bench(FRAME, FRAME.eval(label), [operator]))[0]) == text


def test_only_positive_columns_are_raised_to_powers(make_bench):
    frame = FRAME.assign(a=FRAME.a - 2)
    products = found(make_bench(frame, FRAME.eval("a * b * c"), ["monomial"]))
    assert set().union(*(product.columns for product in products)) == {"b", "c"}


@pytest.mark.parametrize("max_order", [1, 2])
def test_they_keep_to_the_order(make_bench, max_order):
    bench = make_bench(FRAME, FRAME.sum(axis=1), max_order=max_order)
    assert {index.order for index in found(bench)} == {max_order}


@pytest.mark.filterwarnings("error")
def test_a_column_that_is_constant_on_one_half_is_not_weighed_there(make_bench):
    level = pd.Series(np.where(FRAME.a < 2.2, 1.0, 3.0)).mask(FRAME.b > 3.6)
    frame = pd.concat([level.rename("level"), FRAME[["c", "d"]]], axis=1)
    made = found(make_bench(frame, 1 + 5 * level.isna() + FRAME.c + FRAME.d))
    assert made
    assert all(np.isfinite(index.constants).all() for index in made)
