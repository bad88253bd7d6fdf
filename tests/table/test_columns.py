import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from nfs_automl import InputError
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table
from nfs_automl.table.values import Kind, hash_numbers, hash_texts


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series([1.0, np.inf, 3.0]),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, None, 3], dtype="int32[pyarrow]"),
        pd.Series([1, None, 3], dtype=object),
        pd.Series([" 1", "N/A", "3.0"]),
        pd.Series([1, None, 3], dtype="category"),
        pd.to_timedelta(pd.Series([1, None, 3]), "s"),
    ],
)
def test_numbers_are_the_same_in_any_dtype(cells):
    assert_array_equal(Column("x", "continuous").read(cells, Kind.NUMBERS), [1, np.nan, 3])


def test_a_cell_that_is_no_number_is_named():
    with pytest.raises(InputError, match=r"'price'.*row 8 holds '12 kg'"):
        Column("price", "continuous").read(pd.Series(["1", "12 kg"], [7, 8]), Kind.NUMBERS)


@pytest.mark.parametrize("textual", [False, True])
@pytest.mark.parametrize("dtype", ["float64", "Int64", "category", "object"])
def test_keys_are_the_same_in_any_dtype(textual, dtype):
    column = Column("zip", "categorical", textual)
    expected = column.read(pd.Series(["7", None, "98101"]), Kind.KEYS).hashes
    cells = pd.Series([7, None, 98101]).astype(dtype)
    assert_array_equal(column.read(cells, Kind.KEYS).hashes, expected)
    assert len(set(expected)) == 3


def test_spaces_and_the_encoding_of_accents_do_not_make_a_new_key():
    cells = pd.Series(["caf\u00e9", " cafe\u0301 "])
    assert len(set(Column("x", "categorical", textual=True).read(cells, Kind.KEYS).hashes)) == 1


@pytest.mark.parametrize("categories", [10, 1000])
def test_unused_categories_do_not_change_a_key(categories):
    column, cells = Column("zip", "categorical", textual=True), pd.Series([7, None, 3, 7])
    stored = cells.astype(pd.CategoricalDtype(range(categories)))
    assert_array_equal(column.read(stored, Kind.KEYS).hashes, column.read(cells, Kind.KEYS).hashes)


def test_padded_codes_stay_apart():
    keys = Column("code", "categorical", textual=True).read(pd.Series(["007", "7"]), Kind.KEYS)
    assert keys.hashes[0] != keys.hashes[1]


@given(st.lists(st.floats(-1e6, 1e6, width=32), min_size=1), st.sampled_from(["f4", "f8"]))
def test_number_hashes_survive_a_csv_round_trip(values, dtype):
    frame = pd.DataFrame({"x": np.array(values, dtype)})
    back = pd.read_csv(io.StringIO(frame.to_csv(index=False)))
    assert_array_equal(hash_numbers(back.x.to_numpy(float)), hash_numbers(frame.x.to_numpy(float)))


def test_hashes_never_change_because_saved_files_hold_them():
    assert hash_texts(["red"]).tolist() == [6693705010251630701]
    assert hash_numbers(np.array([7.0])).tolist() == [3955498375465532209]


def test_row_hashes_never_change_because_they_pick_saved_folds():
    times = pd.to_datetime([1.5, None, 1e9], unit="s")
    frame = pd.DataFrame({"x": [0.1, -0.0, None], "key": ["a", None, "b"], "at": times})
    columns = Column("x", "continuous"), Column("key", "categorical", True), Column("at", "time")
    expected = [497509225368333032, 4044836095705667714, 686670959277578742]
    assert Table(frame, columns, identity=list(frame)).row_hashes().tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        pd.Series(pd.to_datetime(["2024-07-01 14:30", None]).tz_localize("Europe/Paris")),
        pd.Series(pd.to_datetime(["2024-07-01 12:30", None]).tz_localize("UTC").as_unit("s")),
        pd.Series(pd.to_datetime(["2024-07-01 14:30", None])),
        pd.Series(["2024-07-01T12:30:00Z", None]),
        pd.Series(["2024-07-01 14:30", "n/a"]),
    ],
)
def test_times_are_read_on_the_wall_clock_of_the_fit(cells):
    times = Column("at", "time", zone="Europe/Paris").read(cells, Kind.TIMES)
    noon = pd.Timestamp("2024-07-01 12:30").timestamp()
    assert_array_equal([times.instant, times.local], [[noon, np.nan], [noon + 7200, np.nan]])


@pytest.mark.parametrize("cells", [["a, b|a", None, ""], [["a", "b", "a"], None, []]])
def test_tokens_come_from_text_or_lists(cells):
    tokens = Column("tags", "multi_value", textual=True).read(pd.Series(cells), Kind.TOKENS)
    assert tokens.names.tolist() == ["a", "b"]
    assert tokens.counts.toarray().tolist() == [[2, 1], [0, 0], [0, 0]]
