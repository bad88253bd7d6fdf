"""The verdict is the figure that a user would compute, and its interval means what it says."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer, mean_absolute_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import LinearSVC

from nfs_automl.clock import Clock
from nfs_automl.formulas.arithmetic import MODULO, MULTIPLY, SIN
from nfs_automl.formulas.formula import apply, column
from nfs_automl.report.comparison import compare
from nfs_automl.report.trial import Rows, plan_trial

PRODUCT, USELESS = apply(MULTIPLY, column("a"), column("b")), apply(SIN, column("c"))


def make(rows, seed, classes=None):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    y = X.a + 2 * X.a * X.b + rng.normal(size=rows)
    return Rows(X, y if classes is None else pd.qcut(y, len(classes), list(classes)).astype(str))


def plan(search, unseen, train=None):
    return plan_trial(search.feature_set_, search.summary_, unseen, train, Clock())


def measure(search, unseen, train=None):
    trial = plan(search, unseen, train)
    return compare(trial, search.feature_set_, search.estimator, search.scoring, 1, Clock())


def by_hand(model, X, y, sample_weight=None):
    return -mean_absolute_error(y, model.predict(X), sample_weight=sample_weight)


@pytest.mark.parametrize(
    ("model", "scoring", "classes"),
    [
        (LinearRegression(), "r2", None),
        (LinearRegression(), by_hand, None),
        (LogisticRegression(), "roc_auc", "ny"),
        (LogisticRegression(), "neg_log_loss", "xyz"),
        (LinearSVC(dual=False), "f1_macro", "xyz"),
    ],
)
def test_with_training_rows_the_scores_are_the_users_own(holding, model, scoring, classes):
    train, unseen = make(300, 0, classes), make(200, 1, classes)
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    search = holding([PRODUCT], *train[:2], estimator=model, scoring=scoring)
    result = measure(search, unseen._replace(sample_weight=weights), train)
    for score, prepare in [(result.before, pd.DataFrame), (result.after, search.transform)]:
        model.fit(prepare(train.frame), train.y)
        expected = get_scorer(scoring)(
            model, prepare(unseen.frame), unseen.y, sample_weight=weights
        )
        assert (-score if result.metric.is_loss else score) == pytest.approx(expected, rel=1e-4)
    assert result.gain.direction == "better"


@pytest.mark.parametrize("classes", [None, "ny", "xyz"])
def test_each_feature_is_credited_with_its_own_gain(holding, classes):
    X = make(500, 0).frame.assign(one=1.0)
    y = X.a * X.b % 1  # trees cannot learn this from the inputs
    y = y if classes is None else pd.qcut(y, len(classes), list(classes))
    result = measure(holding([USELESS, apply(MODULO, PRODUCT, column("one"))], X, y), Rows(X, y))
    assert result.after < result.before
    assert [gain.direction == "better" for gain in result.alone] == [False, True]


@pytest.mark.parametrize("with_training", [False, True])
def test_the_interval_covers_the_true_gain(holding, with_training):
    search = holding([PRODUCT], *make(99, 0)[:2], estimator=LinearRegression())
    train = make(400, 99) if with_training else None
    gains = [measure(search, make(200, seed), train).gain for seed in range(30)]
    truth = np.sqrt(5) - 1
    assert np.mean([gain.low < truth < gain.high for gain in gains]) >= 0.9
    assert all(gain.direction == "better" for gain in gains)


def test_useless_features_are_seldom_said_to_help(holding):
    search = holding([apply(MULTIPLY, column("c"), column("b"))], *make(99, 0)[:2])
    gains = [measure(search, make(80, seed), make(200, 99 + seed)).gain for seed in range(20)]
    assert sum(gain.direction == "better" for gain in gains) <= 1


def test_a_budget_does_not_change_a_forest_but_can_stop_it_half_grown(holding):
    forest, train = RandomForestRegressor(n_estimators=9), make(200, 0)
    search = holding([PRODUCT], *train[:2], estimator=forest)
    trial, clock = plan(search, make(100, 1), train), Clock(3600)
    timed = compare(trial, search.feature_set_, forest, None, 1, clock)
    assert timed.gain == measure(search, make(100, 1), train).gain

    clock, sizes = Clock(3600), []

    class SlowForest(RandomForestRegressor):
        def fit(self, X, y):
            sizes.append(self.n_estimators)
            clock.stop()
            return super().fit(X, y)

    stopped = compare(trial, search.feature_set_, SlowForest(), None, 1, clock)
    assert (stopped.obstacle, sizes) == ("the time budget ran out", [5])


def test_a_model_is_never_scored_on_a_group_that_it_trained_on(holding):
    X, y = (part.iloc[np.arange(400) // 8] for part in make(50, 0)[:2])
    groups = np.arange(400) // 8
    search = holding([], X, y, estimator=KNeighborsRegressor(1))
    assert measure(search, Rows(X, y)).before < 0.01
    assert measure(search, Rows(X, y, groups=groups)).before > 1


def test_a_scorer_that_asks_the_model_for_its_score_gets_it_out_of_fold(holding):
    rows, nearest = make(200, 0), KNeighborsRegressor(1)
    own, named = (
        measure(holding([], *rows[:2], estimator=nearest, scoring=scoring), rows).before
        for scoring in (lambda model, X, y: model.score(X, y), "r2")
    )
    assert own == named < 0.9


def test_after_a_grouped_fit_consecutive_rows_stay_together(holding):
    rows = make(300, 0)
    search = holding([], *rows[:2], groups=np.arange(300) // 5)
    tests = [test.tolist() for _, test in plan(search, rows).splits]
    assert tests == np.arange(300).reshape(5, 60).tolist()


@pytest.mark.parametrize("with_training", [False, True])
def test_rare_and_new_classes_are_left_out_and_counted(holding, with_training):
    train, unseen = make(200, 0, "xyz"), make(200, 1, "xyz")
    train.y[0], unseen.y[0], unseen.y[1] = "old", "new", None
    search = holding([PRODUCT], *train[:2], scoring="neg_log_loss")
    train = train if with_training else None
    assert plan(search, unseen, train).rare_rows == 1 + with_training
    assert np.isfinite(measure(search, unseen, train).gain).all()
