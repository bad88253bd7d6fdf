from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nfs_automl.files.dates import are_dates, parse_dates
from nfs_automl.files.options import DateOrder

SPELLINGS = [
    ("%Y/%m/%d %H:%M", None),
    ("%d %b %Y, %H:%M", None),
    ("%A, %B %d, %Y %I:%M %p", None),
    ("%d%b%Y:%H:%M:%S", None),
    ("%a %b %d %H:%M:%S %Y", None),
    ("%Y年%m月%d日 %H:%M", None),
    ("%d.%m.%Y %H:%M:%S", DateOrder.DMY),
    ("%m/%d/%y %I:%M:%S%p", DateOrder.MDY),
    ("%y-%m-%dT%H:%M", DateOrder.YMD),
]


def parse(texts, order=None):
    spelt = parse_dates(pa.array(texts, pa.large_string()), order).to_pylist()
    return [text and pd.Timestamp(text) for text in spelt]


@pytest.mark.parametrize(("spelling", "order"), SPELLINGS)
@settings(derandomize=True, deadline=None, max_examples=4)
@given(st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2060, 1, 1)), min_size=10))
def test_any_time_is_read_back(spelling, order, times):
    times = [time.replace(second=0, microsecond=0) for time in times]
    assert parse([time.strftime(spelling) for time in times], order) == times


def test_an_offset_is_kept():
    assert [time.isoformat() for time in parse(["1st Sept 2024 9:30 +0530"])] == [
        "2024-09-01T09:30:00+05:30"
    ]


@pytest.mark.parametrize(
    "text", ["31/02/2024", "3 März 2024", "2024-01-31 10:00 CST", "31/01/2024 10.30", "Jan-24"]
)
def test_a_date_that_cannot_be_read_is_still_seen_as_one(text):
    assert parse([text], DateOrder.DMY) == [None]
    assert are_dates(pa.array([text])).to_pylist() == [True]


def test_other_things_with_three_parts_are_not_dates():
    texts = ["555-123-4567", "10.0.0.1", "1.2.3", "1,234,567", "12 Main Street"]
    assert are_dates(pa.array(texts)).true_count == 0
