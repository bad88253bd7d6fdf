import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.simplify import rank_equivalents, simplify
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table

FRAME = pd.DataFrame(np.random.default_rng(0).normal(1, 1, (30, 3)), columns=list("abc"))
UNARY = st.sampled_from(["square", "sqrt", "reciprocal", "abs", "log", "log1p"])
BINARY = st.sampled_from(["add", "subtract", "multiply", "divide", "min", "max", "distance"])
SPECS = st.recursive(
    st.sampled_from("abc"),
    lambda inner: st.tuples(UNARY, inner) | st.tuples(BINARY, inner, inner),
    max_leaves=5,
)


def values(formula):
    return Evaluator(Table(FRAME, infer_columns(FRAME))).matrix([formula])[0]


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        (("multiply", ("reciprocal", ("square", "height")), "weight"), "weight / height^2"),
        (("divide", ("divide", "weight", "height"), "height"), "weight / height^2"),
        (("subtract", ("add", "a", "b"), "a"), "b"),
        (("multiply", "b", "a"), "a * b"),
        (("max", ("max", "b", "a"), "b"), "max(a, b)"),
        (("abs", ("subtract", "b", "a")), "abs(a - b)"),
        (("sqrt", ("square", "a")), "abs(a)"),
        (("reciprocal", ("divide", "a", "b")), "b / a"),
        (("square", ("multiply", "a", "b")), "(a * b)^2"),
    ],
)
def test_examples(build, spec, text):
    assert to_text(simplify(build(spec))) == text


@settings(max_examples=300)
@given(spec=SPECS)
def test_the_value_stays_and_no_step_is_added(build, spec):
    formula = build(spec)
    simple = simplify(formula)
    defined = np.all([np.isfinite(values(part)) for part in formula.parts()], axis=0)
    assert_allclose(values(simple)[defined], values(formula)[defined], rtol=1e-6, atol=1e-6)
    assert simple.order <= formula.order


@settings(max_examples=300)
@given(spec=SPECS)
def test_the_printed_text_means_what_is_computed(build, spec):
    formula = simplify(build(spec))
    names = {"sqrt": np.sqrt, "log": np.log, "min": np.minimum, "max": np.maximum, **FRAME}
    with np.errstate(all="ignore"):
        printed = eval(to_text(formula).replace("^", "**"), names)
    defined = np.all([np.isfinite(values(part)) for part in formula.parts()], axis=0)
    defined &= np.all([np.abs(values(part)) > 1e-9 for part in formula.parts()], axis=0)  # rounding
    assert_allclose(printed[defined], values(formula)[defined], rtol=1e-6, atol=1e-6)


def test_rank_equivalents_undo_roots_and_logs(build):
    formula = build(("log", ("divide", "height", ("sqrt", "weight"))))
    assert {"weight / height^2", "height^2 / weight"} <= {*map(to_text, rank_equivalents(formula))}
