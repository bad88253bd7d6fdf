import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from nfs_automl import InputError
from nfs_automl.files.options import DateOrder, Decimal, ReadOptions
from nfs_automl.files.reading import open_table, read_whole
from nfs_automl.files.typed import TypedReader
from nfs_automl.table.columns import Column
from nfs_automl.table.inference import infer_columns


def table(*cells, separator=";"):
    """A file whose column x holds these cells, from row 2."""
    return f"x{separator}y\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells)


def read_typed(source, column):
    return pd.concat(frame for _, frame in TypedReader(source, [column]))[column.name]


@pytest.mark.parametrize("mark", ["", "n/a", "N/a", "NULL", "-", "?", "#N/A"])
def test_a_missing_mark_leaves_numbers_and_dates_as_they_are(read, mark):
    np.testing.assert_equal(read(table(1.5, mark, 3)).x.to_numpy(), [1.5, np.nan, 3])
    assert read(table("2024-01-31", mark)).x.tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


@pytest.mark.parametrize(
    ("cells", "row", "remedy"),
    [
        ([1.5, "#DIV/0!", 3], 3, "--missing"),
        (["kg", 1.5, 3], 2, "--skip-row 2"),
        ([1, 2, "4+"], 4, "--type x=categorical"),
        (["unknown"] * 9 + [1.5, 2.5], 2, "--missing"),
        ([f"{n} kg" for n in range(9)], 2, "plain number"),
        ([f"EUR {n}" for n in range(9)], 2, "plain number"),
        ([1.5, 2.5, "3,5"], 4, "--decimal"),
        (["12", "1,234"], 3, "--decimal comma"),
        (["12", "1.234"], 3, "--decimal point"),
        (["2024-01-31", "soon", "2024-02-01"], 3, "not a date"),
        (["01/02/2024", "03/04/2024"], 2, "--date-order"),
        (["31/01/24", "28/02/24"], 2, "--date-order"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], 4, "not a date"),
    ],
)
def test_a_doubtful_cell_is_named_with_a_remedy(read, cells, row, remedy):
    with pytest.raises(InputError) as refusal:
        read(table(*cells))
    assert f"Column 'x', row {row}: '{cells[row - 2]}'" in str(refusal.value)
    assert remedy in str(refusal.value)


def test_the_remedies_work(read):
    assert read(table("kg", 1.5), skip_rows=[2]).x.tolist() == [1.5]
    assert read(table("#DIV/0!", 1.5), missing=["#DIV/0!"]).x.count() == 1
    assert read(table(1, 2, "4+"), {"x": "categorical"}).x.tolist() == ["1", "2", "4+"]
    assert read(table("1,234"), decimal=Decimal.POINT).x.tolist() == [1234]
    assert read(table("1,234"), decimal=Decimal.COMMA).x.tolist() == [1.234]
    assert read(table("01/02/2024"), date_order=DateOrder.DMY).x.iloc[0].startswith("2024-02-01")
    assert read(table("007", "12"), {"x": "continuous"}).x.tolist() == [7, 12]


def test_one_column_settles_how_another_is_read(read):
    frame = read("a;b;y;z\n1.234;0,5;01/02/2024;31/01/2024\n")
    assert (frame.a.iloc[0], frame.y.iloc[0][:10]) == (1234, "2024-02-01")


def test_three_decimals_raise_no_doubt_between_commas(read):
    assert read(table("1.234", separator=",")).x.tolist() == [1.234]


@pytest.mark.parametrize("code", ["007", "12345678901234567"])
def test_codes_stay_text_and_the_user_is_told(source_of, code):
    source = source_of(table(12, code))
    assert read_whole(source, {}).x.tolist() == ["12", code]
    assert f"row 3: '{code}'" in source.notes[0]


def test_numbers_that_may_be_a_spreadsheets_dates_are_pointed_out(source_of):
    for cells, remarks in [((45322, 45400), 1), ((45322, 90000), 0)]:
        source = source_of(table(*cells))
        read_whole(source, {})
        assert len(source.notes) == remarks


def test_two_values_in_several_cases_are_two(read):
    assert read(table("Yes", "Yes", "YES", "No")).x.tolist() == ["Yes", "Yes", "Yes", "No"]


def test_categories_that_resemble_each_other_are_pointed_out(source_of):
    source = source_of(table("Oslo", "Oslo", "OSLO", "Rome", "Bern"))
    assert read_whole(source, {}).x.nunique() == 4
    assert "row 4: 'OSLO' resembles 'Oslo'" in source.notes[0]


def test_stored_types_decide_and_not_the_file(source_of):
    source = source_of(table("007", "12"))
    assert read_typed(source, Column("X", "categorical", textual=True)).tolist() == ["007", "12"]
    assert read_typed(source, Column("X", "continuous")).tolist() == [7, 12]
    levels = Column("x", "binary", textual=True, levels=("No", "Yes"))
    assert read_typed(source_of(table("YES", "no")), levels).tolist() == ["Yes", "No"]


def test_rows_of_units_and_totals_are_kept_but_pointed_out(source_of):
    source = source_of("name,x,y\n,-,-\na,1,2\nTotal,1,2\n")
    [(_, frame)] = TypedReader(source, [Column("x", "continuous"), Column("y", "continuous")])
    assert len(frame) == 3
    assert [note.split(". ")[0] for note in source.notes] == [
        "Row 2 may hold units",
        "Row 4 may hold totals",
    ]


def test_a_later_chunk_settles_how_the_first_is_read(source_of, small_chunks):
    numbers = source_of(table(*["1.234"] * 99, "0,5"))
    assert read_typed(numbers, Column("x", "continuous")).tolist() == [1234] * 99 + [0.5]
    dates = source_of(table(*["01/02/2024"] * 99, "13/02/2024"))
    assert read_typed(dates, Column("x", "time")).iloc[0].startswith("2024-02-01")


def test_numbers_in_a_column_of_times(source_of):
    time = Column("x", "time")
    assert read_typed(source_of(table(1706659200)), time).tolist() == [1706659200]
    assert read_typed(source_of(table(20240131)), time).iloc[0].startswith("2024-01-31")
    with pytest.raises(InputError, match="'45322' looks like a spreadsheet"):
        read_typed(source_of(table(45322)), time)


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "size": pa.array(pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)),
        "key": [2**60, 2**60 + 1, None],
        "cost": [decimal.Decimal("1.50"), decimal.Decimal("2.25"), None],
        "day": [datetime.date(2024, 1, day) for day in (1, 2, 3)],
        "country": ["NA", "DE", " FR"],
        "__index_level_0__": [5, 6, 7],
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet", row_group_size=2)
    frame = read_whole(open_table(tmp_path / "t.parquet", [], ReadOptions()), {})
    typed = {column.name: column for column in infer_columns(frame)}
    assert list(typed) == ["size", "key", "cost", "day", "country"]
    assert (typed["size"].levels, typed["day"].type) == (("S", "M", "L"), "time")
    assert frame.key.iloc[1] == 2**60 + 1
    assert frame.cost.iloc[1] == 2.25
    assert frame.country.tolist() == columns["country"]


def test_a_damaged_parquet_file_is_refused(source_of):
    with pytest.raises(InputError, match="as Parquet"):
        source_of("x,y\n1,2\n", name="t.parquet")
