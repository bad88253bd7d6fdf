import pytest

from nfs_automl.formulas.printing import to_text
from nfs_automl.search.genetic.products import ONE, Power, Product, Wave, multiply

X, Y = Product((Power("x", 1),)), Product((Power("y", 1),))
SINE = Product(waves=(Wave("sin", 3.0, multiply(X, X, Y)),))


def test_the_order_of_multiplying_makes_no_new_gene():
    assert multiply(X, SINE, Y, X) == multiply(Y, X, X, SINE)


def test_opposite_powers_cancel():
    assert multiply(X, Product((Power("x", -1),))) == ONE


def test_factors_multiply_back_to_the_product():
    product = multiply(X, X, Y, SINE, SINE)
    assert len(product.factors()) == 4
    assert multiply(*product.factors()) == product


@pytest.mark.parametrize(
    ("frequency", "text"),
    [
        (1.0, "cos(pi * x)"),
        (7.0, "cos(7 * pi * x)"),
        (1 / 3, "cos(pi / 3 * x)"),
        (1.5, "cos(4.71238898038 * x)"),
    ],
)
def test_a_frequency_prints_in_terms_of_pi(frequency, text):
    assert to_text(Wave("cos", frequency, X).to_formula()) == text
