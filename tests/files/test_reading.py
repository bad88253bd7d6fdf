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
from nfs_automl.integrations.boosting.encoding import MAX_CATEGORIES
from nfs_automl.table.columns import Column
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.values import hash_texts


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
        ([f"{n} kg" for n in range(9)], 2, "--unit kg"),
        ([f"EUR {n}" for n in range(9)], 2, "--unit EUR"),
        ([f"{n}.5%" for n in range(9)], 2, "--unit %"),
        ([1.5, 2.5, "12%"], 4, "plain number"),
        ([f"{n}.5{'KM'[n % 2]}" for n in range(12)], 2, "plain number"),
        ([f"${n}.5K" for n in range(9)], 2, "plain number"),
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


@pytest.mark.parametrize(
    ("spelling", "unit"),
    [("{}%", "%"), ("{} %", "%"), ("R$ {}", "R$"), ("{} sq ft", "sq ft"), ("₩{}", "kg")],
)
@pytest.mark.parametrize("numbers", [["1,234.5", "-2.25"], ["1.234,5", "-2,25"]])
def test_a_named_unit_or_a_currency_sign_is_passed_over(source_of, spelling, unit, numbers):
    source = source_of(table(*map(spelling.format, numbers)), units=[unit])
    assert read_whole(source, {}).x.tolist() == [1234.5, -2.25]
    assert read_typed(source, Column("x", "continuous")).tolist() == [1234.5, -2.25]


@pytest.mark.parametrize("spelling", ["{0}{1}", "{1}{0}.9", "{0}-{0}9"])
def test_labels_with_digits_are_not_amounts(read, spelling):
    labels = [spelling.format(n, "ABCDEF"[n % 6]) for n in range(1, 30)]
    assert read(table(*labels)).x.tolist() == labels


@pytest.mark.parametrize("cell", ["03/2024", "3-2024", "20240301T000000"])
def test_rarer_spellings_of_a_date(read, cell):
    assert pd.Timestamp(read(table(cell)).x.iloc[0]) == pd.Timestamp("2024-03-01")


def test_dates_without_dashes_are_typed_as_in_a_data_frame(source_of):
    source, types = source_of(table(20240131, 20240301)), {"x": "time"}
    read_whole(source, {})
    assert "--type x=time" in source.notes[0]
    in_memory = infer_columns(pd.read_csv(source.path, sep=";"), types)
    assert infer_columns(read_whole(source, types), types) == in_memory


@pytest.mark.parametrize(
    "ending", ["Gesamt,190,20", ",190,", "All (2024),190.001,20", "Total,190,20\nMean,9.5,1"]
)
def test_totals_are_known_by_their_sums(source_of, ending):
    source = source_of("name,x,y\n" + "".join(f"a,{n},1\n" for n in range(20)) + ending)
    assert read_whole(source, {}).x.tolist() == list(range(20))
    assert "Row 22 holds the total" in source.notes[0]


@pytest.mark.parametrize("cells", [[1, 2, 3], [0] * 20 + [1, 1], [1, -1] * 9 + [4, 4], [0] * 20])
def test_a_sum_by_chance_is_data(read, cells):
    assert read(table(*cells)).x.tolist() == cells


def test_a_missing_mark_of_the_users_holds_in_either_format(read, tmp_path):
    assert read(table("-999", "-999.0", 1.5), missing=["-999"]).x.count() == 1
    marked = {"a": [-999, 1], "b": [-999.0, 1.5], "c": ["-999", "x"]}
    pd.DataFrame({**marked, "d": pd.Categorical(marked["c"])}).to_parquet(tmp_path / "t.parquet")
    source = open_table(tmp_path / "t.parquet", [], ReadOptions(missing=["-999"]))
    assert read_whole(source, {}).isna().to_numpy().tolist() == [[True] * 4, [False] * 4]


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


def test_a_resemblance_that_saved_features_cannot_settle_is_pointed_out_once(
    source_of, small_chunks
):
    source = source_of(table(*["Oslo", "Oslo", "OSLO"] * 50))
    read_typed(source, Column("x", "categorical", textual=True))
    [note] = source.notes
    assert "row 4: 'OSLO' resembles 'Oslo'" in note


def test_codes_that_a_model_has_no_room_for_keep_their_case(source_of):
    known = {"x": hash_texts(np.array([f"A{n}" for n in range(MAX_CATEGORIES)], object))}
    [(_, frame)] = TypedReader(source_of(table("a1")), [Column("x", "categorical", True)], known)
    assert frame.x.tolist() == ["a1"]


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
