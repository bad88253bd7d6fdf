from random import Random

import numpy as np
import pandas as pd
import pytest

from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import Power, Product, Wave
from nfs_automl.search.genetic.sample import Sample
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table


@pytest.fixture
def chessboard():
    """A sample whose class is the colour of a point's unit square."""
    frame = pd.DataFrame(np.random.default_rng(0).uniform(0, 100, (600, 2)), columns=["x", "y"])
    labels = np.floor(frame).sum(axis=1).to_numpy(int) % 2
    return Sample(Table(frame, infer_columns(frame)), labels)


@pytest.fixture
def solution():
    """The product that separates the chessboard's classes."""
    return Product(waves=tuple(Wave("sin", 1.0, Product((Power(name, 1),))) for name in "xy"))


@pytest.fixture
def prior():
    return Prior(["x", "y"], Random(0))
