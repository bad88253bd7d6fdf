import pytest
from joblib import Parallel
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import cross_val_score

from nfs_automl.clock import Clock
from nfs_automl.search.paper.actions import DELETED
from nfs_automl.search.paper.judge import Judge, one_minus_rae
from nfs_automl.search.paper.layout import Layout

SCORER = make_scorer(one_minus_rae)


@pytest.fixture
def fits():
    return []


@pytest.fixture
def judge(ratio, fits):
    def counting_scorer(model, X, y):
        fits.append(X.shape[1])
        return SCORER(model, X, y)

    learner, table = LinearRegression(), ratio.table
    layout = Layout(table, table.usable, ratio.actions, learner)
    return Judge(learner, counting_scorer, layout, table.target, ratio.splits, Clock(), Parallel(1))


def test_one_minus_rae_is_equation_6():
    assert one_minus_rae([1, 2, 6], [2, 2, 4]) == pytest.approx(1 - 3 / 6)
    assert one_minus_rae([0, 4], [1, 4], sample_weight=[3, 1]) == pytest.approx(1 - 3 / 6)
    assert one_minus_rae([2, 2], [2, 2]) == 1


def test_a_plan_scores_as_its_table_does(ratio, judge):
    X = ratio.table.frame[["a", "noise"]]
    scores = cross_val_score(
        LinearRegression(), X, ratio.table.target.values, scoring=SCORER, cv=ratio.splits
    )
    assert judge.merit(((), DELETED, ())) == pytest.approx(scores.mean())


def test_a_repeated_plan_is_not_fitted_again(ratio, judge, fits):
    raw = ratio.actions.raw_plan
    judge.merits([raw, ratio.solution, raw])
    assert judge.lead(ratio.solution, raw) == pytest.approx(1 - judge.merit(raw))
    assert fits == [3] * 4 + [4] * 4


def test_a_hopeless_plan_stops_after_one_fold(ratio, judge, fits):
    only_noise = (DELETED, DELETED, ())
    assert judge.lead(only_noise, ratio.actions.raw_plan) < -0.5
    assert fits.count(1) == 1
    assert only_noise not in judge.scores


def test_a_plan_that_deletes_everything_scores_as_a_guess(judge):
    assert judge.merit((DELETED,) * 3) == pytest.approx(0, abs=0.01)
