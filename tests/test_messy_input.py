"""Input as it really comes, for each public estimator and for the report.

The label needs weight / height, so a feature that reads both shows that the odd form arrived.
"""

import os
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.metrics import make_scorer
from sklearn.model_selection import TimeSeriesSplit
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from nfs_automl import (
    FeatureDiscoveryClassifier,
    InputError,
    LeakWarning,
    NeuralFeatureSearch,
    PaperFeatureSearch,
    load,
)
from nfs_automl.integrations.optuna import NFSSearchCV, load_model
from nfs_automl.search import sampling

ROWS = 600


def neural(regression=False, **settings):
    usual = {"effort": 0.2, "max_order": 1, "strategy": "random", "random_state": 0}
    return NeuralFeatureSearch(**{**usual, **settings})


def paper(regression=False, **settings):
    tree = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(max_depth=2)
    usual = {"n_epochs": 1, "n_samples": 8, "max_order": 2, "cv": 2, "strategy": "random"}
    return PaperFeatureSearch(**{"estimator": tree, "random_state": 0, **usual, **settings})


def discovery():
    return FeatureDiscoveryClassifier(n_generations=3, population_size=10, random_state=0)


def tuned(regression=False, **settings):
    booster = (LGBMRegressor if regression else LGBMClassifier)(n_estimators=20, num_leaves=3)
    usual = {"n_trials": 2, "cv": 2, "effort": 0.02, "max_order": 1, "random_state": 0}
    return NFSSearchCV(booster, **{**usual, **settings})


every = pytest.mark.parametrize("make", [neural, paper, discovery, tuned])
validating = pytest.mark.parametrize("make", [neural, paper, tuned])


def people(rows=ROWS, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"height": rng.uniform(1, 2.5, rows).round(2), "weight": rng.integers(50, 120, rows)}
    )
    return X, (X.weight / X.height > 48).astype(int)


def features(model):
    return getattr(getattr(model, "best_estimator_", None), "search_", model).feature_set_


def columns_read(model):
    return {name for formula in features(model).formulas for name in formula.columns}


def output(model, X):
    """What a user goes on with: the probabilities, or else the new columns."""
    if is_classifier(model):
        return model.predict_proba(X)
    out, count = model.transform(X), len(model.features_)
    if isinstance(out, pd.DataFrame):
        assert out.index.equals(X.index)
        return out.iloc[:, -count:].to_numpy()
    return (out.toarray() if sparse.issparse(out) else out)[:, -count:]


@pytest.fixture
def report(tmp_path):
    """Give the verdict of a search's report, or check the accuracy of a classifier."""

    def check(model, X, y, **vectors):
        if hasattr(model, "report"):
            verdict = model.report(tmp_path / "report.html", X, y, **vectors)
            assert "without and" in verdict
        elif is_classifier(model):
            pairs = zip(model.predict(X), y)
            assert np.mean([guess == label for guess, label in pairs if pd.notna(label)]) > 0.8

    return check


@pytest.fixture(scope="module")
def clean():
    """Each estimator's output for the plain table."""
    X, y = people()
    models = {make: make().fit(X, y) for make in (neural, paper, discovery, tuned)}
    assert all(columns_read(model) == set(X) for model in models.values())
    return {make: output(model, X) for make, model in models.items()}


NAMES = {
    "symbols": ["kg/m-2 \"net\" 'é'", "[h]{0}: `x`,\\"],
    "integers": [1, 0],
    "tuples": [("body", "kg"), ("body", 2)],
    "alike once cleaned": ["a b", "a_b"],
    "like formulas": ["b / a", "b_div_a"],
}


@every
@pytest.mark.parametrize("names", NAMES)
def test_any_names(make, names, report, tmp_path):
    X, y = people()
    X.columns = pd.Index(NAMES[names])
    model = make().fit(X, y)
    assert columns_read(model) == set(map(str, X))
    assert model.features_.name.str.fullmatch(r"\w+").all()
    assert not model.features_.name.isin(list(map(str, X))).any()
    model.save(tmp_path / "saved")
    loaded = (load_model if make is tuned else load)(tmp_path / "saved")
    assert_array_equal(output(loaded, X.iloc[:, ::-1]), output(model, X))
    if names == "symbols":
        report(model, X, y)


@every
def test_a_table_that_already_has_the_new_features_name(make):
    X, y = people()
    taken = make().fit(X, y).features_.name.tolist()
    model = make().fit(X.assign(**dict.fromkeys(taken, 0)), y)
    assert len(model.features_)
    assert not model.features_.name.isin(taken).any()


def reindexed(X, y):
    index = np.random.default_rng(0).integers(1000, 1050, len(X))
    return X.set_axis(index), y.set_axis(index[::-1])


