import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nfs_automl.table.values import Keys, distinct_integers, hash_numbers

CLOSE = st.integers(-4, 4)


@given(st.lists(CLOSE) | st.lists(CLOSE | st.integers(-(2**63), 2**63 - 1)))
def test_distinct_integers_whether_close_together_or_not(values):
    codes, distinct = distinct_integers(np.array(values, np.int64))
    assert distinct[codes].tolist() == values
    assert sorted(distinct) == sorted(set(values))


@pytest.mark.filterwarnings("error")
@given(st.lists(CLOSE | st.sampled_from([-0.0, 2.0**24 + 1, -(2.0**63)])) | st.lists(st.floats()))
def test_keys_of_numbers_are_their_hashes(values):
    numbers = np.array(values, float)
    numbers[np.isnan(numbers)] = np.nan  # none that signals
    keys = Keys.from_numbers(numbers)
    assert_array_equal(keys.hashes, hash_numbers(numbers))
    assert len(keys.levels) == len(set(keys.hashes))
