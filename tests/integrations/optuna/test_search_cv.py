import pickle
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from optuna.trial import TrialState
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

from nfs_automl import InputError, NeuralFeatureSearch, clock
from nfs_automl.integrations.boosting.lightgbm import LightGBM
from nfs_automl.integrations.optuna import NFSSearchCV, load_model


def quick(booster, **settings):
    defaults = {"n_trials": 2, "cv": 2, "max_features": 0, "effort": 0.2, "random_state": 0}
    return NFSSearchCV(booster, **{**defaults, **settings})


def watch_searches(patch):
    """Record each search for features as it runs, with the rows that it is given."""
    searches, fit = [], NeuralFeatureSearch.fit

    def recorded(search, X, *rest):
        if search.max_features:
            searches.append((search, X))
        return fit(search, X, *rest)

    patch.setattr(NeuralFeatureSearch, "fit", recorded)
    return searches


@pytest.fixture(scope="module")
def tuned(patients):
    """A study of the first 300 rows, its two folds, and the searches that it ran."""
    X, index = patients
    folds = [(np.arange(0, 300, 2), np.arange(1, 300, 2)), (np.arange(150), np.arange(150, 300))]
    search = quick(LGBMRegressor(n_estimators=60), n_trials=18, cv=folds, max_features=10)
    with pytest.MonkeyPatch.context() as patch:
        searches = watch_searches(patch)
        return search.fit(X[:300], index[:300]), folds, searches


def test_new_features_beat_the_booster_alone(tuned, patients):
    (search, _, _), (X, index) = tuned, patients
    alone = clone(search).set_params(max_features=0).fit(X[:300], index[:300])
    assert 0 < len(search.features_) <= search.best_params_["max_features"]
    assert alone.features_.empty
    assert search.score(X[300:], index[300:]) > alone.score(X[300:], index[300:]) > 0.8


def test_the_study_covers_the_search_and_the_booster_and_prunes(tuned):
    search, _, _ = tuned
    trials = search.study_.trials
    assert len(trials) == 18
    assert search.best_params_ == search.study_.best_params
    assert search.best_score_ == search.study_.best_value
    assert {"max_order", "trace_decay", "max_features", "num_leaves"} < set(search.best_params_)
    assert search.best_estimator_.booster.num_leaves == search.best_params_["num_leaves"]
    assert trials[0].params["max_features"] == 0
    for trial in search.study_.get_trials(states=[TrialState.COMPLETE]):
        assert max(trial.user_attrs["fold_features"]) <= trial.params["max_features"]
    pruned = search.study_.get_trials(states=[TrialState.PRUNED])
    assert {len(trial.intermediate_values) for trial in pruned} == {1}


def test_searches_see_only_training_rows_and_are_reused(tuned, patients):
    search, folds, searches = tuned
    *in_folds, final = [tuple(X.patient) for _, X in searches]
    names = patients[0].patient.to_numpy()
    assert sorted(in_folds) == sorted(2 * [tuple(names[train]) for train, _ in folds])
    assert final == tuple(names[:300])
    with_features = [t.params for t in search.study_.trials if t.params["max_features"]]
    assert len(with_features) > 6
    assert len({(p["max_order"], round(p["trace_decay"], 1)) for p in with_features}) == 2


def test_it_survives_pickling_and_saving(tuned, patients, tmp_path):
    search, X = tuned[0], patients[0]
    search.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(search)), load_model(tmp_path / "model")):
        assert np.array_equal(copy.predict(X), search.predict(X))
        assert copy.features_.equals(search.features_)


def test_the_best_estimator_can_be_cloned_and_refitted(tuned, patients):
    X, index = patients
    model = clone(tuned[0].best_estimator_).fit(X[:300], index[:300])
    assert not model.features_.empty
    assert model.score(X[300:], index[300:]) > 0.9


def test_a_classifier_follows_the_search_conventions(booster, patients):
    X, index = patients
    y, before = np.where(index > 27, "high", "fine"), X.copy()
    search = quick(booster("classification", n_estimators=30), scoring="roc_auc")
    assert is_classifier(search)
    with pytest.raises(NotFittedError):
        search.predict_proba(X)
    assert cross_val_score(search, X, y, cv=2, scoring="roc_auc").min() > 0.9
    search.fit(X, y)
    assert search.classes_.tolist() == ["fine", "high"]
    assert search.score(X, y) == roc_auc_score(y, search.predict_proba(X)[:, 1])
    assert 0.9 < search.best_score_ <= 1
    assert (search.predict(X) == y).mean() > 0.9
    assert search.feature_names_in_.tolist() == X.columns.tolist()
    pd.testing.assert_frame_equal(X, before)


def test_a_regressor_keeps_its_own_parameters_and_has_no_probabilities(booster, patients):
    given = booster("regression", n_estimators=30, learning_rate=0.25)
    search = quick(given).fit(*patients)
    assert is_regressor(search)
    assert not hasattr(search, "predict_proba")
    assert "learning_rate" not in search.best_params_
    assert search.best_estimator_.booster.learning_rate == 0.25
    assert search.best_estimator_.booster.n_estimators <= 30
    assert given.random_state is None


def test_a_class_of_one_row_missing_labels_and_weights_are_ordinary(booster, patients):
    X, index = patients
    y = np.array(["rare", None, *np.where(index[2:] > 27, "high", "fine")], dtype=object)
    search = quick(booster("classification", n_estimators=30)).fit(X, y, sample_weight=index)
    assert search.predict_proba(X).shape == (len(X), 3)
    assert search.score(X[2:], y[2:]) > 0.9


