"""These tests need the real auto-sklearn: `make test-autosklearn` builds it and runs them."""

import signal

import numpy as np
import pandas as pd
import pytest

from nfs_automl.integrations.autosklearn.registration import SLOTS


def forget_registrations():
    for step, component in SLOTS.values():
        added = getattr(step, "additional_components", None) or step._addons
        added.components.clear()
        component.registration = None


@pytest.fixture(autouse=True)
def _unregister_afterwards():
    yield
    forget_registrations()


@pytest.fixture(scope="session")
def loans():
    """A table, and the log of the ratio that decides its labels."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.lognormal(0, 1, 600) for name in ("debt", "income", "savings")})
    X["region"] = pd.Categorical(rng.choice(["north", "south", "west"], len(X)))
    X.loc[::15, "savings"] = np.nan
    return X, np.log(X["debt"] / X["income"]).to_numpy()


@pytest.fixture
def set_alarm():
    """Set the timer with which auto-sklearn ends a trial."""
    previous = signal.signal(signal.SIGALRM, signal.SIG_IGN)
    yield signal.alarm
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)
