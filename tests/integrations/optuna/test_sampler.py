import optuna

from nfs_automl.integrations.optuna import suggest_search
from nfs_automl.integrations.optuna.sampler import ReusingSampler

START = {"max_features": 40, "max_order": 5, "trace_decay": 0.4, "rate": 0.5}


def objective(trial):
    search = suggest_search(trial)
    return search.max_features / search.max_order - trial.suggest_float("rate", 0, 1)


def pair(trial):
    return trial.params["max_order"], trial.params["trace_decay"]


def test_pairs_are_compared_on_one_booster_and_then_reused():
    study = optuna.create_study(sampler=ReusingSampler(START, 3, seed=0), direction="maximize")
    study.optimize(objective, n_trials=30)
    first, later = study.trials[1:4], [t for t in study.trials[4:] if t.params["max_features"]]
    assert pair(first[0]) == (5, 0.4)
    assert {(t.params["rate"], t.params["max_features"]) for t in first} == {(0.5, 40)}
    assert len(set(map(pair, first))) == 3
    assert set(map(pair, later)) <= set(map(pair, first))
    assert len({t.params["rate"] for t in later}) == len(later) > 10


def test_a_process_that_joins_starts_from_the_best_trial_and_can_give_up_features():
    study = optuna.create_study(sampler=ReusingSampler(START, 3, seed=0), direction="maximize")
    study.optimize(objective, n_trials=12)
    best, study.sampler = study.best_trial, ReusingSampler(START, 3, seed=0)
    study.optimize(objective, n_trials=1)
    assert study.trials[-1].params == best.params != START
    study.sampler.give_up_features()
    study.optimize(objective, n_trials=5)
    assert {t.params["max_features"] for t in study.trials[-5:]} == {0}
