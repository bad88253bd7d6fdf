import doctest
import re
import runpy
from pathlib import Path

import pytest

from nfs_automl.estimators import neural
from nfs_automl.formulas import operator

EXAMPLES = Path(__file__).parents[1] / "examples"


def figures(example, pattern, capsys):
    runpy.run_path(str(EXAMPLES / example))
    return [float(figure) for figure in re.findall(pattern, capsys.readouterr().out)]


def test_the_demo_lowers_the_error(capsys):
    before, after = figures("01_diamonds.py", r"\$(\d+)", capsys)
    assert after < before


def test_the_linear_model_is_helped(capsys):
    before, after = figures("02_linear_model.py", r"features: ([\d.]+)", capsys)
    assert before < 0.5 < 0.9 < after


@pytest.mark.parametrize("module", [neural, operator])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
