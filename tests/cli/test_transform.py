import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nfs_automl import NeuralFeatureSearch, load
from nfs_automl.formulas.arithmetic import DIVIDE
from nfs_automl.formulas.evaluation import fit_statistics
from nfs_automl.formulas.features import Feature
from nfs_automl.formulas.formula import apply, column
from nfs_automl.formulas.keyed import COUNT
from nfs_automl.table.table import Table

TRANSFORM = "transform f.json new.csv --out out.csv"

REPORT_IMPORTS = """
import atexit, sys
heavy = {"lightgbm", "pyarrow", "sklearn", "torch"}
atexit.register(lambda: print(sorted(heavy & set(sys.modules))))
"""
STALL_WHILE_WRITING = """
import signal, time
from nfs_automl.formulas.features import FeatureSet

FeatureSet.compute = lambda *_: print("writing") or time.sleep(120)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
"""


@pytest.fixture(autouse=True)
def _saved_features(nfs, few):
    save_features(nfs, few)


def save_features(nfs, few):
    """f.json: the types that `nfs fit` finds, with two known formulas."""
    nfs("fit few.csv --target risk --group clinic --exclude seen --out f.json")
    search = load("f.json")
    ratio, count = apply(DIVIDE, column("weight"), column("height")), apply(COUNT, column("zip"))
    search.feature_set_ = replace(
        search.feature_set_,
        features=(Feature("ratio", ratio), Feature("count", count)),
        statistics=fit_statistics([count], Table(few, search.feature_set_.columns)),
    )
    search.save("f.json")


def test_the_users_lines_come_back_with_the_features_after_them(nfs, few):
    assert nfs("transform f.json few.csv --out out.csv").exit_code == 0
    written = Path("out.csv").read_text().splitlines()
    assert [line.rsplit(",", 2)[0] for line in written] == Path("few.csv").read_text().splitlines()
    np.testing.assert_allclose(pd.read_csv("out.csv").ratio, few.weight / few.height)


@pytest.mark.parametrize("code", ["007", "7"])
def test_a_code_is_its_own_category_in_a_file_without_target_or_group(nfs, few, code):
    Path("new.csv").write_text(f"Zip;extra;Height;Weight\n{code};x;1,5;60\n")
    assert nfs(TRANSFORM).exit_code == 0
    count = (few.zip == code).sum()
    assert Path("out.csv").read_text().splitlines()[1] == f"{code};x;1,5;60;40;{count}"


def test_a_category_that_is_only_crossed_is_known_in_another_case(nfs):
    rng = np.random.default_rng(0)
    city, plan = rng.integers(6, size=(2, 1000))
    cities = np.array(["Oslo", "Bergen", "Bodø", "Alta", "Moss", "Hamar"])
    X = pd.DataFrame({"city": cities[city], "plan": np.array(list("abcdef"))[plan]})
    search = NeuralFeatureSearch(operators=["cross", "target_mean"], effort=0.1, random_state=0)
    search.fit(X.assign(noise=rng.random(1000)), rng.normal(size=(6, 6))[city, plan])
    features = search.features_
    assert "&" in features.formula[0]
    search.drop(features.name[1:]).save("f.json")
    X.assign(city=X.city.str.upper(), noise=0.5).to_csv("new.csv", index=False)
    assert "letter case" in nfs(TRANSFORM).output
    (name,) = search.features_.name
    np.testing.assert_allclose(
        pd.read_csv("out.csv")[name], search.transform(X.assign(noise=0.5))[name]
    )
    assert not search.drop(name).feature_set_.statistics


