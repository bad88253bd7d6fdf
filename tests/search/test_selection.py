import numpy as np
import pytest
from scipy import stats

from nfs_automl.search.selection import compare


def test_the_comparison_is_a_paired_t_test():
    before, after = np.random.default_rng(0).exponential(size=(2, 50))
    assert compare([before], [after]).t == pytest.approx(stats.ttest_rel(before, after).statistic)


def test_noise_is_measured_against_the_room_to_improve():
    errors, fewer = np.random.default_rng(0).uniform(0, 0.1, (2, 50))
    as_accuracy = compare([errors - 1], [fewer - 1])
    assert as_accuracy == pytest.approx(compare([errors], [fewer]))


def test_blocks_that_a_metric_cannot_score_prove_nothing():
    assert compare([np.array([1.0, np.nan])], [np.array([0.0, 0.0])]).t == 0


def test_capping_lets_the_many_outweigh_one_wild_row():
    before = np.random.default_rng(0).exponential(size=1000)
    after = np.r_[0.9 * before[:-1], 80]
    assert compare([before], [after]).t < 1 < 10 < compare([before], [after], uncapped=0.99).t
