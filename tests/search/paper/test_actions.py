import pytest

from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.paper.actions import DELETE, DELETED, TERMINATE, Actions, states, tailor
from nfs_automl.search.paper.settings import PAPER_OPERATORS


@pytest.mark.parametrize(
    ("actions", "rule"),
    [
        ([5, 6, 7], (5, 6, 7)),
        ([5, TERMINATE, 7], (5,)),
        ([TERMINATE, DELETE, 7], ()),
        ([5, DELETE, 7], DELETED),
        ([5, TERMINATE, DELETE], (5,)),
    ],
)
def test_rules_are_tailored_as_in_algorithm_1(actions, rule):
    assert tailor(actions) == rule


def test_a_binary_operator_is_an_action_for_each_column():
    assert len(Actions(resolve_operators(PAPER_OPERATORS).values(), list("abc"))) == 2 + 5 + 5 * 3


def test_the_papers_body_mass_index():
    operators = resolve_operators(["square", "reciprocal", "multiply"]).values()
    actions = Actions(operators, ["weight", "height", "age"])
    square, reciprocal, times_weight = 2, 3, 4
    plan = (DELETED, (square, reciprocal, times_weight), ())
    assert [to_text(formula) for formula in actions.formulas(plan)] == ["1 / height^2 * weight"]
    assert actions.deleted(plan) == ["weight"]


def test_there_is_a_state_after_each_of_the_n_by_t_actions():
    assert states(((), ()), [[5, 6], [7, DELETE]], [0, 1]) == [
        ((), ()),
        ((5,), ()),
        ((5, 6), ()),
        ((5, 6), (7,)),
        ((5, 6), DELETED),
    ]


def test_rules_that_are_not_rewritten_stay():
    assert states(((9,), (8,)), [[5], [7]], [1]) == [((9,), (8,)), ((9,), (7,))]
