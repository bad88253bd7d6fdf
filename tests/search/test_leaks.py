import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nfs_automl import LeakWarning, NeuralFeatureSearch, PaperFeatureSearch, load
from nfs_automl.clock import Clock
from nfs_automl.search.leaks import Leak, LeakFinder
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target

ROWS = 600


@pytest.fixture
def X():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (ROWS, 6)), columns=list("abcdef"))


def noise(scale=1.0):
    return np.random.default_rng(1).normal(0, scale, ROWS)


def leaks(X, y, groups=None, exclude=None):
    target = read_target(y, len(X), groups=groups)
    finder = LeakFinder(Table(X, infer_columns(X, exclude=exclude), target), Clock())
    finder.check_columns()
    return [leak.formula for leak in finder.leaks]


@pytest.mark.parametrize(
    "copy",
    [
        lambda y: y,
        lambda y: 32 - 1.8 * y,
        np.log,
        lambda y: y.round(1),
        lambda y: y.mask(noise() > 0.5),
        lambda y: y.mask(noise() > 2.6, 99),
        lambda y: y.rank(),
    ],
)
def test_a_copy_of_the_target_however_it_is_disguised(X, copy):
    y = X.a + noise() + 9
    assert leaks(X.assign(copy=copy(y)), y) == ["copy"]
    assert leaks(X.assign(copy=copy(y)), y, exclude=["copy"]) == []


@pytest.mark.parametrize(
    "formula", ["a + c", "b - a", "a + b + c - f", "2 * a - 0.5 * e", "a * b", "a * d / b^2"]
)
def test_a_short_formula_is_named(X, formula):
    assert leaks(X, X.eval(formula.replace("^", "**"))) == [formula]


@pytest.mark.parametrize("scale", [1000, 30_000])
def test_a_difference_of_near_twins(X, scale):
    X = X.assign(start=scale * X.a, end=scale * X.a + noise()).drop(columns="a")
    assert leaks(X, X.end - X.start) == ["end - start"]


@pytest.mark.parametrize("classes", [2, 5])
def test_a_category_that_fixes_the_class(X, classes):
    reason = (X.a * 5).astype(int)
    assert leaks(X.drop(columns="a").assign(why=reason.map("r{}".format)), reason % classes) == [
        "why"
    ]


def test_a_date_that_only_one_class_has(X):
    churned = noise() > 1
    left = (pd.Timestamp("2024-01-01") + pd.to_timedelta(X.a, "D")).where(churned)
    assert leaks(X.assign(left=left), churned) == ["left"]


def test_a_label_of_whole_groups_is_no_leak_when_groups_are_kept_apart(X):
    patient = np.arange(ROWS) // 20
    X, y = X.assign(age=noise()[patient]), (X.a > 5).to_numpy()[patient]
    assert leaks(X, y) == ["age"]
    assert leaks(X, y, groups=patient) == []


def test_a_strong_predictor_is_no_leak(X):
    assert leaks(X, X.a + X.b + noise(0.4)) == []
    assert leaks(X, X.a + noise(0.4) > 5) == []


@given(st.integers(1, 300), st.sampled_from([0.01, 0.1, 0.5, None]), st.integers(0, 999))
def test_chance_raises_no_alarm_even_in_rows_sorted_by_label(rows, share, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 20))).add_prefix("x")
    X = X.assign(key=rng.choice(list("abc"), rows), rare=X.x0 > 2, gaps=X.x1.where(X.x2 > 0))
    y = rng.random(rows)
    assert leaks(X, np.sort(y if share is None else y < share)) == []


@pytest.mark.parametrize("kind", [NeuralFeatureSearch, PaperFeatureSearch])
def test_fit_warns_even_with_no_time_and_the_saved_file_remembers(X, kind, tmp_path):
    with pytest.warns(LeakWarning, match=r"a \+ b all but fixes the target.*remove 'a', 'b'"):
        search = kind(time_budget=0).fit(X, X.a + X.b)
    search.save(tmp_path / "f.json")
    assert load(tmp_path / "f.json").summary_.leaks == [Leak("a + b", ("a", "b"))]
    with warnings.catch_warnings():
        warnings.simplefilter("error", LeakWarning)
        kind(time_budget=0).fit(X, X.a + noise())


def test_a_formula_that_only_the_search_finds(X):
    search = NeuralFeatureSearch(effort=0.3, random_state=0).fit(X[["a", "b"]], X.a > X.b)
    assert [leak.columns for leak in search.summary_.leaks] == [("a", "b")]
