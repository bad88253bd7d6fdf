import numpy as np
import pandas as pd
import pytest

from nfs_automl.search.genetic.products import Power, Product, Wave
from nfs_automl.search.genetic.sample import Sample, stratified_order
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table


def values(x, product):
    table = Table(pd.DataFrame({"x": x}), [Column("x", "continuous")])
    return Sample(table, np.arange(len(x)) % 2).matrix([product])[0]


def wave(function, exponent=1):
    return Product(waves=(Wave(function, 1.0, Product((Power("x", exponent),))),))


def test_any_first_part_holds_every_class_in_proportion():
    labels = np.repeat([0, 1, 2], [800, 199, 1])
    order = stratified_order(labels, np.random.default_rng(0))
    assert sorted(order) == list(range(1000))
    assert np.bincount(labels[order[:100]]) == pytest.approx([79, 20, 1], abs=1)


def test_a_wave_that_only_rounding_moves_is_blank():
    whole = np.arange(50.0)
    assert np.sin(np.pi * whole).any()
    assert not values(whole, wave("sin")).any()
    np.testing.assert_allclose(values(whole, wave("cos")), (-1) ** whole)


def test_a_wave_past_the_precision_of_float64_is_blank():
    x = np.random.default_rng(0).uniform(0, 1e4, 50)
    assert values(x, wave("sin", 3)).any()
    assert not values(x, wave("sin", 4)).any()


def test_undefined_values_take_the_mean():
    reciprocal = Product((Power("x", -1),))
    assert values([1, 2, 0, np.nan], reciprocal).tolist() == [1, 0.5, 0.75, 0.75]
