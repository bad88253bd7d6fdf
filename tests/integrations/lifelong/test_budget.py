import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nfs_automl.integrations.lifelong.budget import Plan


@pytest.fixture(scope="module")
def batches(make_batch):
    return [make_batch(number, 3000) for number in range(8)]


@pytest.mark.parametrize("budget", [10, 30])
@pytest.mark.parametrize("slow_from", [1, 4, 7])
def test_the_budget_holds_if_the_machine_turns_twice_as_slow(
    quick, play, batches, machine, budget, slow_from
):
    def arriving():
        for number, batch in enumerate(batches):
            machine.slowness *= 2 if number == slow_from else 1
            yield batch

    model = quick(time_budget=budget, n_batches=len(batches))
    assert min(play(model, arriving())) > 0.6
    assert budget / 2 < machine.now == pytest.approx(model.seconds_spent_)
    assert machine.now <= budget


def test_work_is_given_up_in_order(quick, play, batches, machine):
    tight, tighter = (quick(time_budget=n, n_batches=8, search=True) for n in (9, 4))
    for model in (tight, tighter):
        play(model, batches)
        assert not any(model.history_.search)
    assert 0 < tight.history_.trained_rows[4:].max() < 3 * 3000
    assert (tighter.history_.trained_rows == 0).sum() >= 4


def test_once_the_budget_is_spent_it_only_predicts(quick, play, batches, machine):
    model = quick(time_budget=100).partial_fit(*batches[0])
    model.spend(100)
    assert min(play(model, batches[1:4])) > 0.7
    assert model.history_.trained_rows.tolist() == [3000, 0, 0, 0]


def test_even_no_budget_gives_a_model(quick, play, batches):
    assert min(play(quick(time_budget=0), batches[:3])) > 0.6


def test_no_budget_gives_a_model_though_the_latest_rows_have_no_label(quick, batches):
    X, y = batches[0]
    model = quick(time_budget=0).fit(X, np.where(np.arange(len(y)) < 1500, y, np.nan))
    assert model.history_.trained_rows[0] == 1000
    assert model.score(*batches[1]) > 0.8


def test_time_between_calls_counts_only_if_it_is_reported(quick, batches, machine):
    model = quick(time_budget=100).partial_fit(*batches[0])
    spent, machine.now = model.seconds_spent_, machine.now + 1000
    model.predict_proba(batches[1][0])
    assert spent < model.seconds_spent_ < 50


def test_time_is_held_back_for_reading_the_batches_to_come(quick, batches, machine):
    model = quick(time_budget=100, n_batches=8).partial_fit(*batches[0])
    model.spend(12)
    assert model.partial_fit(*batches[1]).history_.trained_rows[1] == 0


def test_a_prediction_that_costs_too_much_uses_fewer_rounds(quick, batches, booster, machine):
    model = quick(booster=booster("classification"), time_budget=100, n_batches=2)
    full = model.fit(*batches[0]).predict_proba(batches[1][0])
    model.ledger_.costs.rates["apply"] = 150 / 5000 / model.stream_.learner.model.rounds
    short = model.predict_proba(batches[1][0])
    assert not np.array_equal(short, full)
    assert np.corrcoef(short[:, 1], full[:, 1])[0, 1] > 0.85


def test_a_prediction_that_would_break_the_budget_is_given_up(quick, batches, machine):
    model = quick(time_budget=100, n_batches=8).partial_fit(*batches[0]).partial_fit(*batches[1])
    model.spend(100 - model.seconds_spent_ - 0.002)
    with pytest.warns(UserWarning, match="no time to apply the model"):
        chances = model.predict_proba(batches[2][0])
    np.testing.assert_allclose(chances[:, 1], np.mean([batches[0][1], batches[1][1]]), atol=0.01)


def test_a_sliver_of_budget_does_not_cost_the_first_prediction(quick, batches, machine):
    model = quick(time_budget=100, n_batches=8).partial_fit(*batches[0])
    model.spend(100 - model.seconds_spent_ - 0.002)
    assert model.score(*batches[1]) > 0.8


def test_the_first_batch_leaves_time_to_read_the_others(quick, play, batches, machine):
    def arriving():
        for batch in batches:
            model.spend(3.4)
            yield batch

    model = quick(time_budget=30, n_batches=8)
    model.spend(0)
    assert min(play(model, arriving())) > 0.6
    assert model.seconds_spent_ <= 30


def test_an_unknown_stream_is_planned_for_ten_batches():
    assert Plan(60, None).share_out(5, 2, 0.1) == Plan(60, 10).share_out(5, 2, 0.1)


@given(st.integers(2, 30), st.floats(0, 0.45), st.integers(0, 30))
def test_no_plan_overruns_at_half_speed(count, compulsory_share, slow_from):
    plan, spent, compulsory = Plan(100, count), 0.0, 100 * compulsory_share / count
    for seen in range(1, count):
        allowance = plan.share_out(spent, seen, compulsory)
        wanted = min(allowance.routine + allowance.search, allowance.most)
        spent += (wanted + compulsory) * (2 if seen >= slow_from else 1)
    assert spent <= 100