FORMS = {
    "a shuffled, repeated index": reindexed,
    "nullable": lambda X, y: (X.convert_dtypes(), y.astype("boolean")),
    "arrow": lambda X, y: (X.convert_dtypes(dtype_backend="pyarrow"), y.astype("int8[pyarrow]")),
    "text": lambda X, y: (X.astype(str).astype(object), y.map({0: "no", 1: "yes"})),
    "sparse columns": lambda X, y: (X.astype(pd.SparseDtype(float, 60)), y.astype("category")),
    "sparse": lambda X, y: (sparse.coo_matrix(X.to_numpy()), (y > 0).tolist()),
}


@every
@pytest.mark.parametrize("form", FORMS)
def test_other_forms_of_a_table_and_its_labels_give_the_same_result(make, form, clean, report):
    X, y = FORMS[form](*people())
    model = make().fit(X, y)
    np.testing.assert_allclose(output(model, X), clean[make])
    first = X.tocsr()[:1] if sparse.issparse(X) else X.iloc[:1]
    np.testing.assert_allclose(output(model, first), clean[make][:1])
    report(model, X, y)


@every
@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_missing_cells_and_labels_and_a_class_of_one_row(make, backend, report):
    X, y = people()
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    X = X.convert_dtypes(dtype_backend=backend)
    y = y.map({0: "no", 1: "yes"}).mask(y.index % 20 == 3).mask(y.index == 7, "odd")
    y = y.convert_dtypes(dtype_backend=backend)
    model = make().fit(X, y)
    assert columns_read(model) == set(X)
    assert not np.isinf(output(model, X)).any()
    assert list(getattr(model, "classes_", ["no", "odd", "yes"])) == ["no", "odd", "yes"]
    report(model, X, y)


@pytest.mark.parametrize("make", [neural, tuned])
def test_a_class_that_the_sample_misses(make, monkeypatch, report):
    monkeypatch.setattr(sampling, "_DEFAULT_ROWS", ROWS)
    monkeypatch.setattr(sampling, "_LEAST_ROWS", ROWS)
    X, y = people(2000)
    y[[5, 1200]] = [-1, 2]
    model = make().fit(X, y)
    assert columns_read(model) == set(X)
    report(model, X, y)


@validating
def test_whole_numbers_can_be_a_regression(make, report):
    X, _ = people()
    y = (X.weight / X.height).clip(35, 70).round().astype("Int64")
    model = make(regression=True).fit(X, y)
    assert columns_read(model) == set(X)
    assert not hasattr(model, "classes_")
    assert make is tuned or model.summary_.task == "regression"
    report(model, X, y)


def visits(rows=600):
    """Only categories. The label depends on the pair."""
    rng = np.random.default_rng(0)
    codes = rng.integers(7, size=(rows, 5))
    X = pd.DataFrame(np.array(list("abcdefg"))[codes], columns=list("vwxyz"))
    return X.astype({"v": "category"}), rng.integers(2, size=(7, 7))[codes[:, 0], codes[:, 1]]


@every
@pytest.mark.filterwarnings("error::nfs_automl.NothingAddedWarning")
def test_only_categories_give_features_or_the_reason_for_none(make, report):
    X, y = visits()
    if make in (paper, discovery):  # the published methods work on numbers
        with pytest.raises((UserWarning, InputError), match="need a numeric column"):
            make().fit(X, y)
    else:
        model = make(max_order=2).fit(X, y)
        assert columns_read(model) >= {"v", "w"}
        report(model, X, y)


@every
@pytest.mark.parametrize("arrow", [False, True])
def test_times_are_the_same_in_any_zone(make, arrow):
    X, y = people()
    seconds = np.random.default_rng(0).integers(1.70e9, 1.73e9, ROWS)
    X["seen"] = pd.to_datetime(seconds, unit="s", utc=True).tz_convert("America/New_York")
    if make in (neural, tuned):  # the others make no formula of a time
        y = X.seen.dt.hour >= 12
    X = X.convert_dtypes(dtype_backend="pyarrow") if arrow else X
    model = make().fit(X, y)
    assert make in (paper, discovery) or "seen" in columns_read(model)
    moved = X.assign(seen=X.seen.dt.tz_convert("Asia/Tokyo"))
    assert_array_equal(output(model, moved), output(model, X))


@every
@pytest.mark.parametrize("rows", [1, 20])
def test_very_few_rows_give_a_result_or_a_reason(make, rows, tmp_path):
    X, y = people(rows)
    if rows == 1 and make in (discovery, tuned):
        with pytest.raises(InputError, match=r"y has (1|one) class"):
            make().fit(X, y)
    elif make in (discovery, tuned):
        assert make().fit(X, y).predict_proba(X).shape == (rows, 2)
    else:
        search = make().fit(X, y)
        assert search.transform(X).equals(X)
        assert search.summary_.message.startswith("Nothing was added")
        assert search.report(tmp_path / "report.html", X, y) == "There are no new features."


