import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose

from nfs_automl.clock import Clock
from nfs_automl.formulas import evaluation
from nfs_automl.formulas.arithmetic import HYPOT
from nfs_automl.formulas.evaluation import Evaluator, fit_statistics
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target

FRAME = pd.DataFrame(
    {
        "x": [1.0, 2.0, 6.0, nan],
        "y": [2.0, 0.0, -4.0, 2.0],
        "key": ["a", "a", "a", "b"],
        "tags": ["p,q", "p", None, "p,q,q"],
        "at": pd.to_datetime(["2024-02-29 23:30", "1969-12-31 06:00", None, "2024-01-01 00:00"]),
        "from": pd.to_datetime(["2024-02-28 11:30"] * 3 + ["2024-01-03 00:00"]),
    }
)
X_SPREAD, Y_SPREAD = np.std([1, 2, 6]), np.std([2, 0, -4, 2])


def table_of(frame, y=None, **types):
    target = None if y is None else read_target(y, len(frame), "regression")
    return Table(frame, infer_columns(frame, types), target, identity=["x"])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (("divide", "x", "y"), [0.5, nan, -1.5, nan]),
        (("modulo", "x", "y"), [1, nan, -2, nan]),
        (("log", "y"), [np.log(2), nan, nan, np.log(2)]),
        (("power", "x", 60.0), [1, 2.0**60, nan, nan]),
        (("linear", "x", "y", -1e38, 0.5), [-1e38, -2e38, nan, nan]),
        (("hypot", "x", "y"), [5**0.5, 2, 52**0.5, nan]),
        (("monomial", "x", "y", 0.5, -1.0), [0.5, nan, -(6**0.5) / 4, nan]),
        (("min_max", "y"), [1, 2 / 3, 0, 1]),
        (("z_subtract", "x", "y"), (FRAME.x - 3) / X_SPREAD - FRAME.y / Y_SPREAD),
        (("count", "key"), [3, 3, 3, 1]),
        (("count", ("cross", "key", "y")), [1, 1, 1, 1]),
        (("group_mean", "x", "key"), [3, 3, 3, nan]),
        (("group_std", "x", "key"), [X_SPREAD] * 3 + [nan]),
        (("group_offset", "x", "key"), [-2, -1, 3, nan]),
        (("group_ratio", "x", "key"), [1 / 3, 2 / 3, 2, nan]),
        (("group_z", "x", "key"), (FRAME.x - 3) / X_SPREAD),
        (("hour", "at"), [23, 6, nan, 0]),
        (("time_of_day", "at"), [23.5, 6, nan, 0]),
        (("weekday", "at"), [3, 2, nan, 0]),
        (("day", "at"), [29, 31, nan, 1]),
        (("day_of_year", "at"), [60, 365, nan, 1]),
        (("month", "at"), [2, 12, nan, 1]),
        (("year", "at"), [2024, 1969, nan, 2024]),
        (("days_between", "at", "from"), (FRAME["at"] - FRAME["from"]) / pd.Timedelta(days=1)),
        (("size", "tags"), [2, 1, 0, 3]),
        (("occurrences", "tags", "q"), [1, 0, 0, 2]),
        (("token_count", "tags"), [3, 3, nan, 3]),
    ],
)
def test_operators(build, spec, expected):
    values = Evaluator(table_of(FRAME, tags="multi_value")).matrix([build(spec)])
    assert_allclose(values[0], expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_hypot_is_right_where_squares_overflow_or_vanish(dtype):
    limits = np.finfo(dtype)
    x = np.array([0, limits.tiny, 1e-21, -3, 4, limits.max / 2, np.inf, nan], dtype)
    with np.errstate(all="ignore"):
        values = HYPOT.function(x, x[:, None])
    assert_allclose(values, np.hypot(x, x[:, None]), rtol=2 * limits.eps)


def test_unseen_keys_have_no_count_no_group_and_the_overall_label(build):
    formulas = [
        build(s) for s in [("count", "key"), ("group_mean", "x", "key"), ("target_mean", "key")]
    ]
    table = table_of(FRAME, [5.0] * 4)
    new = Table(FRAME[:1].assign(key="new"), table.columns.values(), identity=["x"])
    assert_allclose(
        Evaluator(new, fit_statistics(formulas, table)).matrix(formulas), [[0], [nan], [5]]
    )


def random_table(seed, y=None):
    rng = np.random.default_rng(seed)
    keys = rng.choice(list("abcdefghij"), 60)
    frame = pd.DataFrame({"x": rng.normal(size=60), "key": keys, "tags": [f"{k},z" for k in keys]})
    return table_of(frame, rng.normal(size=60) if y is None else y)


@given(seed=st.integers(0, 1000), part_rows=st.integers(5, 59))
def test_statistics_merged_from_parts_equal_those_of_the_whole(build, seed, part_rows):
    specs = [
        ("group_z", ("min_max", "x"), "key"),
        ("z_add", "x", ("count", "key")),
        ("target_mean", ("cross", "key", "tags")),
        ("token_count", "tags"),
    ]
    formulas, table = [build(spec) for spec in specs], random_table(seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evaluation, "_PART_ROWS", part_rows)
        merged = Evaluator(table, fit_statistics(formulas, table)).matrix(formulas)
    assert_allclose(merged, Evaluator(table).matrix(formulas), atol=1e-9)


def test_out_of_time_the_statistics_come_from_one_part(build, monkeypatch):
    monkeypatch.setattr(evaluation, "_PART_ROWS", 20)
    (tally,) = fit_statistics([build(("count", "key"))], random_table(0), Clock(0)).values()
    assert tally.totals.tolist() == [20]


@given(seed=st.integers(0, 1000), row=st.integers(0, 59))
def test_a_label_never_reaches_the_encoding_of_its_own_row(build, seed, row):
    formulas, labels = [build(("target_mean", "key"))], np.linspace(0, 1, 60)
    before = Evaluator(random_table(seed, labels)).matrix(formulas)[0]
    changed = np.where(np.arange(60) == row, 1e6, labels)
    after = Evaluator(random_table(seed, changed)).matrix(formulas)[0]
    assert after[row] == before[row]
    assert (after != before).any()


def test_repeats_count_a_training_row_as_they_count_a_new_one(build):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(8000), "key": rng.integers(4000, size=8000)})
    formula, table = build(("repeats", "key")), table_of(frame[:4000])
    both = Table(frame, table.columns.values(), identity=["x"])
    values = Evaluator(both, fit_statistics([formula], table)).matrix([formula])
    # Each has one training row with its key on average, and sees 7 of the 8 folds.
    assert_allclose(values.reshape(2, -1).mean(axis=1), 7 / 8, atol=0.06)
