import numpy as np
import pandas as pd
import pytest

from nfs_automl.integrations.lifelong import searching


def stream(count, rule, rows=1200):
    for number in range(count):
        rng = np.random.default_rng(number)
        X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
        X["key"] = pd.Categorical(rng.integers(60, size=rows))
        odds = rule(X, number, rng)
        yield X, np.asarray(odds + rng.logistic(0, 0.3, rows) > 0)


@pytest.mark.parametrize("cause", [lambda X: X.a, lambda X: 2 * np.sin(X.key.astype(int))])
def test_a_sudden_change_costs_one_batch(quick, play, cause):
    model = quick()
    scores = play(model, stream(6, lambda X, n, _: cause(X) * (1 if n < 3 else -1)))
    assert model.history_.drift.tolist() == [False, False, False, True, False, False]
    assert scores[2] < 0 < 0.75 < min(scores[3:])


def test_the_loss_of_a_part_of_the_skill_is_drift_too(quick, play):
    model = quick()
    play(model, stream(3, lambda X, n, _: 0.3 * (X.a + (X.b if n < 2 else X.c)), 4000))
    assert model.history_.drift.tolist() == [False, False, True]


def test_a_steady_stream_keeps_all_its_rows(quick, play):
    model = quick()
    play(model, stream(4, lambda X, *_: X.a * X.b))
    assert model.history_.memory.tolist() == ["all"] * 4
    assert model.history_.trained_rows.tolist() == [1200, 2400, 3600, 4800]


def test_gradual_change_makes_old_batches_count_less(quick, play):
    model = quick()
    scores = play(model, stream(7, lambda X, n, _: np.cos(n / 4) * X.a + np.sin(n / 4) * X.b))
    assert model.history_.memory.iloc[-1] != "all"
    assert scores[-1] > 0.7


@pytest.mark.parametrize("strength", [lambda n: 3 * (-1) ** n, lambda n: 4 * (n < 3)])
def test_a_column_that_keeps_changing_its_meaning_or_loses_it_is_dropped(quick, play, strength):
    batches = []
    for number, (X, y) in enumerate(stream(6, lambda X, *_: X.a)):
        batches.append((X.assign(c=X.c + (y - 0.5) * strength(number)), y))
    model = quick()
    scores = play(model, batches)
    assert "c" in model.dropped_
    assert min(scores[-2:]) > 0.75


def test_a_dropped_column_is_taken_back_when_it_helps_again(quick):
    model, dropped = quick(), []
    for number, (X, y) in enumerate(stream(6, lambda X, *_: X.a)):
        model.partial_fit(X.assign(c=X.c + 4 * (y - 0.5) * (number != 2)), y)
        dropped.append("c" in model.dropped_)
    assert (dropped[2], dropped[-1]) == (True, False)


def test_a_key_may_decide_what_a_number_means(quick, play, booster):
    batches = stream(3, lambda X, *_: X.a * np.sign(np.sin(X.key.astype(int) + 1)))
    assert play(quick(booster=booster("classification")), batches)[-1] > 0.7


def product(X, *_):
    return 8 * (X.a - X.b) * X.c


def test_the_search_adds_what_trees_miss_and_runs_again_after_drift(quick, play):
    batches = list(stream(3, lambda X, n, _: product(X) if n < 1 else 8 * (X.a + X.c) * X.b, 700))
    model = quick(search=True)
    assert play(model, batches)[-1] > play(quick(), batches)[-1] + 0.02
    assert model.history_.search[:2].tolist() == ["search", "search"]
    assert model.features_.searched[0]


def test_with_time_to_spare_optuna_drives_the_search_from_the_last_one_s_best(
    quick, play, monkeypatch
):
    studies = []

    class Recorded(searching.NFSSearchCV):
        def fit(self, *data):
            studies.append(self.set_params(time_budget=None, n_trials=2, effort=0.2))
            return super().fit(*data)

    monkeypatch.setattr(searching, "NFSSearchCV", Recorded)
    model = quick(search=True, time_budget=10_000)
    play(model, stream(2, lambda X, n, _: product(X) * (-1) ** n, 400))
    assert model.history_.search.tolist() == ["optuna", "optuna"]
    first, second = studies
    assert second.study_.trials[0].params["min_child_samples"] == 40
    assert second.first_params == first.best_params_
    assert all(max(past) < min(next_) for past, next_ in second.cv.split(np.zeros(100)))


def test_without_optuna_the_search_runs_alone(quick, monkeypatch):
    monkeypatch.setattr(searching, "find_spec", lambda name: None)
    monkeypatch.setattr(searching, "_AMPLE_SECONDS", 0)
    model = quick(search=True, time_budget=10_000).fit(*next(stream(1, product, 300)))
    assert model.history_.search.tolist() == ["search"]
