"""Libraries are limited while a search runs, and every thread has its own settings afterwards."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from nfs_automl import NeuralFeatureSearch
from nfs_automl.search.threads import one_thread, worker_pool

FIRST_USE_OF_TORCH = """
import sys
from concurrent.futures import ThreadPoolExecutor
import lightgbm, numpy as np, nfs_automl
X = np.random.default_rng(0).uniform(1, 2, (100, 4))
exec(sys.argv[1])
import torch
print(torch.__config__.parallel_info())
print(ThreadPoolExecutor(1).submit(torch.__config__.parallel_info).result())
"""
FORKED = """
import os
from nfs_automl.search import threads
threads._shared.lock.acquire()
if os.fork():
    os._exit(os.wait()[1] != 0)
with threads.one_thread():
    pass
"""


def thread_counts():
    counts = {"torch": torch.get_num_threads()}
    return counts | {library["filepath"]: library["num_threads"] for library in threadpool_info()}


def on_new_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


@pytest.fixture(autouse=True)
def _three_threads():
    """A limit that was left behind could not be seen on one core."""
    torch.get_num_threads()
    with threadpool_limits(3):
        yield


def test_workers_and_their_caller_start_no_threads():
    with one_thread(), worker_pool(2) as pool:
        counts = [thread_counts(), pool.submit(thread_counts).result()]
    assert {count for of_thread in counts for count in of_thread.values()} == {1}


def test_limits_that_overlap_leave_nothing_behind():
    before = thread_counts(), on_new_thread(thread_counts)
    entered, first_ended = threading.Event(), threading.Event()

    def outlast():
        with one_thread():
            with threadpool_limits(1, "blas"):  # as some estimators do
                entered.set()
                first_ended.wait()
            during = torch.get_num_threads()
        return during, thread_counts()

    with ThreadPoolExecutor(1) as pool:
        with one_thread():
            later = pool.submit(outlast)
            entered.wait()
        first_ended.set()
    during, after = later.result()
    assert during == 1
    assert (thread_counts(), after) == before
    assert on_new_thread(thread_counts) == before[1]


def test_a_child_forked_while_another_thread_sets_its_limits_can_set_its_own():
    subprocess.run([sys.executable, "-W", "ignore", "-c", FORKED], check=True, timeout=120)


def test_a_fit_that_is_the_first_to_use_torch_leaves_its_defaults():
    def settings_after(statement):
        command = [sys.executable, "-W", "ignore", "-c", FIRST_USE_OF_TORCH, statement]
        return subprocess.check_output(command, env={**os.environ, "OMP_NUM_THREADS": "2"})

    untouched = settings_after("")
    paper = "PaperFeatureSearch(n_epochs=1, n_samples=2, max_order=1, cv=2)"
    for search in "NeuralFeatureSearch(effort=0.1)", paper:
        assert settings_after(f"nfs_automl.{search}.fit(X, X[:, 0] / X[:, 1])") == untouched


def test_global_state_is_left_alone_even_by_two_fits_at_once(make_people):
    def fit(estimator):
        NeuralFeatureSearch(estimator=estimator, effort=0.3).fit(*make_people(300))

    def global_state():
        legacy = np.random.get_state()[1].tolist()  # noqa: NPY002
        return legacy, torch.get_rng_state().tolist(), thread_counts()

    before = global_state()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(fit, RandomForestRegressor(5))
        fit(None)
        other.result()
    assert global_state() == before
