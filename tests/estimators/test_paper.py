import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_backend
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from nfs_automl import InputError, NothingAddedWarning, PaperFeatureSearch, load
from nfs_automl.clock import Clock
from nfs_automl.search.paper.judge import one_minus_rae

FOLDS = KFold(3, shuffle=True, random_state=0)
FOREST = RandomForestRegressor(5, max_features=0.5, random_state=0)


def people(rows=150, seed=0):
    values = np.random.default_rng(seed).uniform(1, 2, (rows, 5))
    X = pd.DataFrame(values, columns=["n1", "weight", "n2", "height", "n3"])
    return X, X.weight / X.height**2


def quick(**settings):
    usual = {"estimator": FOREST, "cv": FOLDS, "n_epochs": 2, "n_samples": 8, "max_order": 2}
    return PaperFeatureSearch(**{**usual, "random_state": 0, **settings})


def regression_score(model, X, y):
    return one_minus_rae(y, model.predict(X))


@pytest.fixture(scope="module")
def fitted():
    return quick(n_epochs=6).fit(*people())


def test_the_score_is_the_cross_validated_score_of_the_output(fitted):
    X, y = people()
    scores = [
        cross_val_score(FOREST, table, y, scoring=make_scorer(one_minus_rae), cv=FOLDS).mean()
        for table in (X, fitted.transform(X))
    ]
    assert [fitted.stage_scores_["input"], fitted.score_] == pytest.approx(scores, abs=1e-12)
    assert fitted.score_ > fitted.stage_scores_["input"] + 0.1
    assert fitted.features_.gain.sum() == pytest.approx(1)


def test_classes_are_scored_by_weighted_f1():
    X, y = people()
    labels = np.array(["low", "middle", "high"])[np.digitize(y, [0.5, 0.8])]
    forest = RandomForestClassifier(5, random_state=0)
    search = quick(estimator=forest).fit(X, labels)
    scores = cross_val_score(forest, search.transform(X), labels, scoring="f1_weighted", cv=FOLDS)
    assert search.score_ == pytest.approx(scores.mean(), abs=1e-12)
    assert search.score_ > search.stage_scores_["input"]


def test_deleted_columns_are_left_out_of_every_container(fitted):
    X = people(10, seed=1)[0]
    output = fitted.transform(X)
    assert {"n1", "n2", "n3"} & set(fitted.deleted_)
    kept = [name for name in X if name not in fitted.deleted_]
    assert list(output) == kept + fitted.features_.name.tolist()
    assert list(fitted.get_feature_names_out()) == list(output)
    np.testing.assert_array_equal(fitted.transform(X.to_numpy()), output)
    polars = pytest.importorskip("polars")
    assert fitted.transform(polars.from_pandas(X)).to_pandas().equals(output)


