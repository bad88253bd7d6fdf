import pytest

from nfs_automl.formulas.formula import apply, column
from nfs_automl.formulas.registry import BUILT_IN


def _build(spec):
    if not isinstance(spec, tuple):
        return column(spec)
    operator = BUILT_IN[spec[0]]
    arity = len(spec) // 2 if operator.weighted else operator.arity
    return apply(operator, *map(_build, spec[1 : arity + 1]), *spec[arity + 1 :])


@pytest.fixture(scope="session")
def build():
    """Makes a formula from nested tuples, such as ("divide", "a", ("square", "b"))."""
    return _build
