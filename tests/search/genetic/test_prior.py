from random import Random

from nfs_automl.search.genetic.prior import Prior
from nfs_automl.search.genetic.products import ONE, Power, Product, Wave, multiply


def lineage(prior, length=500):
    products = [prior.draw_product() for _ in range(length)]
    return products + [prior.mutate(product) for product in products]


def test_no_draw_or_mutant_is_empty_even_when_powers_often_cancel():
    assert ONE not in lineage(Prior(["x"], Random(0), max_power=1, trigonometric=False))


def test_the_polynomial_basis_has_no_waves():
    products = lineage(Prior(["x", "y"], Random(0), trigonometric=False))
    assert not any(product.waves for product in products)


def test_waves_nest_and_keep_to_the_frequencies_allowed():
    products = lineage(Prior(["x", "y"], Random(0), max_frequency=2))
    waves = [wave for product in products for wave in product.waves]
    assert {wave.frequency for wave in waves} == {0.5, 1, 2}
    assert any(wave.argument.waves for wave in waves)


def test_longer_products_cost_more_bits():
    x, cube = Product((Power("x", 1),)), Product((Power("x", 3),))
    slow, fast = (Product(waves=(Wave("sin", frequency, cube),)) for frequency in (1.0, 5.0))
    bits = list(map(Prior(["x"], Random(0)).bits, [x, cube, slow, fast, multiply(fast, x)]))
    assert bits == sorted(set(bits))