def test_saved_features_delete_the_same_columns_without_heavy_imports(fitted, tmp_path):
    X, path = people(10, seed=1)[0], tmp_path / "features.json"
    fitted.save(path)
    loaded = load(path)
    pd.testing.assert_frame_equal(loaded.transform(X), fitted.transform(X))
    assert (loaded.deleted_, loaded.score_) == (fitted.deleted_, fitted.score_)
    script = (
        "import sys, nfs_automl; nfs_automl.load(sys.argv[1]).transform([[1.0] * 5]);"
        "assert not {'torch', 'lightgbm', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_the_literal_algorithm_scores_every_step_and_keeps_the_best():
    X, y = people()
    widths, scores = [], []

    def scoring(model, X, y):
        widths.append(X.shape[1])
        scores.append(regression_score(model, X, y))
        return scores[-1]

    split = [next(FOLDS.split(X))]
    search = quick(
        literal=True, estimator=LinearRegression(), scoring=scoring, cv=split, n_epochs=1
    )
    search.fit(X, y)
    assert 8 * 5 < len(scores) == search.n_evaluations_ <= 1 + 8 * 5 * 2
    assert max(widths) == 10
    assert search.score_ == max(scores)
    assert "warm start" not in search.stage_scores_


def test_the_policy_gradient_outgrows_random_search():
    X = people()[0]
    means = {
        strategy: quick(
            literal=True,
            strategy=strategy,
            estimator=LinearRegression(),
            scoring=regression_score,
            operators=["add", "divide"],
            max_order=1,
            n_epochs=40,
        )
        .fit(X[["weight", "height"]], X.weight / X.height)
        .sample_scores_[-10:]
        .mean()
        for strategy in ("neural", "random")
    }
    assert means["neural"] > means["random"] + 0.1


def test_a_wide_table_is_cut_to_its_most_important_columns():
    search = quick(max_columns=2, warm_start=False, n_epochs=1).fit(*people())
    assert set(search.deleted_) >= {"n1", "n2", "n3"}
    assert all(f.columns <= {"weight", "height"} for f in search.feature_set_.formulas)


def test_max_features_limits_the_new_columns():
    assert len(quick(max_features=1, n_epochs=4).fit(*people()).features_) == 1


def test_one_seed_gives_one_result_on_any_number_of_jobs_and_changes_nothing():
    X, y = people()
    unseeded, state = RandomForestRegressor(3), np.random.get_state()[1].copy()  # noqa: NPY002
    # With the backend's default of every core, the forest would sum its trees in any order.
    with parallel_backend("threading", n_jobs=1):
        one, two = (quick(estimator=unseeded, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.features_, two.features_)
    np.testing.assert_array_equal(one.sample_scores_, two.sample_scores_)
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
    pd.testing.assert_frame_equal(X, people()[0])
    assert pickle.loads(pickle.dumps(one)).transform(X).equals(one.transform(X))


def test_text_missing_values_weights_and_groups():
    X, y = people()
    X = X.assign(town=list("abc") * 50, n1=X.n1.mask(X.n1 > 1.8))
    search = quick(estimator=LinearRegression(), cv=3, exclude=["n2"], n_epochs=1)
    search.fit(X, y.mask(y.index < 5), sample_weight=X.n3, groups=X.index // 10)
    output = search.transform(X)
    assert {"town", "n2"} <= set(output)
    assert output[search.features_.name].notna().all(axis=None)
    assert not any({"town", "n2"} & formula.columns for formula in search.feature_set_.formulas)
    assert search.score_ > search.stage_scores_["input"]


@pytest.mark.parametrize("literal", [False, True])
def test_the_time_budget_ends_the_search_with_the_best_so_far(monkeypatch, literal):
    now = [0.0]

    def check(clock, needed=0.0, check=Clock.check):
        now[0] += 0.1  # time passes only when the clock is asked
        check(clock, needed)

    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr(Clock, "check", check)
    budget = 20 if literal else 100
    search = quick(time_budget=budget, n_epochs=10**6, literal=literal).fit(*people())
    assert 0.9 * budget < now[0] <= budget
    assert search.score_ > search.stage_scores_["input"]


def test_a_spent_budget_passes_the_table_through_and_says_why(tmp_path):
    X, y = people()
    with pytest.warns(NothingAddedWarning, match="time budget"):
        search = quick(time_budget=0).fit(X, y)
    search.save(tmp_path / "features.json")
    pd.testing.assert_frame_equal(load(tmp_path / "features.json").transform(X), X)
    assert np.isnan(search.score_)


def test_an_interrupted_search_keeps_the_best_so_far():
    scores = []

    def scoring(model, X, y):
        if len(scores) == 30:
            raise KeyboardInterrupt
        scores.append(regression_score(model, X, y))
        return scores[-1]

    search = quick(literal=True, estimator=DecisionTreeRegressor(), scoring=scoring)
    with pytest.raises(KeyboardInterrupt):
        search.fit(*people())
    assert search.score_ == pytest.approx(np.reshape(scores, (10, 3)).mean(axis=1).max())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_samples": 0}, "n_samples is 0"),
        ({"strategy": "greedy"}, "strategy is 'greedy'"),
        ({"operators": ["add", "count"]}, "operators holds 'count'"),
        ({"operators": []}, "operators holds nothing"),
        ({"literal": True, "trace_decay": 1}, "every return 0"),
        ({"scoring": lambda model, X, y: np.nan}, "score of the input columns is nan"),
    ],
)
def test_bad_settings_are_explained(settings, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(*people())


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_estimator_checks():
    check_estimator(quick(estimator=DecisionTreeRegressor(), cv=2, n_epochs=1, n_samples=1))


def test_a_named_metric_decides_the_task(make_people):
    X, y = make_people(30)
    assert PaperFeatureSearch(scoring="r2").fit(X, y // 8).summary_.task == "regression"
