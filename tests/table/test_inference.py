import datetime

import numpy as np
import pandas as pd
import pytest

from nfs_automl import InputError
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.values import Kind

ROWS = np.arange(120)


@pytest.mark.parametrize(
    ("cells", "kind", "ignored"),
    [
        (np.sqrt(ROWS), "continuous", None),
        (ROWS % 2 == 0, "binary", None),
        (np.where(ROWS % 2, "yes", "no"), "binary", None),
        (ROWS % 5, "ordinal", None),
        (pd.Categorical.from_codes(ROWS % 3, ["low", "mid", "high"], True), "ordinal", None),
        (pd.Categorical(ROWS % 40), "categorical", None),
        ([f"00{row % 9}" for row in ROWS], "categorical", None),
        ([f"{row % 70}.5" if row else "n/a" for row in ROWS], "continuous", None),
        ([f"t{row % 3},u{row % 7}" for row in ROWS], "multi_value", None),
        ([[f"t{row % 3}", f"u{row % 7}"] for row in ROWS], "multi_value", None),
        (pd.date_range("2024", periods=120, tz="Asia/Tokyo"), "time", None),
        ([f"2024-01-{row % 28 + 1:02}" for row in ROWS], "time", None),
        ([datetime.date(2024, 1, row % 28 + 1) for row in ROWS], "time", None),
        (pd.date_range("2024", periods=120).strftime("%Y%m%d").astype(int), "time", None),
        (20240101 + ROWS**2, "continuous", None),
        (1.7e9 + ROWS**3, "continuous", None),
        (ROWS + 1000, "continuous", "id-like"),
        ([f"user{row}" for row in ROWS], "categorical", "id-like"),
        (2**62 + ROWS % 9, "categorical", None),
        (ROWS**2, "continuous", None),
        (np.full(120, 3.0), "continuous", "constant"),
        (np.full(120, np.nan), "continuous", "constant"),
        ([None] * 120, "categorical", "constant"),
    ],
)
def test_types(cells, kind, ignored):
    (column,) = infer_columns(pd.DataFrame({"x": cells}))
    assert (column.type, column.ignored) == (kind, ignored)


@pytest.mark.parametrize(("name", "ticks"), [("created_at", 1), ("Timestamp", 1000)])
def test_numbers_that_are_named_as_times_count_from_1970(name, ticks):
    cells = pd.Series((1_700_000_000 + ROWS**3) * ticks, name=name)
    (column,) = infer_columns(cells.to_frame())
    assert column.type == "time"
    assert column.read(cells, Kind.NUMBERS)[0] == 1.7e9


def test_declared_types_win_by_name_or_position():
    frame = pd.DataFrame({"zip": ROWS, "ms": ROWS * 1e6 + 1.7e12, "secret": ROWS})
    zip_code, time, secret = infer_columns(frame, {"zip": "categorical", 1: "time"}, "secret")
    assert (zip_code.type, zip_code.ignored) == ("categorical", None)
    assert (time.type, time.ticks) == ("time", 1000)
    assert secret.ignored == "excluded"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"exclude": ["nope"]}, "exclude names 'nope'"),
        ({"exclude": iter([0])}, "only once. Pass a list"),
        ({"column_types": {"x": "text"}}, "'x' has type 'text'"),
        ({"column_types": {"x": "time"}}, "row 0 holds 'a'"),
        ({"column_types": {"x": "ordinal"}}, "no known order"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        infer_columns(pd.DataFrame({"x": list("abc")}), **settings)


def test_dates_without_dashes_are_dates():
    cells = pd.Series([20240131, None, 20231201])
    (column,) = infer_columns(pd.DataFrame({"day": cells}), {"day": "time"})
    assert column.read(cells, Kind.NUMBERS)[0] == pd.Timestamp("2024-01-31").timestamp()


def test_another_number_among_dates_without_dashes_is_an_unknown_date():
    days = pd.Series(pd.date_range("2024", periods=120).strftime("%Y%m%d").astype(int))
    (column,) = infer_columns(days.to_frame("day"))
    seconds = column.read(pd.Series([19700102, 0, 99999999, 20210230, 20205432.7]), Kind.NUMBERS)
    np.testing.assert_equal(seconds, [86_400, *[np.nan] * 4])