def test_one_seed_gives_one_result_and_leaves_the_global_generator_alone(booster, patients):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    search = quick(booster("regression", n_estimators=20), n_trials=3)
    first, again, other = (
        [t.value for t in clone(search).set_params(random_state=seed).fit(*patients).study_.trials]
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_time_order_holds_inside_each_search(patients, monkeypatch):
    searches = watch_searches(monkeypatch)
    search = quick(LGBMRegressor(n_estimators=20), cv=TimeSeriesSplit(2), max_features=3, effort=0)
    search.fit(*patients)
    (earliest, _), (later, _) = searches[:2]
    assert isinstance(earliest.cv, list)  # which keeps features made from the label off
    assert [train.max() < test.min() for train, test in later.cv] == [True]


def test_groups_stay_on_one_side(patients):
    X, index = patients
    tested = []

    def scorer(model, X_test, y_test):
        tested.append(set(X_test.zip))
        return model.score(X_test, y_test)

    quick(LGBMRegressor(n_estimators=5), n_trials=1, cv=3, scoring=scorer).fit(
        X, index, None, X.zip
    )
    assert sorted(map(sorted, tested)) == [["007"], ["07"], ["7"]]


def test_the_budget_ends_a_study_whose_every_booster_would_outlast_it(booster, patients):
    endless = booster("regression", n_estimators=10**7, learning_rate=1e-6)
    search = quick(endless, time_budget=2.5, n_trials=None, max_features=10)
    # Processor time, which a busy machine can only make shorter.
    start = time.thread_time()
    search.fit(*patients)
    assert time.thread_time() - start < 2.5
    assert np.isfinite(search.predict(patients[0])).all()


@pytest.mark.filterwarnings("ignore:No trial finished")
@pytest.mark.parametrize(("budget", "features"), [(8, 3), (20.5, 0)])
def test_the_budget_holds_if_a_booster_is_slow_to_start(patients, monkeypatch, budget, features):
    machine, train = SimpleNamespace(now=0.0), LightGBM.train
    machine.monotonic = lambda: machine.now

    def slow_to_start(library, booster, job):
        machine.now += len(job.train.matrix) / 150
        return train(library, booster, job)

    monkeypatch.setattr(clock, "time", machine)
    monkeypatch.setattr(LightGBM, "train", slow_to_start)
    # With a constant label the searches end at once.
    search = quick(LGBMRegressor(n_estimators=2), time_budget=budget, n_trials=None, cv=4)
    search.set_params(max_features=features).fit(patients[0], np.ones(400))
    assert machine.now <= budget


def test_a_budget_samples_a_large_fold_but_refits_on_every_row():
    X = np.random.default_rng(0).random((100_000, 1))
    trained_on = []

    def scorer(model, X_test, y_test):
        trained_on.append(model.booster_.dump_model()["tree_info"][0]["tree_structure"])
        return model.score(X_test, y_test)

    booster = LGBMRegressor(n_estimators=1, subsample=0.999999, num_leaves=2)
    search = quick(booster, time_budget=3600, n_trials=1, scoring=scorer).fit(X, X[:, 0])
    search.score(X, X[:, 0])
    counts = [root["internal_count"] for root in trained_on]
    assert counts == pytest.approx([40_000, 40_000, 100_000], abs=5)


def test_a_table_too_large_to_bin_in_time_is_sampled_with_a_warning(monkeypatch):
    monkeypatch.setattr("nfs_automl.clock.time", SimpleNamespace(monotonic=lambda: 0.0))
    sizes, train = [], LightGBM.train

    def watched(library, booster, job):
        sizes.append(job.train.matrix.size)
        return train(library, booster, job)

    monkeypatch.setattr(LightGBM, "train", watched)
    X = np.random.default_rng(0).normal(size=(100_000, 20))
    search = quick(LGBMRegressor(n_estimators=40), time_budget=1, n_trials=1)
    with pytest.warns(UserWarning, match="of the 100,000 rows"):
        search.fit(X, X[:, 0])
    assert max(sizes[:-1]) <= 50_000 < sizes[-1] <= 1_500_000
    assert search.score(X, X[:, 0]) > 0.9


def test_a_sampled_fold_keeps_a_rare_class(monkeypatch):
    monkeypatch.setattr("nfs_automl.clock.time", SimpleNamespace(monotonic=lambda: 0.0))
    X = np.random.default_rng(0).normal(size=(10_000, 100))
    search = quick(LGBMClassifier(n_estimators=2), time_budget=1, n_trials=1, scoring="roc_auc")
    assert np.isfinite(search.fit(X, np.arange(10_000) < 4).best_score_)


def test_no_time_at_all_gives_a_model_and_a_warning(booster, patients, tmp_path):
    with pytest.warns(UserWarning, match="No trial finished"):
        search = quick(booster("regression"), time_budget=0, max_features=10).fit(*patients)
    assert np.isnan(search.best_score_)
    search.save(tmp_path)
    assert np.isfinite(load_model(tmp_path).predict(patients[0])).all()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"time_budget": -1}, "time_budget is -1"),
        ({"n_trials": 0}, "n_trials is 0"),
        ({"cv": 1}, "cv is 1"),
        ({"max_order": 0}, "max_order is 0"),
        ({"scoring": "best"}, "scoring is 'best'"),
        ({"scoring": ["accuracy", "f1"]}, "Give one metric"),
        ({"scoring": lambda *_: np.nan}, "scoring gave nan"),
        ({"exclude": ["age"]}, "exclude names 'age'"),
    ],
)
def test_a_bad_setting_is_named(patients, setting, message):
    X, index = patients
    with pytest.raises(InputError, match=message):
        quick(LGBMClassifier(n_estimators=2), **setting).fit(X, index > 27)
