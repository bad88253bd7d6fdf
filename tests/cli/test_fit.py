import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nfs_automl import NeuralFeatureSearch, load

FIT = "fit few.csv --target risk --out f.json"

# Says when the real search has a feature, and never lets it return: only a signal ends it.
ANNOUNCE_FIRST_FEATURE = """
import signal, threading, time
from nfs_automl.estimators import neural

def search(*arguments, real=neural.run_search):
    def watch(outcome=arguments[-1]):
        deadline = time.monotonic() + 120
        while not outcome.worth and time.monotonic() < deadline:
            time.sleep(0.01)
        print("found")
    threading.Thread(target=watch, daemon=True).start()
    real(*arguments)
    time.sleep(120)

neural.run_search = search
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
"""


@pytest.fixture
def calls(monkeypatch):
    """The estimator and the arguments of each call to `fit`."""
    seen, real = [], NeuralFeatureSearch.fit

    def fit(self, X, y, groups):
        seen.append((self, X, y, groups))
        return real(self, X, y, groups=groups)

    monkeypatch.setattr(NeuralFeatureSearch, "fit", fit)
    return seen


def test_ctrl_c_saves_the_best_so_far_for_transform(start, nfs, people):
    people.to_csv("people.csv", index=False)
    process = start(ANNOUNCE_FIRST_FEATURE, "fit people.csv --target risk --out f.json --jobs 1")
    assert process.stdout.readline() == "found\n"
    process.send_signal(signal.SIGINT)
    printed, remarks = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "best features so far" in remarks
    assert "Traceback" not in remarks

    search = load("f.json")
    assert {"weight", "height"} <= search.feature_set_.formulas[0].columns
    assert search.features_.formula[0] in printed
    assert nfs("transform f.json people.csv --out out.csv").exit_code == 0
    names = search.feature_set_.names
    expected = search.transform(people.drop(columns="risk"))[names]
    np.testing.assert_allclose(pd.read_csv("out.csv")[names], expected, rtol=1e-12)


def test_ctrl_c_before_any_feature_keeps_an_earlier_file(nfs, people, monkeypatch):
    monkeypatch.setattr(
        "nfs_automl.estimators.neural.run_search",
        lambda *_: signal.default_int_handler(signal.SIGINT, None),
    )
    people.to_parquet("people.parquet")
    Path("f.json").write_text("precious")
    assert nfs("fit people.parquet --target risk --out f.json").exit_code == 130
    assert Path("f.json").read_text() == "precious"


def test_it_says_how_columns_were_read_and_why_nothing_was_added(nfs, few):
    result = nfs(FIT)
    assert result.exit_code == 0
    assert "categorical: 'clinic', 'zip'" in result.output
    assert "time: 'seen'" in result.output
    assert "Nothing was added: testing a feature takes 40 distinct rows" in result.output


def test_options_reach_the_search_whatever_the_case_of_names(nfs, few, calls):
    nfs(
        "fit few.csv --target RISK --out f.json --group Clinic --time Seen --exclude ZIP "
        "--type Height=ordinal --task regression --seed 3 --jobs 2 --max-order 4 --max-features 7"
    )
    [(search, X, y, groups)] = calls
    assert list(X) == ["weight", "height", "zip", "seen"]
    assert (y.tolist(), groups.tolist()) == (few.risk.tolist(), few.clinic.tolist())
    assert (search.exclude, search.column_types) == (["zip"], {"height": "ordinal"})
    assert (search.random_state, search.n_jobs, search.task) == (3, 2, "regression")
    assert (search.max_order, search.max_features, search.time_budget) == (4, 7, None)
    assert all(few.seen[train].max() < few.seen[test].min() for train, test in search.cv)


def test_reading_is_charged_to_the_budget(nfs, few, calls, monkeypatch):
    from nfs_automl.cli import training

    def read_for_a_minute(*arguments, real=training.read_whole, now=time.monotonic, **keywords):
        monkeypatch.setattr(time, "monotonic", lambda: now() + 60)
        return real(*arguments, **keywords)

    monkeypatch.setattr(training, "read_whole", read_for_a_minute)
    nfs(f"{FIT} --time-budget 1000")
    assert 500 < calls[0][0].time_budget < 940


def test_a_report_is_scored_on_rows_that_the_search_never_saw(nfs, people, calls):
    people.to_csv("people.csv", index=False)
    result = nfs("fit people.csv --target risk --out f.json --report r.html --time SEEN --jobs 1")
    [(search, X, _, _)] = calls
    later = (people.seen > X.seen.max()).sum()
    assert len(X) + later == len(people)
    assert all(X.seen.iloc[a].max() < X.seen.iloc[b].min() for a, b in search.cv)
    assert f"{later} set aside" in result.output
    assert "The new features improve RMSE" in result.output
    page = " ".join(Path("r.html").read_text("utf-8").split())
    assert f"trained on {len(X)} training rows" in page
    assert f"scored on {later} unseen rows" in page


def test_the_search_leaves_time_for_a_report(nfs, few, calls):
    assert nfs(f"{FIT} --report r.html --group clinic --time-budget 1000").exit_code == 0
    assert 500 < calls[0][0].time_budget < 750


def test_a_leak_is_called_out_once(nfs, people):
    people.assign(copy=2 * people.risk).to_csv("few.csv", index=False)
    assert nfs(f"{FIT} --max-features 0").output.count("Likely leak: copy") == 1


def test_a_missing_label_is_not_a_class(nfs, calls):
    Path("few.csv").write_text("x,risk\n1,high\n2,n/a\n3,low\n4,LOW\n5,low\n")
    assert "not learnt from: 1" in nfs(FIT).output
    assert set(calls[0][2].dropna()) == {"high", "low"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit gone.csv --target risk --out f.json", "gone.csv does not exist"),
        ("fit . --target risk --out f.json", "not a file"),
        ("fit few.csv --target rusk --out f.json", "no column named 'rusk'"),
        ("fit few.csv --target seen --out f.json", "holds dates"),
        ("fit few.csv --target clinic --task regression --out f.json", "Column 'clinic', row 2"),
        ("fit few.csv --target risk --out ./few.csv", "is an input"),
        ("fit few.csv --target risk --out gone/f.json", "folder does not exist"),
        ("fit few.csv --target risk --out .", "not a file"),
        (
            f"{FIT} --report few.csv",
            "is an input, and would be overwritten. Choose another --report",
        ),
        (f"{FIT} --report .", "Give --report a file's name"),
        (f"{FIT} --report ./f.json", "Name two files"),
        (f"{FIT} --report gone/r.html", "folder does not exist"),
        (f"{FIT} --type zip", "COLUMN=TYPE"),
        (f"{FIT} --type zip=colour", "'multi_value'"),
        (f"{FIT} --exclude zap", "no column named 'zap'"),
        (f"{FIT} --group risk", "is the target"),
        (f"{FIT} --time clinic", "Column 'clinic'"),
        (f"{FIT} --encoding klingon", "unknown encoding"),
        (f"{FIT} --jobs 0", "at least 1"),
        (f"{FIT} --max-order 21", "--max-order"),
    ],
)
def test_a_refusal_is_one_message_and_changes_no_file(nfs, few, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = nfs(line)
    assert isinstance(result.exception, SystemExit)
    assert message in result.output
    assert "Unexpected" not in result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