@validating
def test_weights_reach_a_custom_metric_with_their_rows(make, report):
    X, y = people()
    weights, calls = pd.Series(1 + 2 * y.to_numpy(), index=y.index[::-1]), []

    def metric(truth, guess, sample_weight=None):
        calls.append(np.ptp(sample_weight / (1 + 2 * truth)))
        return np.average(truth == guess, weights=sample_weight)

    model = make(scoring=make_scorer(metric)).fit(X, y, sample_weight=weights)
    assert max(calls) < 1e-9
    if make is paper:
        report(model, X, y, sample_weight=weights)
        assert max(calls) < 1e-9
    with pytest.raises(InputError, match="does not take it"):
        make(scoring=lambda model, X, y: 0.0).fit(X, y, sample_weight=weights)


@validating
@pytest.mark.parametrize("by", ["group", "time"])
def test_groups_and_time_order_hold_and_turn_off_label_features(make, by):
    X, _ = people()
    X["clinic"] = (np.arange(ROWS) % 40).astype(str).astype(object) + "c"
    y = X.weight / X.height + 2 * np.sin(np.arange(ROWS) % 40) + np.arange(ROWS) / 1e6
    place, splits = dict(zip(y, range(ROWS))), []

    class Watched(DecisionTreeRegressor):
        def fit(self, X, y, sample_weight=None):
            self.rows_ = [place[label] for label in y]
            return super().fit(X, y)

    def score(model, X, y):
        splits.append((model.rows_, [place[label] for label in y]))
        return -np.mean((model.predict(X) - y) ** 2)

    settings = {"cv": TimeSeriesSplit(3)} if by == "time" else {}
    if make is tuned:  # whose own splits are tested beside it
        settings |= {"effort": 0.1}
    else:
        settings |= {"estimator": Watched(max_depth=3), "scoring": score}
    groups = X.clinic if by == "group" else None
    model = make(regression=True, max_order=2, **settings).fit(X, y, groups=groups)
    assert features(model).formulas
    assert not any(formula.uses_target for formula in features(model).formulas)
    assert splits or make is tuned
    for train, test in splits:
        apart = not set(X.clinic[train]) & set(X.clinic[test])
        assert apart if by == "group" else max(train) < min(test)


@validating
def test_a_workers_error_arrives_with_its_cause(make):
    def broken(model, X, y):
        raise LookupError("no such tariff") from KeyError("north")

    with pytest.raises(LookupError, match="no such tariff") as caught:
        make(scoring=broken, n_jobs=2).fit(*people())
    assert "north" in str(caught.value.__cause__)


@every
def test_a_leak_is_named_once(make):
    X, y = people()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        make().fit(X.assign(refund=3 * y), y)
    leaks = [w for w in caught if w.category is LeakWarning and "refund" in str(w.message)]
    assert [leak.filename for leak in leaks] == [__file__]


@every
def test_two_fits_at_once_in_one_folder(make, clean, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = people()
    with ThreadPoolExecutor(2) as pool:
        for model in pool.map(lambda _: make().fit(X, y), range(2)):
            assert_array_equal(output(model, X), clean[make])
    assert not list(tmp_path.iterdir())


UNGUARDED = """
import sys
from lightgbm import LGBMClassifier
import numpy as np
from sklearn.tree import DecisionTreeClassifier
from nfs_automl import *
from nfs_automl.integrations.optuna import NFSSearchCV
print("started")
X = np.random.default_rng(0).uniform(1, 2, (400, 2))
y = X[:, 0] / X[:, 1] > 1
def score(model, X, y):
    return model.score(X, y)
shared = {"n_jobs": 2, "cv": 2, "random_state": 0, "max_order": 1}
tree = DecisionTreeClassifier(max_depth=1)
for model in (
    NeuralFeatureSearch(effort=0.05, **shared),
    PaperFeatureSearch(estimator=tree, scoring=score, n_epochs=1, **shared),
    FeatureDiscoveryClassifier(n_generations=2, random_state=0),
    NFSSearchCV(LGBMClassifier(n_estimators=20), n_trials=2, effort=0.05, **shared),
):
    print(len(model.fit(X, y).features_) > 0)
"""


def test_a_script_needs_no_main_guard_and_writes_nothing_beside_it(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    before = tmp_path.stat().st_mtime_ns
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert printed.split() == ["started", *["True"] * 4]
    assert tmp_path.stat().st_mtime_ns == before  # so a read-only folder would have done


def test_kernels_compile_where_no_cache_can_be_written(tmp_path):
    """A file stands where each cache folder would be, which stops even the superuser."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "kernel.py").write_text(
        "from nfs_automl.search.kernels import compiled\n"
        "double = compiled(lambda x: 2 * x)\n"
        "print(double(21), double.stats.cache_path)\n"
    )
    homes = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {**os.environ, **dict.fromkeys(homes, str(tmp_path / "__pycache__"))}
    command = [sys.executable, tmp_path / "kernel.py"]
    assert subprocess.check_output(command, env=environment, text=True).split() == ["42", "None"]
