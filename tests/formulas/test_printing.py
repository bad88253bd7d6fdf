import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from hypothesis import given, settings
from hypothesis import strategies as st

from nfs_automl.formulas.printing import column_names, to_text


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        (("divide", "unit price", "a-b"), "`unit price` / `a-b`"),
        (("multiply", "a", ("modulo", "b", "c")), "a * (b % c)"),
        (("z_add", ("add", "a", "b"), "{c}"), "z(a + b) + z(`{c}`)"),
        (("group_offset", "price", ("cross", "a", "b")), "price - mean(price by a & b)"),
        (("group_ratio", ("add", "a", "b"), "k"), "(a + b) / mean((a + b) by k)"),
        (("linear", "a", "b + -c", "d", -2.0, 1.0, -1.0), "-2 * a + `b + -c` - d"),
        (("monomial", "a", "b", "c", 1.0, 0.5, -1.0), "a * b^0.5 / c"),
        (("monomial", "a", "b", -0.3, 1.0), "1 / a^0.3 * b"),
        (("target_rate", "shop", "yes"), "mean(target == 'yes' by shop)"),
    ],
)
def test_text(build, spec, text):
    assert to_text(build(spec)) == text


@settings(max_examples=25)
@given(
    names=st.lists(st.text('aA_ 1é<[]{}:,"/-\n', max_size=4), min_size=1, max_size=6, unique=True)
)
def test_names_are_new_and_both_boosters_take_them(build, names):
    taken = [*names, "a_pow2", "a over a"]
    made = column_names(
        [build(s) for n in names for s in [("square", n), ("divide", n, "a")]], taken
    )
    assert len({*made, *(name.replace(" ", "_") for name in taken)}) == len(made) + len(
        {n.replace(" ", "_") for n in taken}
    )
    frame = pd.DataFrame(np.ones((3, len(made))), columns=made)
    assert xgb.DMatrix(frame).feature_names == made
    assert lgb.Dataset(frame, params={"verbosity": -1}).construct().get_feature_name() == made
