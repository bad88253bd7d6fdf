import numpy as np
import pytest
from numpy.testing import assert_allclose

from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import column
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.controller import Controller
from nfs_automl.search.exploration import Explorer
from nfs_automl.search.policy import Policy
from nfs_automl.search.proxy import HistogramProxy
from nfs_automl.search.rules import Vocabulary, first_steps, is_step
from nfs_automl.search.threads import one_thread
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table

STEPS = [operator for operator in resolve_operators(None).values() if is_step(operator)]


@one_thread()
def explore(kind, seed, trace_decay=0.4, batches=25):
    rng = np.random.default_rng(seed)
    values = rng.uniform(1, 3, (25, 800)).astype("f4")
    label = (values[3] - values[7]) * (values[11] - values[19])
    proxy = HistogramProxy((label - label.mean())[:, None], np.ones(800))
    vocabulary = Vocabulary(STEPS, [column(f"x{i}") for i in range(25)], values, readable=True)
    explorer = Explorer(kind(vocabulary, 4, rng), proxy, trace_decay)
    for _ in range(batches):
        explorer.train()
    return np.array(explorer.curve)


def test_the_controller_learns_and_the_uniform_policy_does_not():
    neural, uniform = (
        np.mean([explore(kind, seed)[-5:, 0] for seed in range(3)]) for kind in (Controller, Policy)
    )
    assert neural > 5 * max(uniform, 1)


def test_the_trace_decay_steers_what_is_learnt():
    short, long = (explore(Controller, 0, decay, batches=4) for decay in (0.0, 1.0))
    assert (short[0] == long[0]).all()
    assert (short[-1] != long[-1]).any()


@pytest.mark.parametrize("kind", [Policy, Controller])
def test_a_batch_computes_what_its_formulas_say(make_people, kind):
    frame = make_people(200)[0].assign(team=list("abcd") * 50)
    evaluator = Evaluator(Table(frame, infer_columns(frame)))
    numbers, team = [column(name) for name in frame.columns[:3]], column("team")
    smooth = [operator for operator in STEPS if operator.name != "modulo"]
    vocabulary = Vocabulary(
        smooth, numbers, evaluator.matrix(numbers), [team], [evaluator.keys(team)]
    )
    rules = kind(vocabulary, 3, np.random.default_rng(0)).propose(100)
    for steps, (values, of_rule) in enumerate(vocabulary.run(rules, 3), 1):
        expected = evaluator.matrix(
            [vocabulary.formula(first_steps(rule, steps)) for rule in rules.listed()]
        )
        assert_allclose(np.where(np.abs(values) < 3e38, values, np.nan)[of_rule], expected)
    assert steps == 3


def test_the_controller_resumes_the_best_unfinished_rules():
    numbers = [column(f"x{i}") for i in range(25)]
    vocabulary = Vocabulary(STEPS, numbers, np.ones((25, 1), "f4"))
    add = next(at for at, operator in enumerate(vocabulary.operators) if operator.name == "add")
    finished, unfinished = (20, add, 21, add, 22, add, 23), (3, add, 7, add, 11)
    controller = Controller(vocabulary, 3, np.random.default_rng(0))
    rules = controller.propose(100, [finished, unfinished]).listed()
    resumed = [rule for rule in rules if first_steps(rule, 1) == first_steps(unfinished, 1)]
    assert len(resumed) == 50
    assert 20 < sum(first_steps(rule, 2) == unfinished for rule in resumed) < 45
    assert len(set(resumed)) > 30
    assert finished not in rules
