import itertools
import random
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from nfs_automl import FeatureDiscoveryClassifier, InputError, NothingAddedWarning, load


def points(n_rows, seed, names="xy"):
    values = np.random.default_rng(seed).uniform(0, 100, (n_rows, len(names)))
    return pd.DataFrame(values, columns=list(names))


def parity(*terms):
    return np.floor(terms).sum(axis=0) % 2


def paper_labels(X):
    return np.where(parity(X.x**2 * X.y**2, X.y), "B", "A")


def thirds(X):
    return np.floor(X.x * X.y).astype(int) % 3


def quick(**settings):
    defaults = {"n_generations": 2, "population_size": 10, "random_state": 0}
    return FeatureDiscoveryClassifier(**{**defaults, **settings})


TRAIN, FRESH = points(2000, seed=0), points(5000, seed=1)


@pytest.fixture(scope="module")
def two_classes():
    return FeatureDiscoveryClassifier(random_state=0).fit(TRAIN, paper_labels(TRAIN))


@pytest.fixture(scope="module")
def three_classes():
    return FeatureDiscoveryClassifier(random_state=0).fit(TRAIN, thirds(TRAIN))


def test_the_papers_formula_is_found(two_classes):
    assert two_classes.features_["formula"].tolist() == ["sin(pi * (x^2 * y^2)) * sin(pi * y)"]
    assert two_classes.score(FRESH, paper_labels(FRESH)) >= 0.99


def test_other_powers_and_frequencies_are_found_among_more_columns():
    train, fresh = points(2000, 2, "wxyz"), points(5000, 3, "wxyz")
    y_train, y_fresh = (parity(2 * X.w**3 * X.z, 3 * X.x) for X in (train, fresh))
    model = FeatureDiscoveryClassifier(random_state=0).fit(train, y_train)
    assert model.score(fresh, y_fresh) >= 0.99


def test_three_classes_are_separated(three_classes):
    assert three_classes.score(FRESH, thirds(FRESH)) >= 0.99
    assert three_classes.features_["gain"].sum() == pytest.approx(1)


def test_the_polynomial_basis_finds_nothing_and_says_so():
    with pytest.warns(NothingAddedWarning, match="commonest class"):
        model = quick(trigonometric=False).fit(TRAIN, paper_labels(TRAIN))
    assert model.features_.empty
    assert set(model.predict(FRESH)) == {pd.Series(paper_labels(TRAIN)).mode()[0]}


def test_transform_appends_the_formula_to_the_input(two_classes):
    X = FRESH.iloc[::-7]
    transformed = two_classes.transform(X)
    pd.testing.assert_frame_equal(transformed[["x", "y"]], X)
    expected = np.sin(np.pi * X.x**2 * X.y**2) * np.sin(np.pi * X.y)
    np.testing.assert_allclose(transformed.iloc[:, 2], expected, atol=1e-6)


def test_the_summary_is_enough_to_make_the_predictions(two_classes, capsys):
    definition, rule = two_classes.summary().replace("^", "**").splitlines()
    names = {"sin": np.sin, "pi": np.pi, "x": FRESH.x, "y": FRESH.y}
    values = eval(definition.removeprefix("F1 = "), names)
    choice = rule.removeprefix("predict ").replace(",", "")
    assert [eval(choice, {"F1": v}) for v in values[:200]] == list(two_classes.predict(FRESH[:200]))

    model = quick(verbose=1).fit(TRAIN, thirds(TRAIN))
    assert capsys.readouterr().out == model.summary() + "\n"


@pytest.mark.parametrize("fitted", ["two_classes", "three_classes"])
def test_a_saved_model_predicts_the_same(fitted, request, tmp_path):
    model = request.getfixturevalue(fitted)
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.get_params() == model.get_params()
    assert loaded.summary() == model.summary()
    np.testing.assert_array_equal(loaded.predict_proba(FRESH), model.predict_proba(FRESH))
    assert loaded.predict(FRESH).dtype == model.predict(FRESH).dtype


