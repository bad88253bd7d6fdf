import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from nfs_automl import InputError, NeuralFeatureSearch, load

DATA = Path(__file__).parent / "data"
SAVED = DATA / "format_1.json"


def test_loading_reproduces_the_transform_exactly(orders_search, make_orders, tmp_path):
    orders_search.save(tmp_path / "f.json")
    loaded, (X, _) = load(tmp_path / "f.json"), make_orders(seed=1)
    assert_frame_equal(loaded.transform(X), orders_search.transform(X), check_exact=True)
    assert_frame_equal(loaded.features_, orders_search.features_)
    assert loaded.get_params() == orders_search.get_params()


def test_a_file_of_format_1_still_gives_its_output():
    search, expected = load(SAVED), pd.read_csv(DATA / "format_1.csv")
    X = expected[list(search.feature_names_in_)]
    assert_frame_equal(search.transform(X), expected, check_dtype=False, rtol=1e-9)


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


def test_settings_come_back_whatever_type_they_were_given_in(make_people, tmp_path):
    X, y = make_people(20)
    settings = {"exclude": ("noise",), "max_order": np.int64(2), "column_types": {0: "ordinal"}}
    NeuralFeatureSearch(**settings).fit(X, y).save(tmp_path / "f.json")
    refitted = load(tmp_path / "f.json").fit(X, y)
    assert refitted.max_order == 2
    assert (refitted.columns_.type[0], refitted.columns_.ignored[2]) == ("ordinal", "excluded")
