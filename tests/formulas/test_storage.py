import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from pandas.testing import assert_frame_equal

from nfs_automl import InputError, NeuralFeatureSearch, load
from nfs_automl.formulas.storage import MAX_BYTES, MAX_NESTING
from nfs_automl.table.frames import MAX_COLUMNS
from tests.damage import damaged, edited, save_with_checksum

DATA = Path(__file__).parent / "data"
SAVED = DATA / "format_1.json"
EXPECTED = pd.read_csv(DATA / "format_1.csv")


def test_loading_reproduces_the_transform_exactly(orders_search, make_orders, tmp_path):
    orders_search.save(tmp_path / "f.json")
    loaded, (X, _) = load(tmp_path / "f.json"), make_orders(seed=1)
    assert_frame_equal(loaded.transform(X), orders_search.transform(X), check_exact=True)
    assert_frame_equal(loaded.features_, orders_search.features_)
    assert loaded.get_params() == orders_search.get_params()


def test_a_file_of_format_1_still_gives_its_output():
    search = load(SAVED)
    X = EXPECTED[list(search.feature_names_in_)]
    assert_frame_equal(search.transform(X), EXPECTED, check_dtype=False, rtol=1e-9)


def test_loading_and_transforming_import_no_heavy_library():
    script = f"""
import sys, pandas, nfs_automl
search = nfs_automl.load({str(SAVED)!r})
search.transform(pandas.read_csv({str(DATA / "format_1.csv")!r})[search.feature_names_in_])
print([name for name in ("torch", "lightgbm", "numba") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace('"hour"', '"month"'), "edited"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "Upgrade"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: '{"a": 1}', "does not hold saved features"),
    ],
)
def test_damaged_files_are_refused(tmp_path, damage, message):
    (tmp_path / "f.json").write_text(damage(SAVED.read_text()))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "f.json")


@given(damaged(SAVED.read_bytes()))
def test_damaged_bytes_are_refused_or_change_nothing(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_bytes(content)
    with suppress(InputError):
        search = load(path)
        X = EXPECTED[list(search.feature_names_in_)]
        assert_frame_equal(search.transform(X), EXPECTED, check_dtype=False, rtol=1e-9)


@settings(max_examples=200)
@given(edited(json.loads(SAVED.read_text())))
def test_an_edit_with_a_new_checksum_is_refused_or_works(tmp_path_factory, document):
    path = save_with_checksum(document, tmp_path_factory.getbasetemp() / "edited.json")
    with suppress(InputError):  # an edited type may also refuse a cell
        search = load(path)
        X = EXPECTED.iloc[:, : search.n_features_in_].to_numpy()
        assert search.transform(X).shape == (len(X), len(search.get_feature_names_out()))
        assert len(search.columns_) + len(search.features_) >= len(search.get_feature_names_out())
        search.save(path)


@pytest.mark.parametrize("n_jobs", ["two", 0, 1.5, []])
def test_a_strange_number_of_threads_is_refused(n_jobs):
    search = load(SAVED).set_params(n_jobs=n_jobs)
    with pytest.raises(InputError, match="n_jobs is"):
        search.transform(EXPECTED[list(search.feature_names_in_)])


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("features", "formula", ["hour", [["log", ["price"]]]]),
        ("features", "formula", ["power", ["price"], "two"]),
        ("features", "name", "price"),
        ("features", "bounds", [1]),
        ("features", "gain", "much"),
        ("columns", "type", "colour"),
        ("columns", "levels", ["a", "a"]),
        ("columns", "ticks", 0),
        ("statistics", "keys", "00" * 16),
    ],
)
def test_nonsense_is_refused_at_loading_and_not_in_use(tmp_path, section, key, value):
    document = json.loads(SAVED.read_text())
    document[section][0][key] = value
    with pytest.raises(InputError, match="damaged"):
        load(save_with_checksum(document, tmp_path / "f.json"))


def test_a_file_past_a_limit_is_refused(tmp_path):
    path, document = tmp_path / "f.json", json.loads(SAVED.read_text())
    with path.open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="past the limit"):
        load(path)
    with pytest.raises(InputError, match="1 to 100,000"):
        load(save_with_checksum({**document, "columns": [{}] * (MAX_COLUMNS + 1)}, path))
    feature = document["features"][0]
    for _ in range(MAX_NESTING):
        feature["formula"] = ["abs", [feature["formula"]]]
    with pytest.raises(InputError, match="nested past the limit"):
        load(save_with_checksum(document, path))
    feature["formula"] = feature["formula"][1][0]
    assert load(save_with_checksum(document, path)).features_.order[0] == MAX_NESTING


def test_settings_come_back_whatever_type_they_were_given_in(make_people, tmp_path):
    X, y = make_people(20)
    settings = {"exclude": ("noise",), "max_order": np.int64(2), "column_types": {0: "ordinal"}}
    NeuralFeatureSearch(**settings).fit(X, y).save(tmp_path / "f.json")
    refitted = load(tmp_path / "f.json").fit(X, y)
    assert refitted.max_order == 2
    assert (refitted.columns_.type[0], refitted.columns_.ignored[2]) == ("ordinal", "excluded")
