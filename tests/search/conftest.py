import numpy as np
import pytest

from nfs_automl.clock import Clock
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.workbench import Workbench
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table
from nfs_automl.table.target import read_target


def _bench(frame, y=None, operators=None, max_order=5):
    target = read_target(np.arange(len(frame)) if y is None else y, len(frame), "regression")
    table = Table(frame, infer_columns(frame), target, identity=frame.columns)
    return Workbench(table, table.usable, resolve_operators(operators), max_order, Clock())


@pytest.fixture(scope="session")
def make_bench():
    return _bench
