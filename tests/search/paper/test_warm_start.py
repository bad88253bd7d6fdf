from nfs_automl.clock import Clock
from nfs_automl.search.paper.actions import DELETED, adds_feature
from nfs_automl.search.paper.proposals import Proposer
from nfs_automl.search.paper.warm_start import climb


def finalists(ratio, is_allowed):
    screen, clock = ratio.screen, Clock()
    proposer = Proposer(ratio.table, ratio.actions, screen, 2, clock, ratio.rng)
    return climb(ratio.actions.raw_plan, proposer, screen, screen, is_allowed, range(3), clock)


def test_the_climb_does_at_least_as_well_as_the_planted_formula(ratio):
    best = finalists(ratio, lambda plan: set(plan) != {DELETED})[0]
    assert ratio.screen.lead(best, ratio.solution) > 0
    assert max(map(len, best)) <= 2


def test_it_visits_only_allowed_plans(ratio):
    plans = finalists(ratio, lambda plan: plan[0] == ())
    assert {plan[0] for plan in plans} == {()}
    assert any(map(adds_feature, plans[0]))
