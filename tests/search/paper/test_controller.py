import numpy as np
import torch

from nfs_automl.search.paper.actions import DELETED, tailor
from nfs_automl.search.paper.controller import Controller


def controller(columns=2, actions=4, steps=2):
    return Controller(columns, actions, steps, np.random.default_rng(0))


def test_the_gradient_is_equation_5():
    # An untrained policy is uniform, so d log P(a) / d bias[b] is [a = b] - 1/4. With m = 2,
    # column 0 has returns 1, 2, 3, 4 on actions 0, 1, 1, 1: ((1, 9, 0, 0) - 10/4) / 2,
    # and column 1 has returns -2, 0, 6, 0 on actions 2, 3, 3, 0: ((0, 0, -2, 6) - 4/4) / 2.
    policy = controller()
    actions = np.array([[[0, 1], [2, 3]], [[1, 1], [3, 0]]])
    returns = np.array([[[1, 2], [-2, 0]], [[3, 4], [6, 0]]])
    (gradient,) = torch.autograd.grad(policy.objective(actions, returns), policy.bias)
    np.testing.assert_allclose(
        gradient[:, 0], [[-0.75, 3.25, -1.25, -1.25], [-0.5, -0.5, -1.5, 2.5]], rtol=1e-6
    )


def test_it_learns_an_action_that_depends_on_the_one_before():
    policy = controller()
    for _ in range(100):
        actions = policy.sample(64)
        returns = np.zeros(actions.shape)
        returns[..., 1] = (actions[..., 0] == actions[..., 1]) - 0.5
        policy.learn(actions, returns)
    first, second = policy.sample(500)[:, 0].T
    assert (first == second).mean() > 0.9
    assert len(set(first)) == 4


def test_each_column_has_a_network_of_its_own():
    policy = controller()
    actions = policy.sample(16)
    returns = np.zeros(actions.shape)
    returns[:, 0] = actions[:, 0] == 2
    before = policy.log_probabilities(actions).detach()
    policy.learn(actions, returns)
    after = policy.log_probabilities(actions).detach()
    assert not torch.equal(before[:, 0], after[:, 0])
    assert torch.equal(before[:, 1], after[:, 1])


def test_after_imitation_it_writes_a_plan_often_but_not_always():
    policy, plan = controller(columns=3, actions=40, steps=3), ((7, 21, 30), (), DELETED)
    policy.imitate(plan, check=lambda: None)
    samples = policy.sample(300).tolist()
    shares = [np.mean([tailor(s[at]) == rule for s in samples]) for at, rule in enumerate(plan)]
    assert min(shares) > 0.2
    assert shares[0] < 0.9
