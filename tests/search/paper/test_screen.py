import pytest

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.search.paper.actions import DELETED
from nfs_automl.search.paper.screen import Screen


def test_a_useful_feature_leads_and_a_harmful_deletion_trails(ratio):
    raw = ratio.actions.raw_plan
    assert ratio.screen.lead(ratio.solution, raw) > 0.05
    assert ratio.screen.lead((DELETED, (), ()), raw) < -0.05


def test_importances_tell_inputs_from_features(ratio):
    inputs, features = ratio.screen.importances(ratio.solution)
    assert inputs.argmin() == 2
    assert features[0] > inputs.max()
    assert not features[1:].any()


def test_the_clock_stops_the_binning_of_a_table(ratio):
    table = ratio.table
    with pytest.raises(OutOfTime):
        Screen(table, table.usable, ratio.actions, None, ratio.splits, Clock(0), ratio.rng)


def test_reseeding_changes_a_merit_a_little(ratio):
    before = ratio.screen.merit(ratio.solution)
    ratio.screen.reseed()
    assert 0 < abs(ratio.screen.merit(ratio.solution) - before) < 0.03
