from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from nfs_automl.integrations.boosting import load_model

QUICK = "--trials 1 --max-features 0 --jobs 1"


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_a_tuned_regressor_predicts_a_new_file(nfs, people):
    people[:300].to_csv("train.csv", index=False)
    new = people[300:].drop(columns=["risk", "clinic"]).assign(id="007")
    new[new.columns[::-1]].to_csv("new.csv", index=False, sep=";", decimal=",")
    line = "tune train.csv --target risk --exclude clinic --group zip --out model"
    result = nfs(line, "--trials", "2", "--jobs", "1")
    assert result.exit_code == 0, result.output
    files = contents("model")
    assert set(files) == {"model.json", "features.json", "booster.txt", "scores.png"}
    assert files["scores.png"].startswith(b"\x89PNG")
    model = load_model("model")
    assert model.features_.name[0] in result.output
    assert lightgbm.Booster(model_file="model/booster.txt").num_feature() == 3 + len(
        model.features_
    )

    assert nfs("predict model new.csv --keep id --out p.csv").exit_code == 0
    written = pd.read_csv("p.csv", dtype={"id": str})
    assert written.columns.tolist() == ["id", "prediction"]
    assert set(written.id) == {"007"}
    assert np.allclose(
        written.prediction, model.predict(people[300:].drop(columns=["risk", "zip"]))
    )
    assert np.corrcoef(written.prediction, people.risk[300:])[0, 1] > 0.95
    assert nfs("transform model/features.json new.csv --out t.csv").exit_code == 0


def test_a_leak_is_called_out_once(nfs, people):
    people.assign(copy=2 * people.risk).to_csv("train.csv", index=False)
    result = nfs(f"tune train.csv --target risk --out model {QUICK}")
    assert result.output.count("Likely leak: copy") == 1


def test_a_tuned_classifier_writes_labels_and_probabilities(nfs, people):
    people = people.assign(risk=np.where(people.zip == "07", "high", "low"))
    people.to_csv("train.csv", index=False)
    assert nfs(f"tune train.csv --target risk --model xgboost --out model {QUICK}").exit_code == 0
    assert xgboost.Booster(model_file="model/booster.ubj").num_features() == 5
    assert nfs("predict model train.csv --out p.parquet").exit_code == 0
    written = pd.read_parquet("p.parquet")
    assert written.columns.tolist() == ["prediction", "probability_high", "probability_low"]
    assert written.prediction.tolist() == people.risk.tolist()
    assert ((written.probability_high > 0.5) == (people.risk == "high")).all()


def test_a_label_that_is_a_formula_stays_text_in_a_spreadsheet(nfs, people):
    people.assign(risk=np.where(people.zip == "07", "=1+1", "-")).to_csv("t.csv", index=False)
    nfs(f"tune t.csv --target risk --out model {QUICK}")
    assert "apostrophe" in nfs("predict model t.csv --out p.csv").output
    assert set(pd.read_csv("p.csv").prediction) == {"'=1+1", "-"}
    nfs("predict model t.csv --out p.parquet")
    assert set(pd.read_parquet("p.parquet").prediction) == {"=1+1", "-"}


def test_an_earlier_model_is_replaced_whole_or_kept(nfs, few, monkeypatch):
    line = f"tune few.csv --target risk --out model {QUICK}"
    assert nfs(line, "--model", "xgboost").exit_code == 0
    before = contents("model")
    with monkeypatch.context() as patch:
        patch.setattr("nfs_automl.integrations.optuna.search_cv.draw_scores", lambda *_: 1 / 0)
        assert nfs(line).exit_code == 1
    assert "is an input" in nfs("predict model few.csv --out model/model.json").output
    assert contents("model") == before
    assert nfs(line).exit_code == 0
    assert set(contents("model")) - {"booster.txt"} == set(before) - {"booster.ubj"}
    assert sorted(path.name for path in Path().iterdir()) == ["few.csv", "model"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tune few.csv --target risk --out .", "it holds 'few.csv'"),
        ("tune few.csv --target risk --out few.csv", "it is a file"),
        ("tune few.csv --target risk --out no/model", "does not exist"),
        ("tune few.csv --target risk --out m --storage m/study.log", "Keep --storage outside"),
        ("tune few.csv --target risk --out m --scoring best", "scoring is 'best'"),
        ("predict . few.csv --out p.csv", "Make one with nfs tune"),
    ],
)
def test_a_mistake_is_explained_and_nothing_is_written(nfs, few, line, message):
    result = nfs(line)
    assert result.exit_code == 1
    assert message in result.output
    assert [path.name for path in Path().iterdir()] == ["few.csv"]
