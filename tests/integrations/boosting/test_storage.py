import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nfs_automl import InputError, NeuralFeatureSearch, load
from nfs_automl.integrations.boosting.model import boosted
from nfs_automl.integrations.boosting.storage import load_model, write_model
from tests.damage import damaged, edited, save_with_checksum


def fitted(estimator, X, y):
    return boosted(estimator, NeuralFeatureSearch(max_features=0)).fit(X, y)


@pytest.mark.parametrize("labels", [["thin", "stout", "heavy"], [True, False], [3, 10]])
def test_a_loaded_model_predicts_exactly_as_it_did(booster, patients, labels, tmp_path):
    X, index = patients
    y = np.array(labels)[index.astype(int) // 10 % len(labels)]
    model = fitted(booster("classification", n_estimators=5), X, y)
    write_model(model, tmp_path)
    loaded = load_model(tmp_path)
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())


@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_a_folder_of_format_1_still_gives_its_predictions(library):
    saved = Path(__file__).parent / "data" / "format_1"
    expected = pd.read_csv(saved / "expected.csv")
    chances = load_model(saved / library).predict_proba(expected.iloc[:, :4])
    np.testing.assert_allclose(chances[:, 0], expected[library], rtol=1e-6)


@pytest.mark.parametrize("name", ["model.json", "."])
def test_load_points_to_load_model(name):
    with pytest.raises(InputError, match=r"lightgbm holds a tuned model.*load_model"):
        load(Path(__file__).parent / "data" / "format_1" / "lightgbm" / name)


def test_damage_to_any_file_is_reported_with_its_name(booster, patients, tmp_path):
    write_model(fitted(booster("regression", n_estimators=5), *patients), tmp_path)
    files = list(tmp_path.iterdir())
    assert len(files) == 3
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(InputError, match=file.name):
            load_model(tmp_path)
        file.unlink()
        with pytest.raises(InputError, match=file.name):
            load_model(tmp_path)
        file.write_bytes(whole)


def test_damaged_bytes_are_refused_or_change_nothing(booster, patients, tmp_path):
    model = fitted(booster("regression", n_estimators=5), *patients)
    write_model(model, tmp_path)
    files, X = {file: file.read_bytes() for file in sorted(tmp_path.iterdir())}, patients[0][:20]

    @given(st.one_of(st.tuples(st.just(file), damaged(whole)) for file, whole in files.items()))
    def check(damage):
        for file, content in [*files.items(), damage]:
            file.write_bytes(content)
        with suppress(InputError):
            assert np.array_equal(load_model(tmp_path).predict(X), model.predict(X))

    check()


def test_an_edit_with_a_new_checksum_is_refused_or_works(booster, patients, tmp_path):
    X, index = patients
    write_model(fitted(booster("classification", n_estimators=2), X, index // 15), tmp_path)

    @given(edited(json.loads((tmp_path / "model.json").read_text())))
    def check(document):
        save_with_checksum(document, tmp_path / "model.json")
        with suppress(InputError):
            assert len(load_model(tmp_path).predict(X[:20])) == 20

    check()


def test_a_newer_format_is_refused(booster, patients, tmp_path):
    write_model(fitted(booster("regression", n_estimators=5), *patients), tmp_path)
    document = tmp_path / "model.json"
    document.write_text(document.read_text().replace('"version": 1', '"version": 99'))
    with pytest.raises(InputError, match="Upgrade nfs-automl"):
        load_model(tmp_path)
