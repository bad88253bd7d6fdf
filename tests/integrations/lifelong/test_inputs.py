"""Input as it really comes."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

from nfs_automl import InputError

ODD_NAMES = ["a-b/c", 'say "hi"', "[x]{y}", "é è", "shop", "code(shop)", "a b", "a_b"]
TABLES = {
    "odd names": lambda X: X.set_axis(ODD_NAMES, axis=1),
    "integer names": lambda X: X.set_axis(range(7, -1, -1), axis=1),
    "repeated index": lambda X: X.set_axis(np.arange(len(X))[::-1] % 7 + 3),
    "float index": lambda X: X.set_axis(np.arange(len(X)) / 2),
    "nullable": lambda X: X.convert_dtypes(),
    "arrow": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda X: X.astype(object),
    "categories": lambda X: X.astype({"shop": "category", "city": "category"}),
    "time zone": lambda X: X.assign(placed=X.placed.dt.tz_localize("Asia/Tokyo")),
    "lists": lambda X: X.assign(tags=X.tags.str.split(",")),
}
LABELS = {
    "text": lambda y: np.where(y, "yes", "no"),
    "boolean": lambda y: y.astype(bool),
    "nullable": lambda y: pd.Series(y, index=y[::-1], dtype="boolean"),
    "categories": lambda y: pd.Categorical(np.where(y, "b", "a"), ["b", "a"]),
    "column of floats": lambda y: y[:, None].astype(float),
    "signs": lambda y: (2 * y - 1).tolist(),
}


@pytest.fixture(scope="module")
def outcome(quick, make_batch):
    def outcome(table=lambda X: X, labels=lambda y: y, **settings):
        model = quick(**settings)
        for X, y in (make_batch(0, 150), make_batch(1, 150)):
            model.partial_fit(table(X), labels(y))
        return model.predict_proba(table(make_batch(2, 150)[0]))[:, 1]

    return outcome


@pytest.mark.parametrize("form", TABLES)
def test_a_table_s_form_does_not_change_the_result(outcome, form):
    np.testing.assert_allclose(outcome(TABLES[form]), outcome(), atol=1e-6)


@pytest.mark.parametrize("form", LABELS)
def test_the_labels_form_does_not_change_the_result(outcome, form):
    np.testing.assert_allclose(outcome(labels=LABELS[form]), outcome(), atol=1e-6)


@pytest.mark.parametrize(
    "table",
    [
        lambda X: X[["shop", "city"]],
        lambda X: X[["x", "z"]].to_numpy(),
        lambda X: sparse.csr_matrix(X[["x", "z"]].to_numpy()),
        lambda X: X.assign(z=np.inf, stars=1e300),
    ],
)
def test_other_tables_are_learnt_from(outcome, make_batch, table):
    assert roc_auc_score(make_batch(2, 150)[1], outcome(table)) > 0.65


def test_columns_are_matched_by_name_and_may_be_excluded(quick, make_batch):
    X, y = make_batch(0)
    model = quick(exclude=["x"]).fit(X, y)
    other = X.assign(x="anything").iloc[:, ::-1]
    np.testing.assert_array_equal(model.predict_proba(other), model.predict_proba(X))
    assert model.predict_proba(X[:0]).shape == (0, 2)


def test_a_stream_of_single_rows(quick, make_batch):
    model, (X, y) = quick(), make_batch(0, 40)
    X, y = X[["x", "city", "placed"]], X.x > 0
    for row in range(30):
        model.partial_fit(X[row : row + 1], y[row : row + 1])
    assert model.score(X[30:], y[30:]) >= 0.8


def test_a_table_with_nothing_in_it_gives_the_classes_shares(quick):
    X = pd.DataFrame({"empty": [None] * 400})
    model = quick().partial_fit(X, np.arange(400) % 4 == 0)
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]])


def test_rows_without_a_label_are_not_learnt_from(quick, make_batch):
    X, y = make_batch(0)
    model = quick().partial_fit(X, np.where(X.z > 0, np.nan, y))
    model.partial_fit(X, [None] * len(X))
    assert model.classes_.tolist() == [0, 1]
    assert model.history_.trained_rows.tolist() == [(X.z <= 0).sum()] * 2


def test_a_class_too_rare_to_validate(quick, make_batch, booster):
    X, y = make_batch(0)
    model = quick(booster=booster("classification")).partial_fit(X, np.r_[y[:-1], 2])
    chances = model.partial_fit(*make_batch(1)).predict_proba(X)
    assert chances.shape == (500, 3)
    assert roc_auc_score(y, chances[:, 1]) > 0.9


def test_weights_count_within_a_batch_and_between_batches(quick):
    X, model = pd.DataFrame({"x": np.ones(100)}), quick()
    y = np.arange(100) % 2
    model.partial_fit(X, y, sample_weight=np.where(y, 3, 1))
    assert model.predict_proba(X)[0, 1] == pytest.approx(0.75, abs=0.01)
    model.partial_fit(X, 0 * y, sample_weight=np.full(100, 8))
    assert model.predict_proba(X)[0, 1] == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.linspace(0, 1, 500), "y is continuous"),
        (np.arange(500), "500 classes and the limit is 100"),
        (["1"] * 500, "Make them all text or all numbers"),
        ([0, 1], "X has 500 rows"),
    ],
)
def test_bad_labels_are_refused(quick, make_batch, labels, message):
    X, y = make_batch(0)
    with pytest.raises(InputError, match=message):
        quick().partial_fit(X[:50], y[:50]).partial_fit(X, labels)


@pytest.mark.parametrize(("step", "spelling"), [(10**9, lambda c: int(float(c))), (1, int)])
def test_long_codes_survive_a_trip_through_floats_unless_that_merges_them(quick, step, spelling):
    codes = np.random.default_rng(0).integers(20, size=600)
    long, y = (166611154765497985 + step * codes).tolist(), codes % 2
    model = quick(context=False).fit(pd.DataFrame({"id": map(str, long)}), y)
    assert model.score(pd.DataFrame({"id": [str(spelling(code)) for code in long]}), y) == 1
