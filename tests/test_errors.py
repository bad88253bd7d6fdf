import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from nfs_automl.errors import LeakWarning, NothingAddedWarning, muted, warn


def test_muting_holds_for_its_categories_thread_and_block_alone():
    with pytest.warns(UserWarning, match="heard") as heard:  # noqa: PT031
        filters = list(warnings.filters)
        with muted(LeakWarning), ThreadPoolExecutor(1) as pool:
            warn("silent", LeakWarning)
            warn("heard: another kind", NothingAddedWarning)
            pool.submit(warn, "heard: another thread", LeakWarning).result()
            assert warnings.filters == filters
        warn("heard: later", LeakWarning)
    assert len(heard) == 3
    assert heard[0].filename == __file__