def test_loading_imports_neither_torch_nor_lightgbm(two_classes, tmp_path):
    two_classes.save(tmp_path / "model.json")
    script = (
        "import sys, nfs_automl; nfs_automl.load(sys.argv[1]).predict([[1.5, 2.5]]);"
        "assert not {'torch', 'lightgbm'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "model.json"], check=True)


def test_a_dropped_formula_is_held_at_its_mean(three_classes, tmp_path):
    three_classes.save(tmp_path / "model.json")
    name = three_classes.features_["name"][0]
    model = load(tmp_path / "model.json").drop(name)
    features = three_classes.transform(TRAIN).iloc[:, 2:]
    held = features.assign(**{name: features[name].mean()}).to_numpy()
    expected = three_classes.discriminant_.scores(held.T).T
    np.testing.assert_allclose(model.decision_function(TRAIN), expected, atol=1e-9)


def test_a_time_budget_sets_the_number_of_generations(monkeypatch):
    def generations(budget):
        ticks = itertools.count()  # a second passes whenever the clock is read
        monkeypatch.setattr("nfs_automl.clock.time", SimpleNamespace(monotonic=ticks.__next__))
        model = quick(n_generations=None, population_size=1, screening=False, time_budget=budget)
        model.fit(TRAIN[:100], np.arange(100) % 2)
        assert next(ticks) <= budget + 2
        return model.n_generations_

    assert 0 < generations(20) < 100 < generations(200)


def test_a_budget_too_short_to_search_gives_a_linear_model(monkeypatch):
    monkeypatch.setattr("nfs_automl.clock.time", SimpleNamespace(monotonic=lambda: 0.0))
    model = quick(time_budget=0.001).fit(TRAIN, TRAIN.x > TRAIN.y)
    assert model.n_generations_ == 0
    assert set(model.features_["formula"]) == {"x", "y"}


def test_a_seed_repeats_and_nothing_of_the_callers_changes():
    X, y = TRAIN[:300].copy(), (TRAIN.x[:300] - 50) ** 2 > 9 * TRAIN.y[:300]
    before = random.getstate(), np.random.get_state()[1:3]  # noqa: NPY002
    first, second = (quick().fit(X, y) for _ in range(2))
    quick(random_state=None).fit(X, y)
    assert not first.features_.empty
    assert first.summary() == second.summary()
    np.testing.assert_equal((random.getstate(), np.random.get_state()[1:3]), before)  # noqa: NPY002
    pd.testing.assert_frame_equal(X, TRAIN[:300])


def test_gaps_text_and_excluded_columns_are_tolerated():
    X = TRAIN[:600].assign(town=["Oslo", "Lima", "Pune"] * 200, leak=parity(TRAIN.x[:600]))
    y = X.leak.mask(X.index % 50 == 1)
    X["x"] = X.x.mask(X.index % 50 == 0)
    model = quick(exclude=["leak"]).fit(X, y)
    assert model.features_["formula"].tolist() == ["sin(pi * x)"]
    assert model.score(X, X.leak) > 0.97
    assert np.isfinite(model.transform(X).iloc[:, -1]).all()


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({}, TRAIN.x, "y is continuous"),
        ({}, np.zeros(2000), "y has 1 class"),
        ({}, np.arange(2000), "y has 2000 class"),
        ({"exclude": ["x", "y"]}, thirds(TRAIN), r"numeric column.*x \(excluded\)"),
        ({"n_formulas": 0}, thirds(TRAIN), "n_formulas is 0"),
        ({"time_budget": -1}, thirds(TRAIN), "time_budget is -1"),
    ],
)
def test_bad_input_is_explained(settings, y, message):
    with pytest.raises(InputError, match=message):
        quick(**settings).fit(TRAIN, y)


def test_labels_that_json_cannot_hold_are_refused_at_save(tmp_path):
    model = quick().fit(TRAIN[:100], [b"even", b"odd"] * 50)
    with pytest.raises(InputError, match="cannot be saved"):
        model.save(tmp_path / "model.json")


def test_scikit_learn_checks():
    check_estimator(quick(n_generations=1))
