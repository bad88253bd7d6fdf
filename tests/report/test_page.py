from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from nfs_automl import InputError, NeuralFeatureSearch, PaperFeatureSearch, load
from nfs_automl.formulas.arithmetic import DIVIDE, LOG
from nfs_automl.formulas.formula import apply, column
from nfs_automl.report.charts import target_chart
from nfs_automl.table.target import read_target

RATIO = apply(DIVIDE, column("weight"), column("height"))
HOSTILE = '"></style><script src=//x>$a$ {{ 7*7 }} &amp;'


@pytest.fixture
def search(holding, make_people):
    return holding([RATIO], *make_people(100))


def test_the_page_explains_a_search(orders_search, make_orders, report):
    page = report(orders_search, *make_orders(400, seed=1))
    assert page.verdict.startswith("The new features improve RMSE by")
    assert page.verdict.split(":")[0] in page.text
    assert all(formula in page.text for formula in orders_search.features_.formula)
    assert page.tags.count("svg") == len(orders_search.features_) + 1
    for part in [
        "within the 400 unseen rows",
        "id-likeorder_id",
        "curve",
        "target_mean",
        "selecting",
    ]:
        assert part in page.text
    assert "Likely leak" not in page.text


def test_a_loaded_search_reports_the_features_that_are_left(
    orders_search, make_orders, report, tmp_path
):
    orders_search.save(tmp_path / "f.json")
    names = orders_search.features_.name.tolist()
    loaded = load(tmp_path / "f.json").drop(names[1:])
    page = report(loaded, *make_orders(200, seed=1), train=make_orders())
    assert "1 column added" in page.text
    assert "trained on 1,500 training rows" in page.text
    assert "loaded from a file" in page.text
    page = report(loaded.drop(names[0]), *make_orders(200, seed=1))
    assert page.verdict == "There are no new features."
    assert "has been dropped" in page.text


def test_the_papers_search_is_judged_by_its_own_learner_and_metric(make_people, report):
    forest = ExtraTreesRegressor(5)
    search = PaperFeatureSearch(n_epochs=2, n_samples=4, estimator=forest, random_state=0)
    page = report(search.fit(*make_people(200)), *make_people(100, seed=1))
    assert "ExtraTreesRegressor was cross-validated" in page.text
    assert "one minus rae, higher is better" in page.text


def test_deleted_columns_are_part_of_the_verdict(search, make_people, report):
    search.feature_set_ = replace(search.feature_set_, features=(), deleted=("weight",))
    page = report(search, *make_people(200))
    assert "worsen" in page.verdict
    assert "0 columns added, 1 deleted" in page.text


def test_a_pipeline_that_picks_columns_gets_the_frame(holding, make_people, report):
    X, y = make_people(200)
    X["sex"] = np.where(X.noise > 0, "f", "m")
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    search = holding([RATIO], X, y, estimator=make_pipeline(encoder, Ridge()))
    assert "improve" in report(search, X, y).verdict


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_arrays(holding, make_people, report, container):
    X, y = make_people(300)
    search = holding([apply(DIVIDE, column("x0"), column("x1"))], container(X), y.to_numpy())
    assert "improve" in report(search, container(X), y.tolist()).verdict


def test_a_users_text_stays_text_and_nothing_is_fetched(holding, make_people, report, parse):
    X = make_people(200)[0].rename(columns={"weight": HOSTILE})
    y = (X[HOSTILE] > 80).map({False: "!", True: "<img src=x>"}).rename(HOSTILE + "y")
    search = holding([apply(LOG, column(HOSTILE))], X, y)
    page, card = report(search, X, y), parse(search._repr_mimebundle_()["text/html"])
    assert "<img src=x>" in page.text
    assert HOSTILE + "y" in page.text
    for shown in (page, card):
        assert f"Likely leak: `{HOSTILE}`" in shown.text
        assert f"log(`{HOSTILE}`)" in shown.text
        assert not {"script", "img", "link"} & set(shown.tags)
        assert not {"src", "href"} & shown.attributes


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        (lambda X, y: (X[:1], y[:1]), {}, "it takes 20 unseen rows"),
        (lambda X, y: (X, 0 * y), {}, "only one value"),
        (lambda X, y: (X, y), {"groups": np.zeros(100)}, "all in one group"),
        (lambda X, y: (X, y), {"time_budget": 0}, "the time budget ran out"),
    ],
)
def test_it_says_why_there_is_no_verdict(search, make_people, report, change, options, reason):
    page = report(search, *change(*make_people(100)), **options)
    assert reason in page.verdict
    assert reason in page.text
    assert "weight / height" in page.text


def test_labels_spelt_otherwise_than_in_training(holding, make_people, report):
    X, y = make_people(100)
    page = report(holding([RATIO], X, y > 27), X, np.where(y > 27, "y", "n"), train=(X, y > 27))
    assert "class" in page.verdict


def test_a_failure_keeps_an_earlier_page(search, make_people, tmp_path):
    X, y = make_people(100)
    path = tmp_path / "report.html"
    path.write_text("precious")
    with pytest.raises(InputError, match="Missing: 'height'"):
        search.report(path, X.drop(columns="height"), y)
    with pytest.raises(InputError, match=r"pass \(X_train, y_train\)"):
        search.report(path, X, y, train=X)
    with pytest.raises(NotFittedError):
        NeuralFeatureSearch().report(path, X, y)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def test_a_notebook_shows_features_once_there_are_any(orders_search, parse):
    assert orders_search.features_.formula[0] in parse(orders_search._repr_html_()).text
    assert "order_id (id-like)" in parse(orders_search._repr_html_()).text
    assert NeuralFeatureSearch()._repr_mimebundle_()["text/plain"] == "NeuralFeatureSearch()"


def test_a_plot_follows_the_target():
    values = np.random.default_rng(0).lognormal(size=300)
    [(label, path)] = target_chart(values, read_target(values > 1, 300)).lines
    tops = [float(point.split()[1]) for point in path[1:-2].split("L")]
    assert (label, tops[0], tops[-1]) == ("True", 97, 3)


@given(
    st.lists(
        st.tuples(st.floats(-1e38, 1e38) | st.just(np.nan), st.floats(-1e30, 1e30)), min_size=1
    )
)
def test_any_values_are_drawn_inside_the_plot(pairs):
    values, y = np.array(pairs).T
    chart = target_chart(values, read_target(pd.Series(y), len(y), "regression"))
    assert (chart is None) == np.isnan(values).all()
    if chart:
        points = (chart.lines[0][1] + chart.dots).translate(str.maketrans("MLh", "   ")).split()
        assert all(0 <= float(number) <= 100 for number in points)
