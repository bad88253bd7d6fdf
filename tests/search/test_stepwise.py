import numpy as np
import pytest

from nfs_automl.search.stepwise import forward_selection


def test_each_step_is_the_one_that_refitting_every_choice_finds():
    rng = np.random.default_rng(0)
    terms, target = rng.normal(size=(40, 6)) @ rng.normal(size=(6, 6)), rng.normal(size=40)

    def error(columns):
        return np.linalg.lstsq(terms[:, columns], target, rcond=None)[1][0]

    chosen, left = [], target @ target
    for best, gain in forward_selection(terms, target, ridge=1e-12):
        assert best == min({*range(6)} - {*chosen}, key=lambda other: error([*chosen, other]))
        chosen.append(best)
        left -= gain
        assert left == pytest.approx(error(chosen))
    assert len(chosen) == 6
