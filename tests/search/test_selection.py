from functools import reduce

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nfs_automl.clock import Clock
from nfs_automl.formulas.arithmetic import SQUARE
from nfs_automl.formulas.formula import apply, column
from nfs_automl.search.booster import Booster
from nfs_automl.search.objective import Objective
from nfs_automl.search.selection import Selector, compare
from nfs_automl.search.threads import worker_pool
from nfs_automl.search.validation import plan_validation


def test_the_comparison_is_a_paired_t_test():
    before, after = np.random.default_rng(0).exponential(size=(2, 50))
    assert compare([before], [after]).t == pytest.approx(stats.ttest_rel(before, after).statistic)


def test_a_fall_is_measured_against_the_room_to_improve():
    errors, fewer = np.random.default_rng(0).uniform(0, 0.1, (2, 50))
    as_accuracy = compare([errors - 1], [fewer - 1])
    assert as_accuracy == pytest.approx(compare([errors], [fewer]))


def test_blocks_that_a_metric_cannot_score_prove_nothing():
    assert compare([np.array([1.0, np.nan])], [np.array([0.0, 0.0])]).t == 0


def test_capping_lets_the_many_outweigh_one_wild_row():
    before = np.random.default_rng(0).exponential(size=1000)
    after = np.r_[0.9 * before[:-1], 80]
    assert compare([before], [after]).t < 1 < 10 < compare([before], [after], uncapped=0.99).t


@pytest.fixture
def passes(make_bench):
    """Whether the gate keeps a formula whose fall in loss has a given t, in every fold."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(4000)})
    table = make_bench(frame, frame.x).table
    validation = plan_validation(table.target, np.arange(4000), None, rng)
    noise = stats.zscore(rng.normal(size=(4, 1000)), axis=1)

    def passes(t, steps=1, failed_rounds=0, unseen_t=None):
        falls = noise + t / np.sqrt(4000)
        if unseen_t is not None:
            falls[-1] = noise[-1] + unseen_t / np.sqrt(1000)
        formula = reduce(lambda inner, _: apply(SQUARE, inner), range(steps), column("x"))
        with worker_pool(1) as pool:
            booster = Booster(table, table.usable, Objective(table.target), Clock(), pool)
            selector = Selector(lambda trial: list(1 - len(trial) * falls), booster, validation)
            for _ in range(failed_rounds):
                selector.note_failed_round()
            return list(selector.improvements({formula: 1.0})) == [[formula]]

    return passes


def test_a_failed_round_raises_the_bar_for_the_first_success(passes):
    assert passes(1.2)
    assert not passes(1.2, failed_rounds=2)


def test_more_steps_need_more_proof(passes):
    assert passes(1.5, steps=2)
    assert not passes(1.5, steps=60)
    assert passes(2, steps=60)


def test_the_unseen_rows_can_overrule_the_searched(passes):
    assert passes(4, steps=20, unseen_t=0)
    assert not passes(4, steps=20, unseen_t=-1)