def test_a_category_in_another_case_is_the_one_seen_at_fit(nfs, few):
    few = few.assign(zip=few.zip.map({"007": "New York", "07": "UK", "7": "rural"}))
    few.to_csv("few.csv", index=False)
    save_features(nfs, few)
    Path("new.csv").write_text("zip,height,weight\nNEW YORK,1,1\nuk,1,1\nRural.,1,1\nOslo,1,1\n")
    assert "letter case" in nfs(TRANSFORM).output
    counts = few.zip.value_counts()[["New York", "UK", "rural"]].tolist()
    assert pd.read_csv("out.csv")["count"].tolist() == [*counts, 0]


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
def test_columns_that_the_search_deleted_are_left_out_as_in_python(nfs, few, out):
    search = load("f.json")
    search.feature_set_ = replace(search.feature_set_, deleted=("weight",))
    search.save("f.json")
    new = few[search.feature_names_in_]
    new.to_csv("new.csv", index=False)
    assert "deleted them: 'weight'" in nfs(f"transform f.json new.csv --out {out}").output
    written = pd.read_csv(out) if out == "out.csv" else pd.read_parquet(out)
    assert written.columns.tolist() == search.transform(new).columns.tolist()
    np.testing.assert_allclose(written.ratio, few.weight / few.height)


def test_every_reading_option_reaches_the_file(nfs):
    rows = "zip;weight;height\n;kg;m\né;1.200 kg;2\n7;none given;2\n"
    Path("new.csv").write_text(rows, "cp1252")
    line = f"{TRANSFORM} --encoding cp1252 --decimal comma --skip-row 2 --unit kg --date-order dmy"
    assert nfs(line, "--missing", "none given").exit_code == 0
    np.testing.assert_equal(pd.read_csv("out.csv", sep=";").ratio.to_numpy(), [600, np.nan])


def test_parquet_gives_the_features_of_csv(nfs, few):
    few.to_parquet("few.parquet")
    nfs("transform f.json few.parquet --out out.parquet")
    nfs("transform f.json few.csv --out out.csv")
    new = ["ratio", "count"]
    np.testing.assert_allclose(pd.read_parquet("out.parquet")[new], pd.read_csv("out.csv")[new])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (TRANSFORM, "no column named 'weight', 'height'"),
        ("transform gone.json few.csv --out out.csv", "gone.json: No such file"),
        ("transform . few.csv --out out.csv", "folder to nfs predict"),
        ("transform new.csv few.csv --out out.csv", "new.csv is damaged"),
        ("transform f.json few.csv --out f.json", "is an input"),
        ("transform f.json few.csv --out link.csv", "is an input"),
        ("transform f.json few.csv --out out.xlsx", "not supported"),
    ],
)
def test_a_refusal_is_one_message_and_changes_no_file(nfs, line, message):
    Path("new.csv").write_text("zip\n007\n")
    Path("link.csv").symlink_to("few.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = nfs(line)
    assert result.exit_code == 1
    assert message in result.output
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_it_imports_no_learning_library(start):
    process = start(REPORT_IMPORTS, "transform f.json few.csv --out out.csv")
    assert process.communicate(timeout=60)[0].splitlines()[-1] == "['pyarrow']"
    assert process.returncode == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_old_output_and_nothing_else(start, stop):
    Path("out.csv").write_text("precious")
    before = set(Path().iterdir())
    process = start(STALL_WHILE_WRITING, "transform f.json few.csv --out out.csv")
    assert process.stdout.readline() == "writing\n"
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + stop
    assert Path("out.csv").read_text() == "precious"
    assert set(Path().iterdir()) == before


def test_dates_without_dashes_may_have_blanks(nfs):
    days = pd.Series(pd.date_range("2024", periods=300))
    day = days.dt.strftime("%Y%m%d").astype(float).mask(days.index == 5)
    pd.DataFrame({"day": day, "sales": days.dt.day_of_week // 5}).to_csv("new.csv", index=False)
    nfs("fit new.csv --target sales --out f.json")
    nfs(TRANSFORM)
    search, written = load("f.json"), pd.read_csv("out.csv")
    expected = search.transform(day.to_frame("day"))[search.features_.name]
    assert not expected.empty
    np.testing.assert_allclose(written[search.features_.name], expected)
