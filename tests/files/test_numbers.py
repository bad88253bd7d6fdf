import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nfs_automl.files.numbers import parse_numbers, plain_numbers
from nfs_automl.files.options import Decimal

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def parse(texts, decimal=Decimal.POINT):
    return parse_numbers(pa.array(texts, pa.large_string()), decimal).to_pylist()


@pytest.mark.parametrize(
    "text",
    ["-1234.5", "−1,234.5", "(1,234.50)", "1234.5-", "-$1,234.5", "-1 234.5 €", "-1.2345E+3"],
)
def test_spellings(text):
    assert parse([text]) == [-1234.5]
    assert parse([text.translate(str.maketrans(".,", ",."))], Decimal.COMMA) == [-1234.5]


@pytest.mark.parametrize("text", ["1,5", "0,123", "1,2345", "1.2.3", "12%", "5 kg", "0x1F", "<5"])
def test_not_numbers(text):
    assert parse([text]) == [None]
    assert plain_numbers(pa.array([text])) is None


def test_amounts_in_two_currencies_are_not_mixed():
    assert parse(["$5", "€5", "6"]) == [5, None, 6]


@seeded
@given(st.floats(allow_nan=False), st.sampled_from(["{!r}", "{:,}", "{:.17e}"]))
def test_any_float_is_read_exactly(value, spelling):
    text = spelling.format(value)
    assert parse([text]) == [value]
    assert parse([text.translate(str.maketrans(".,", ",."))], Decimal.COMMA) == [value]


@seeded
@given(st.lists(st.text("0123456789.,-+e ()$x", max_size=9), min_size=20, max_size=20))
def test_the_fast_and_the_thorough_way_agree(texts):
    parse(texts, Decimal.COMMA)
    for text, number in zip(texts, parse(texts)):
        plain = plain_numbers(pa.array([text]))
        assert plain is None or plain.to_pylist() == [number]
