import math
import time

import pytest

from nfs_automl.integrations.autosklearn.allowance import TrialShare, seconds_wanted


def test_outside_a_trial_only_the_size_of_the_table_bounds_a_search():
    assert TrialShare().seconds_left() == math.inf
    assert seconds_wanted(10, 1.0) < seconds_wanted(10_000, 1.0) < seconds_wanted(10**9, 1.0) == 30


def test_the_folds_of_a_trial_draw_on_one_share(set_alarm):
    share = TrialShare()
    set_alarm(1000)
    first = share.seconds_left()
    time.sleep(0.2)
    assert first == pytest.approx(400, abs=5)
    assert share.seconds_left() <= first - 0.2


def test_a_new_trial_gets_a_new_share(set_alarm):
    share = TrialShare()
    set_alarm(10)
    share.seconds_left()
    set_alarm(1000)
    assert share.seconds_left() == pytest.approx(400, abs=5)
