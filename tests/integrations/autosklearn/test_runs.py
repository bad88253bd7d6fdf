"""Whole runs. `fit` succeeds even if every trial crashes, so each test reads the statuses."""

import pickle
import subprocess
import sys
from pathlib import Path

import dask
import lightgbm
import numpy as np
import pytest
from autosklearn.classification import AutoSklearnClassifier
from autosklearn.regression import AutoSklearnRegressor
from distributed import Client, Nanny, Scheduler, SpecCluster
from threadpoolctl import threadpool_limits

from nfs_automl import InputError
from nfs_automl.integrations.autosklearn import features_first, formulas, register
from nfs_automl.integrations.autosklearn.cache import process_folder

NAME = "NeuralFeatureSearch"
RELOAD_AND_REFIT = """
import pickle, sys
import numpy as np
with open(sys.argv[1], "rb") as file:
    automl, X, y, expected = pickle.load(file)
np.testing.assert_array_equal(automl.predict_proba(X), expected)
automl.refit(X, ~y)
assert automl.score(X, ~y) > 0.9
"""


def bounded(trials, suggested=0):
    """Settings that end a run by its number of trials, with time to spare on a loaded machine."""
    return {
        "time_left_for_this_task": 900,
        "per_run_time_limit": 200,
        "initial_configurations_via_metalearning": suggested,
        "smac_scenario_args": {"runcount_limit": trials},
    }


def successful_trials(automl):
    history = automl.automl_.runhistory_
    for run in history.data.values():
        assert run.status.name == "SUCCESS", run.additional_info
    return [history.ids_config[key.config_id] for key in history.data]


def uses_both(features, *columns):
    return any(all(column in formula for column in columns) for formula in features["formula"])


def saved_searches():
    return set(process_folder().iterdir())


@pytest.fixture(scope="module")
def raw_table_run(loans):
    """The README's way, forked under the default memory limit from a parent that used threads."""
    X, log_ratio = loans
    register("data_preprocessor")
    earlier = saved_searches()
    automl = AutoSklearnClassifier(get_smac_object_callback=features_first, **bounded(3, 2))
    with threadpool_limits(2):
        lightgbm.LGBMRegressor(n_estimators=2, n_jobs=2, verbose=-1).fit(X, log_ratio)
        if torch := sys.modules.get("torch"):  # which `register` imports, unless it is a GPU build
            assert torch.get_num_threads() == 2
            torch.ones(2_000_000).exp().sum()
        automl.fit(X, log_ratio > 0)
    return automl, saved_searches() - earlier


def test_the_first_and_the_suggested_trials_share_one_search(raw_table_run):
    automl, searches = raw_table_run
    trials = successful_trials(automl)
    assert [t["data_preprocessor:__choice__"] for t in trials] == [NAME, "feature_type", NAME]
    assert trials[0]["classifier:__choice__"] == "gradient_boosting"
    assert len(searches) == 1


def test_formulas_are_in_the_names_of_the_raw_columns(raw_table_run):
    features = formulas(raw_table_run[0])
    assert list(features) == ["name", "formula", "order", "gain", "weight"]
    assert uses_both(features, "debt", "income")
    assert features["formula"].is_unique
    assert 0.5 < features["weight"].max() <= 1 + 1e-9


def test_a_pickled_run_predicts_and_refits_in_a_new_process(raw_table_run, loans, tmp_path):
    automl, (X, log_ratio) = raw_table_run[0], loans
    path = tmp_path / "automl.pkl"
    path.write_bytes(pickle.dumps((automl, X, log_ratio > 0, automl.predict_proba(X))))
    subprocess.run([sys.executable, "-c", RELOAD_AND_REFIT, path], check=True, timeout=600)


def test_a_cross_validated_regressor_with_the_feature_preprocessor_alone(loans):
    X, log_ratio = loans
    register()
    automl = AutoSklearnRegressor(
        include={"feature_preprocessor": [NAME], "regressor": ["decision_tree"]},
        resampling_strategy="cv",
        resampling_strategy_arguments={"folds": 2},
        **bounded(1),
    ).fit(X, log_ratio)
    assert [t["feature_preprocessor:__choice__"] for t in successful_trials(automl)] == [NAME]
    assert 0.5 <= formulas(automl)["weight"].max() <= 1
    automl.refit(X, log_ratio)
    assert set(formulas(automl)["weight"]) == {1}


def test_the_feature_preprocessor_competes_with_the_built_in_ones(loans):
    X, log_ratio = loans
    register()
    automl = AutoSklearnClassifier(get_smac_object_callback=features_first, **bounded(2))
    automl.fit(X, np.digitize(log_ratio, [-1, 1]))
    choices = [trial["feature_preprocessor:__choice__"] for trial in successful_trials(automl)]
    assert choices == [NAME, "no_preprocessing"]


def test_dask_workers_need_no_setting_up(loans, tmp_path):
    X, log_ratio = loans
    loopback = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    worker = {"cls": Nanny, "options": {**loopback, "nthreads": 1, "local_directory": tmp_path}}
    register("data_preprocessor")
    earlier = saved_searches()
    with (
        dask.config.set({"distributed.worker.daemon": False}),  # workers start the trials
        SpecCluster({0: worker, 1: worker}, {"cls": Scheduler, "options": loopback}) as cluster,
        Client(cluster) as client,
    ):
        automl = AutoSklearnRegressor(
            include={"regressor": ["decision_tree"], "feature_preprocessor": ["no_preprocessing"]},
            get_smac_object_callback=features_first,
            dask_client=client,
            **bounded(1),
        ).fit(X, log_ratio)
    assert successful_trials(automl)[0]["data_preprocessor:__choice__"] == NAME
    assert uses_both(formulas(automl), "debt", "income")
    assert saved_searches() > earlier


def test_features_first_without_register_says_what_to_do(loans):
    X, log_ratio = loans
    automl = AutoSklearnRegressor(get_smac_object_callback=features_first, **bounded(1))
    with pytest.raises(InputError, match=r"Call register\(\) before fit"):
        automl.fit(X, log_ratio)


def test_formulas_before_fit_says_what_to_do():
    with pytest.raises(InputError, match="Call fit first"):
        formulas(AutoSklearnClassifier())


def test_the_example_finds_its_ratio():
    example = Path(__file__).parents[3] / "examples" / "05_autosklearn.py"
    printed = subprocess.check_output([sys.executable, example], text=True, timeout=600)
    assert any("debt" in line and "income" in line for line in printed.splitlines())
