import multiprocessing
import os
import signal
import time

import pytest
from joblib import wrap_non_picklable_objects
from lightgbm import LGBMRegressor
from optuna.trial import TrialState

from nfs_automl import InputError
from nfs_automl.integrations.optuna import NFSSearchCV

PATIENCE_SECONDS = 300


def mortal(calls):
    """A scorer that has its process killed, as kill -9 would, after some calls."""
    left = list(range(calls))

    def scorer(model, X, y):
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
        left.pop()
        return model.score(X, y)

    return wrap_non_picklable_objects(scorer), left


def sociable(folder):
    """A scorer that waits for the other process, so that two trials run at once."""

    def scorer(model, X, y):
        (folder / f"{os.getpid()}.pid").touch()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(list(folder.glob("*.pid"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        return model.score(X, y)

    return wrap_non_picklable_objects(scorer)


def stored(storage, **settings):
    defaults = {"n_trials": 5, "cv": 2, "max_features": 0, "random_state": 0}
    return NFSSearchCV(LGBMRegressor(n_estimators=10), storage=storage, **{**defaults, **settings})


def fit_apart(searches, X, y):
    """Fit each search in a process of its own, and give the exit codes."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["lightgbm", "nfs_automl.integrations.optuna.tuner"])
    processes = [context.Process(target=search.fit, args=(X, y)) for search in searches]
    for process in processes:
        process.start()
    for process in processes:
        process.join(PATIENCE_SECONDS)
        process.kill()
    return [process.exitcode for process in processes]


def all_differ(trials):
    return len({tuple(sorted(trial.params.items())) for trial in trials}) == len(trials)


@pytest.fixture(params=["{}/study.log", "sqlite:///{}/study.db"], ids=["journal", "sqlite"])
def storage(request, tmp_path):
    return request.param.format(tmp_path)


def test_a_killed_study_resumes(storage, patients):
    assert fit_apart([stored(storage, scoring=mortal(7)[0])], *patients) == [-signal.SIGKILL]
    scorer, calls_left = mortal(100)
    search = stored(storage, scoring=scorer).fit(*patients)
    states = [trial.state.name for trial in search.study_.trials]
    assert states == 3 * ["COMPLETE"] + ["RUNNING"] + 2 * ["COMPLETE"]
    assert len(calls_left) == 100 - 2 * 2
    assert all_differ(search.study_.trials)


def test_processes_share_a_study_even_with_one_seed(storage, patients, tmp_path):
    search = stored(storage, scoring=sociable(tmp_path), n_trials=6)
    assert fit_apart([search, search], *patients) == [0, 0]
    trials = search.set_params(random_state=1).fit(*patients).study_.trials
    assert len(list(tmp_path.glob("*.pid"))) == 2  # this process found nothing left to do
    assert len(trials) in (6, 7)
    assert {trial.state for trial in trials} <= {TrialState.COMPLETE, TrialState.PRUNED}
    assert trials[1].datetime_start < trials[0].datetime_complete
    assert all_differ(trials)


def test_a_lock_left_by_a_killed_process_is_broken(patients, tmp_path):
    (tmp_path / "study.log.lock").touch()
    assert len(stored(tmp_path / "study.log", n_trials=1).fit(*patients).study_.trials) == 1


def test_a_finished_study_is_refitted_with_its_features(patients, tmp_path):
    settings = {"n_trials": 2, "max_features": 3, "effort": 0.2}
    first, second = (stored(tmp_path / "study.log", **settings).fit(*patients) for _ in range(2))
    assert len(second.study_.trials) == 2
    assert not second.features_.empty
    assert second.features_.equals(first.features_)


def test_a_study_of_another_problem_is_refused(patients, tmp_path):
    X, y = patients
    search = stored(tmp_path / "study.log", n_trials=1).fit(X, y)
    for data in ((X, y + 1), (X.drop(columns="zip"), y)):
        with pytest.raises(InputError, match="other data"):
            search.fit(*data)
    with pytest.raises(InputError, match="other data"):
        search.set_params(scoring="r2").fit(X, y)
    assert search.set_params(study_name="another").fit(X, y).best_score_ > 0


def test_a_file_that_is_no_journal_is_left_alone(patients, tmp_path):
    (table := tmp_path / "train.csv").write_text("a,b\n")
    with pytest.raises(InputError, match="not an Optuna journal"):
        stored(table).fit(*patients)
    assert table.read_text() == "a,b\n"
