import csv
import gzip
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nfs_automl import InputError
from nfs_automl.files.extending import extend
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.reading import open_table
from nfs_automl.files.source import CHUNK_ROWS
from nfs_automl.files.typed import TypedReader
from nfs_automl.files.writing import inert
from nfs_automl.table.columns import Column

Y = Column("y", "continuous")


def add_half(source, out):
    def half(frame):
        return frame.to_numpy(float, na_value=float("nan")) / 2

    extend(TypedReader(source, [Y]), ["half"], half, out)
    return out


def parquet_source(folder, table):
    pq.write_table(table, folder / "in.parquet", row_group_size=1)
    return open_table(folder / "in.parquet", ["y"], ReadOptions())


def test_cells_are_written_as_they_were(source_of, tmp_path):
    source = source_of(',Y ,zip,,note\n0,1.50,007,, a \n1,n/a,NA,x,"b, ""c"""\n')
    assert add_half(source, tmp_path / "out.csv").read_text() == (
        ',Y ,zip,,note,half\n0,1.50,007,, a ,0.75\n1,n/a,NA,x,"b, ""c""",\n'
    )


@settings(
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.text('a,;|\t" \r\né\\'), min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives(source_of, tmp_path, texts, separator):
    content = io.StringIO()
    rows = [["note", "y"], *([text, "2"] for text in texts)]
    csv.writer(content, delimiter=separator).writerows(rows)
    out = add_half(source_of(content.getvalue()), tmp_path / "out.txt")
    with out.open(newline="", encoding="utf-8") as written:
        assert [row[:2] for row in csv.reader(written, delimiter=separator)] == rows


def test_new_numbers_are_written_like_the_files_own(source_of, tmp_path):
    out = add_half(source_of("x;y\na;1,5\n"), tmp_path / "out.csv.gz")
    assert gzip.decompress(out.read_bytes()) == b"x;y;half\na;1,5;0,75\n"


def test_csv_becomes_parquet_numbers_only_where_nothing_is_lost(source_of, tmp_path, small_chunks):
    source = source_of("n,zip,late,y\n" + "1,12,1,1\n" * 99 + "2,007,x,1.5\n")
    written = pq.read_table(add_half(source, tmp_path / "out.parquet"))
    assert written.to_pylist()[-1] == {"n": 2, "zip": "007", "late": "x", "y": 1.5, "half": 0.75}
    assert (len(written), written["n"].type) == (100, pa.int64())


def test_parquet_keeps_the_text_of_codes_and_of_fitted_categories(source_of, tmp_path):
    source = source_of(
        "phone,icd,release,mark,y\n+4712345678,038.9,1.10,-999,1\n", missing=["-999"]
    )
    reader = TypedReader(source, [Column("release", "categorical", textual=True)])
    extend(reader, [], lambda frame: np.empty((len(frame), 0)), tmp_path / "out.parquet")
    [row] = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert list(row.values()) == ["+4712345678", "038.9", "1.10", -999, 1]


@pytest.mark.parametrize("text", ["=1+1", " =A1", "@SUM(A1)", "-2+SUM(A1)", "+cmd|' /C x'!A0"])
def test_a_formula_is_made_inert(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize("text", ["-1", "+", "A+", "=", "<=50K", "@home", "-ve (weak)"])
def test_a_label_that_runs_nothing_is_left_alone(text):
    assert inert(text) == text


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_short_rows_do_not_make_long_chunks(tmp_path, name):
    frame = pd.DataFrame({"y": np.arange(2 * CHUNK_ROWS + 1) % 10}).assign(note='"')
    write = frame.to_csv if name == "in.csv" else frame.to_parquet
    write(tmp_path / name, index=False)
    source = open_table(tmp_path / name, ["y"], ReadOptions())
    assert [len(chunk.rows) for chunk in source.chunks()] == [CHUNK_ROWS, CHUNK_ROWS, 1]
    written = pd.read_csv(add_half(source, tmp_path / "out.csv"))
    pd.testing.assert_frame_equal(written, frame.assign(half=frame.y / 2))


def test_parquet_comes_back_with_its_types_and_index(tmp_path):
    frame = pd.DataFrame(
        {
            "y": pd.array([1, None], "Int8"),
            "at": pd.to_datetime(["2024-01-31", None]).tz_localize("Europe/Oslo"),
            "kind": pd.Categorical(["a", "b"]),
        },
        index=[7, 3],
    )
    source = parquet_source(tmp_path, pa.Table.from_pandas(frame))
    written = pd.read_parquet(add_half(source, tmp_path / "out.parquet"))
    pd.testing.assert_frame_equal(written.drop(columns="half"), pd.read_parquet(source.path))
    assert written.half.tolist()[0] == 0.5


def test_parquet_becomes_csv(tmp_path):
    tags, kind = [["a", "b"], None, ["c"]], pa.array(["u", "v,w", None]).dictionary_encode()
    source = parquet_source(tmp_path, pa.table({"tags": tags, "kind": kind, "y": ["1", "3", "5"]}))
    out = add_half(source, tmp_path / "out.csv")
    assert out.read_text() == 'tags,kind,y,half\n"a,b",u,1,0.5\n,"v,w",3,1.5\nc,,5,2.5\n'


def test_a_header_alone_gives_a_header(source_of, tmp_path):
    assert add_half(source_of("x,y\n"), tmp_path / "out.csv").read_text() == "x,y,half\n"


def test_a_new_name_never_shadows_a_column(source_of, tmp_path):
    with pytest.raises(InputError, match="already has 'half'"):
        add_half(source_of("half,y\n1,2\n"), tmp_path / "out.csv")


def test_the_file_is_computed_a_chunk_at_a_time(source_of, tmp_path, small_chunks):
    lengths = []

    def copy(frame):
        lengths.append(len(frame))
        return frame.to_numpy(float)

    source = source_of("y\n" + "".join(f"{n}\n" for n in range(1000)))
    assert extend(TypedReader(source, [Y]), ["z"], copy, tmp_path / "out.csv") == 1000
    assert max(lengths) < 200
    assert pd.read_csv(tmp_path / "out.csv").z.tolist() == list(range(1000))


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_late_failure_leaves_the_old_file_and_no_other(source_of, tmp_path, small_chunks, name):
    source, out = source_of("y\n" + "1\n" * 999 + "oops\n"), tmp_path / name
    out.write_text("precious")
    with pytest.raises(InputError, match="row 1001: 'oops'"):
        add_half(source, out)
    assert out.read_text() == "precious"
    assert set(tmp_path.iterdir()) == {out, source.path}
