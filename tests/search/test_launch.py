"""The time budget, Ctrl-C and forking."""

import json
import os
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from sklearn.ensemble import RandomForestRegressor

from nfs_automl import NeuralFeatureSearch, NothingAddedWarning
from nfs_automl.search.engine import Engine

PRELUDE = """
import json, multiprocessing, sys, time
import numpy as np
from nfs_automl import NeuralFeatureSearch
X = np.random.default_rng(0).uniform(1, 2, (6000, 10))
y = X[:, 0] / X[:, 1] - X[:, 2] * X[:, 3]
"""
TIMED_FIT = """
time.monotonic = time.process_time  # so that other work on the machine does not count
start = time.monotonic()
search = NeuralFeatureSearch(time_budget=float(sys.argv[1]), effort=1000, random_state=0).fit(X, y)
print(json.dumps([time.monotonic() - start, len(search.features_)]))
"""
FORKED_FIT = """
def fit():
    search = NeuralFeatureSearch(n_jobs=2, effort=0.2, random_state=0).fit(X[:1000], y[:1000])
    return search.features_.formula.tolist()
import lightgbm, torch
lightgbm.LGBMRegressor(n_estimators=3, n_jobs=2, verbosity=-1).fit(X, y)
torch.ones(500, 500) @ torch.ones(500, 500)
in_parent = fit()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(json.dumps([in_parent, pool.apply_async(fit).get(120)]))
"""


def run(script, *arguments, **environment):
    command = [sys.executable, "-c", PRELUDE + script, *map(str, arguments)]
    return json.loads(subprocess.check_output(command, env={**os.environ, **environment}))


def test_the_budget_covers_compiling_and_then_imports(tmp_path):
    seconds, added = run(TIMED_FIT, 20, NUMBA_CACHE_DIR=str(tmp_path))
    assert seconds <= 20
    assert added
    assert list(tmp_path.rglob("*.nbi"))
    assert run(TIMED_FIT, 2, NUMBA_CACHE_DIR=str(tmp_path))[0] <= 2


@pytest.mark.usefixtures("orders_search")  # for the libraries that it loads
@pytest.mark.parametrize("estimator", [None, RandomForestRegressor(30)])
def test_the_budget_holds_on_a_large_table(make_people, estimator, monkeypatch):
    # On the processor's time, so that other work on the machine does not count.
    monkeypatch.setattr("nfs_automl.clock.time", SimpleNamespace(monotonic=time.process_time))
    X, y = make_people(300_000)
    start = time.process_time()
    NeuralFeatureSearch(time_budget=3, estimator=estimator).fit_transform(X, y)
    assert time.process_time() - start <= 3


def test_a_tiny_budget_adds_nothing_and_says_why(make_people):
    with pytest.warns(NothingAddedWarning, match="time budget"):
        assert NeuralFeatureSearch(time_budget=0.01).fit(*make_people()).features_.empty


def test_ctrl_c_leaves_the_best_so_far(make_people, monkeypatch):
    one_round = Engine._round

    def then_interrupt(*arguments, **options):
        one_round(*arguments, **options)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Engine, "_round", then_interrupt)
    search = NeuralFeatureSearch(random_state=0)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        search.fit(*make_people())
    signal.signal(signal.SIGINT, previous)
    assert search.features_.formula[0] == "weight / height^2"


def test_a_forked_process_fits_after_its_parent_used_threads():
    in_parent, in_child = run(FORKED_FIT)
    assert in_parent
    assert in_child == in_parent
