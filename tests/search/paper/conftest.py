from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from nfs_automl.clock import Clock
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.paper.actions import Actions
from nfs_automl.search.paper.screen import Screen
from nfs_automl.search.validation import deal_folds
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target


@pytest.fixture
def ratio():
    """A table whose label is a / b, with the parts of a search on it."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(1, 2, (200, 3)), columns=["a", "b", "noise"])
    table = Table(frame, infer_columns(frame), read_target(frame.a / frame.b, len(frame)))
    actions = Actions(resolve_operators(["square", "add", "divide"]).values(), list(frame))
    splits = deal_folds(table.target, 4, rng)
    over_b = next(action for action, step in actions.steps.items() if step == (2, 1))
    return SimpleNamespace(
        table=table,
        actions=actions,
        splits=splits,
        rng=rng,
        screen=Screen(table, table.usable, actions, None, splits, Clock(), rng),
        solution=((over_b,), (), ()),
    )
