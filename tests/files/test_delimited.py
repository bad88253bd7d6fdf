import bz2
import gzip

import pytest

from nfs_automl import InputError
from nfs_automl.table.frames import MAX_COLUMNS

CLEAN = "city,x,y\nZürich,1.5,1\nSan José,-2.25,0\n"
EXPECTED = {"city": ["Zürich", "San José"], "x": [1.5, -2.25], "y": [1, 0]}
SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , "),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,\n,,\n" + CLEAN,
    "title that is a column's name": "y,,\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("1\n", "1\n\n   \n,,\n") + "\n,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,-0.75,1\n",
    "header again": CLEAN.replace("San", "city,x,y\nSan"),
    "two files joined": CLEAN.replace("San", "\ufeffcity,x,y\r\nSan"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "no-break space": CLEAN.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_layout_does_not_change_the_table(read, content):
    assert read(content).to_dict("list") == EXPECTED


@pytest.mark.parametrize(("name", "pack"), [("t.CSV.GZ", gzip.compress), ("t.bz2", bz2.compress)])
def test_compressed(read, name, pack):
    assert read(pack(CLEAN.encode()), name=name).to_dict("list") == EXPECTED


def test_data_that_equals_a_header_of_one_name_or_of_numbers_is_kept(read):
    assert read("y\ny\nn\n").y.tolist() == ["y", "n"]
    assert len(read("0,1\n0,1\n1,0\n")) == 2


def test_a_compressed_file_cut_short_is_refused(read):
    with pytest.raises(InputError, match="Cannot read"):
        read(gzip.compress(CLEAN.encode())[:-12], name="t.csv.gz")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    with pytest.raises(InputError, match=f"--encoding {encoding}"):
        read(CLEAN.encode(encoding))
    assert read(CLEAN.encode(encoding), encoding=encoding).to_dict("list") == EXPECTED


def test_another_encoding_is_noticed_far_into_a_file(read):
    with pytest.raises(InputError, match="--encoding"):
        read(b"x,y\n" + b"a,1\n" * 50_000 + b"\xfc,1\n")


def test_rows_keep_their_numbers_across_chunks(source_of, small_chunks):
    lines = ["  " if n % 7 == 0 else "" if n % 11 == 0 else f"{n},0" for n in range(3, 400)]
    chunks = list(source_of("\n".join(["Title", "n,y", *lines])).chunks())
    assert len(chunks) > 3
    for chunk in chunks:
        assert chunk.table["n"].to_pylist() == [str(row) for row in chunk.rows]


@pytest.mark.parametrize("row", ["3", "3,4,5"])
def test_an_uneven_row_is_named_and_can_be_skipped(read, row):
    content = f"x,y\n1,2\n{row}\n6,7\n"
    with pytest.raises(InputError, match=f"Row 3 .*'{row}'.*--skip-row 3"):
        read(content)
    assert read(content, skip_rows=[3]).x.tolist() == [1, 6]


def test_an_unclosed_quote_does_not_swallow_rows(read):
    with pytest.raises(InputError, match=r"Row 3 .*'note'"):
        read('y,note\n1,a\n2,"b\n3,c\n4,d\n')
    with pytest.raises(InputError, match="never closes"):
        read('y,note\n1,a\n2,"b\n3,c\n4,d\n', skip_rows=[3])
    assert read('y,note\n1,a\n2,"b\nand c"\n').note.tolist() == ["a", "b\nand c"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header"),
        ("x,y", "no rows"),
        ("x,y\n\n", "no rows"),
        ("x,x,y\n1,2,3\n", "Several columns .* 'x'"),
    ],
)
def test_no_table(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_too_many_columns(source_of):
    with pytest.raises(InputError, match="limit is 100,000"):
        source_of("y" + ",x" * MAX_COLUMNS)


@pytest.mark.parametrize("rows_before", [0, 20_000])
def test_too_long_a_row(read, small_chunks, rows_before):
    with pytest.raises(InputError, match="past the limit"):
        read("x,y\n" + "1,2\n" * rows_before + "a" * 70_000 + ",1\n")


def test_a_spreadsheet_is_refused_by_name(source_of):
    with pytest.raises(InputError, match=r"\.xlsx files are not supported"):
        source_of(b"PK", name="book.XLSX")
