import numpy as np
import pandas as pd
import pytest
from scipy import stats

from nfs_automl.formulas.arithmetic import ADD, DIVIDE, MULTIPLY, SUBTRACT
from nfs_automl.formulas.formula import apply, column
from nfs_automl.search.polishing import polish, prune
from nfs_automl.search.proxy import HistogramProxy

FRAME = pd.DataFrame(np.random.default_rng(0).uniform(0.5, 3, (2000, 5)), columns=list("abcde"))
A, B, C, D, E = map(column, "abcde")


def proxy_for(label):
    noisy = label + np.random.default_rng(1).normal(0, 0.2 * label.std(), len(label))
    return HistogramProxy((noisy - noisy.mean()).to_numpy()[:, None], np.ones(len(label)))


@pytest.mark.parametrize(
    ("planted", "contenders"),
    [
        ("(a - b) / (c + d)", [apply(DIVIDE, apply(SUBTRACT, A, B), C)]),
        ("a * b - c * d", [apply(MULTIPLY, A, B), apply(MULTIPLY, C, D)]),
        ("a * b / c", [apply(ADD, A, B)]),
        ("a * log(b)", [apply(SUBTRACT, A, apply(MULTIPLY, A, B))]),
    ],
)
def test_a_near_miss_becomes_the_formula(make_bench, planted, contenders):
    bench, label = make_bench(FRAME), FRAME.eval(planted)
    best = polish(contenders, bench, proxy_for(label), range(6))
    assert abs(stats.spearmanr(bench.values([best])[0], label)[0]) > 0.9999


def test_idle_steps_are_pruned(make_bench):
    ratio = apply(DIVIDE, A, B)
    padded = apply(SUBTRACT, apply(ADD, ratio, E), D)
    assert prune(padded, make_bench(FRAME), proxy_for(FRAME.a / FRAME.b)) == ratio
