import numpy as np
import pytest

from nfs_automl import InputError, Operator
from nfs_automl.formulas.arithmetic import HYPOT
from nfs_automl.formulas.registry import operators_for_loading, resolve_operators


def centred(x):
    return x - x.mean()


def imputed(x):
    return np.where(np.isnan(x), np.nanmean(x), x)


def log(x):
    return np.log10(x)


def blend(x, y, share=0.5):
    return share * x + (1 - share) * y


def test_names_functions_and_operators_mix():
    resolved = resolve_operators(["divide", np.hypot, blend, Operator("half", lambda x: x / 2)])
    assert {n: op.arity for n, op in resolved.items()} == {
        "divide": 2,
        "hypot": 2,
        "blend": 2,
        "half": 1,
    }


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("devide", "No operator is named 'devide'"),
        (lambda x: x, "needs a name"),
        (centred, "element by element"),
        (imputed, "element by element"),
        (log, "name of a built-in"),
        (Operator("three", lambda a, b, c: a), "one or two arrays"),
    ],
)
def test_refusals(entry, message):
    with pytest.raises(InputError, match=message):
        resolve_operators([entry])


def test_a_saved_operator_keeps_a_name_that_is_now_built_in():
    own = Operator("hypot", blend)
    assert operators_for_loading([own, "add"])["hypot"].function is blend
    assert operators_for_loading(None)["hypot"] is HYPOT
    assert operators_for_loading([np.hypot])["hypot"] is HYPOT
