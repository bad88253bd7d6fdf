import re
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nfs_automl import InputError
from nfs_automl.integrations.lifelong import challenge
from nfs_automl.integrations.lifelong.challenge import ChallengeFolder

ROWS = b"007 1.5 1500000000 1,2\nNaN NaN NaN NaN\n166611154765497985 -2e3 1500000060 3\n"
FILES = {
    "feat.type": b"Categorical\nNumerical\nTime\nMulti-value\n",
    "public.info": b"name = 'toy'\ntime_budget =   30\n",
    **{f"{part}.data": ROWS for part in ("train1", "test1", "test2")},
    **{f"{part}.solution": b"0\n1\n1\n" for part in ("train1", "test1", "test2")},
}


def read_all(changes=None):
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**FILES, **(changes or {})}.items():
            if content is not None:
                Path(folder, f"toy_{name}").write_bytes(content)
        data = ChallengeFolder(Path(folder))
        tables = [data.rows(batch) for batch in range(len(data))]
        return data, tables, [data.labels(batch, len(X)) for batch, X in enumerate(tables)]


def test_a_folder_is_read():
    data, tables, labels = read_all()
    assert (data.name, len(data), data.time_budget) == ("toy", 3, 30)
    assert [*data.column_types.values()] == ["categorical", "continuous", "time", "multi_value"]
    assert tables[1].iloc[::2].to_numpy().tolist() == [
        ["007", 1.5, 1.5e9, "1,2"],
        ["166611154765497985", -2000, 1.5e9 + 60, "3"],
    ]
    assert tables[1].iloc[1].isna().all()
    assert labels[2].tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n\n"),
        lambda text: text.replace(b" ", b"\t "),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        bytes.lower,
    ],
)
def test_other_spellings_read_the_same(respell):
    _, tables, labels = read_all({name: respell(content) for name, content in FILES.items()})
    pd.testing.assert_frame_equal(tables[0], read_all()[1][0])
    assert labels[0].tolist() == [0, 1, 1]


def test_only_the_last_batch_may_lack_labels():
    assert read_all({"test2.solution": None})[2][2] is None


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test1.data", ROWS + b"\na 1 2\n", ", line 5: there are 3 values"),
        ("test1.data", ROWS + b"a 1,5 2 b\n", ", line 4: value 2 is '1,5', not a number"),
        ("test1.data", ROWS + b"\xff 1 2 b\n", ", line 4: this is not UTF-8"),
        ("train1.data", b"\n", ", line 1: the file is empty"),
        ("test2.solution", b"0\n2\n1\n", ", line 2: the label is '2'"),
        ("test2.solution", b"0\n1\nyes\n", ", line 3: the label is 'yes'"),
        ("test1.solution", b"0\n1\n", ", line 3: there are 2 labels, and toy_test1.data has 3"),
        ("test1.solution", b"0\n1\n1\n\n0\n", ", line 5: there are 4 labels"),
        ("feat.type", b"Time\nText\n", ", line 2: 'Text' is not a type"),
        ("public.info", b"name = toy\ntime_budget = soon\n", ", line 2: time_budget is 'soon'"),
        ("public.info", b"time_budget 30\n", ", line 1: 'time_budget 30' is not of the form"),
        *[(name, None, " is missing") for name in FILES if name != "test2.solution"],
    ],
)
def test_a_fault_is_named_by_file_and_line(name, content, message, monkeypatch):
    monkeypatch.setattr(challenge, "_BLOCK_BYTES", 30)
    with pytest.raises(InputError, match=re.escape(f"toy_{name}{message}")):
        read_all({name: content})


def test_a_folder_of_data_sets_is_refused_with_their_names(tmp_path):
    (tmp_path / "rl").mkdir()
    (tmp_path / "rl" / "rl_train1.data").touch()
    with pytest.raises(InputError, match=r"Name one of .*rl'"):
        ChallengeFolder(tmp_path)


JUNK = st.binary(max_size=6) | st.text(" \n\r\t,=-.e019NaInf\x00\x1c٣", max_size=6).map(str.encode)


@settings(max_examples=400)
@given(st.sampled_from(sorted(FILES)), st.integers(0, 80), st.integers(0, 80), JUNK)
def test_any_edit_is_read_or_refused_by_file_and_line(name, start, length, junk):
    start %= len(FILES[name])
    refusal = ""
    try:
        _, tables, labels = read_all(
            {name: FILES[name][:start] + junk + FILES[name][start + length :]}
        )
    except InputError as error:
        refusal = str(error)
    if refusal:
        assert re.search(r"toy_\w+\.\w+, line [1-9]\d*: ", refusal)
    else:
        assert [X.shape for X in tables] == [(len(y), 4) for y in labels]


@given(st.lists(st.tuples(st.text("abé0,'\"", min_size=1), st.floats()), min_size=1, max_size=9))
def test_what_is_written_is_read(rows):
    text = "".join(f"{key} {number!r} 0 {key}\n" for key, number in rows)
    X = read_all({"train1.data": text.encode(), "train1.solution": b"0\n" * len(rows)})[1][0]
    keys, numbers = zip(*rows)
    assert X.column_1.tolist() == X.column_4.tolist() == list(keys)
    np.testing.assert_array_equal(X.column_2, numbers)
