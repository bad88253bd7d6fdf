import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nfs_automl.search.returns import lambda_returns


@given(st.lists(st.floats(-5, 5), min_size=1, max_size=7), st.floats(0, 1), st.floats(0.5, 1))
def test_it_follows_the_equations(rewards, decay, discount):
    def k_step(t, k):
        return sum(discount**j * reward for j, reward in enumerate(rewards[t : t + k + 1]))

    steps = range(len(rewards))
    expected = [(1 - decay) * sum(decay**k * k_step(t, k + 1) for k in steps) for t in steps]
    assert_allclose(lambda_returns(np.array(rewards), decay, discount, False), expected, atol=1e-9)


def test_the_decay_runs_from_one_step_ahead_to_the_whole_rule():
    rewards = np.array([1.0, 10, 100])
    assert_allclose(lambda_returns(rewards, 0, discount=1), [11, 110, 100])
    assert_allclose(lambda_returns(rewards, 1, discount=1), [111, 110, 100])
