import numpy as np
import pytest

from nfs_automl.search.paper.search import step_returns


def test_literal_returns_are_equations_1_to_3():
    # V = 0.5, 0.6, 0.4, 0.7 gives R = 0.1, -0.2, 0.3. With γ = 0.99, the k-step returns for
    # k = 1, 2, 3 are (-0.098, 0.19603, 0.19603), (0.097, 0.097, 0.097) and (0.3, 0.3, 0.3),
    # and λ = 0.4 weighs them by 0.6, 0.24 and 0.096.
    returns = step_returns(np.array([[0.5, 0.6, 0.4, 0.7]]), trace_decay=0.4, literal=True)
    assert returns[0] == pytest.approx([0.00706608, 0.090792, 0.2808])


def test_default_returns_are_relative_to_the_other_samples():
    scores = np.array([[0.5, 0.4], [0.5, 0.2]])
    assert step_returns(scores, 0.4, literal=False)[:, 0] == pytest.approx([1, -1])


def test_a_lone_sample_keeps_its_sign_and_equal_samples_teach_nothing():
    assert step_returns(np.array([[0.5, 0.4]]), 0.4, literal=False)[0] == pytest.approx([-1])
    assert not step_returns(np.full((3, 4), 0.5), 0.4, literal=False).any()
