import optuna
from optuna.trial import FixedTrial

from nfs_automl.integrations.optuna import suggest_search


def test_the_search_has_the_trial_s_values_and_the_given_settings():
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=0))
    counts = set()
    for trial in (study.ask() for _ in range(40)):
        search = suggest_search(trial, max_order=3, time_budget=7)
        counts.add(search.max_features)
        assert search.time_budget == 7
        assert ("max_order" in trial.params) == (search.max_features > 0)
        assert trial.params.get("max_order", 1) <= 3
        for name, value in trial.params.items():
            assert getattr(search, name) == round(value, 1)
    assert counts == {0, 4, 13, 40}


def test_a_given_trace_decay_is_not_tuned():
    trial = FixedTrial({"max_features": 40, "max_order": 2})
    assert suggest_search(trial, trace_decay=0.25).trace_decay == 0.25
