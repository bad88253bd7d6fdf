"""The paper's two simple baselines. Each adds as many features of order 1 as there are columns."""

from __future__ import annotations

import numpy as np
from sklearn.feature_selection import f_classif, f_regression

from benchmarks.paper.protocol import SEED, Problem
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.registry import resolve_operators
from nfs_automl.search.design import standardised
from nfs_automl.search.paper.actions import Actions
from nfs_automl.search.paper.settings import PAPER_OPERATORS
from nfs_automl.search.settings import MAX_SEARCHED_COLUMNS
from nfs_automl.table.inference import infer_columns
from nfs_automl.table.table import Table


def at_random(problem: Problem) -> np.ndarray:
    """The input columns, and random operators applied to random columns."""
    table, actions = _prepare(problem)
    rng, count = np.random.default_rng(SEED), len(actions.names)
    draws = zip(rng.integers(count, size=count), rng.choice(list(actions.steps), count))
    return _extended(table, [actions.formula(start, (action,)) for start, action in draws])


def expand_and_reduce(problem: Problem) -> np.ndarray:
    """The input columns, and of all operators on all columns those with the highest F statistic."""
    table, actions = _prepare(problem)
    strengths: dict[float, Formula] = {}  # keyed by strength, so that a + b and b + a count once
    for start in range(len(actions.names)):
        formulas = [actions.formula(start, (action,)) for action in actions.steps]
        strengths.update(zip(_strengths(problem, Evaluator(table).matrix(formulas).T), formulas))
    strongest = sorted(strengths, reverse=True)[: len(actions.names)]
    return _extended(table, [strengths[strength] for strength in strongest])


def _prepare(problem: Problem) -> tuple[Table, Actions]:
    strongest = np.argsort(-_strengths(problem, problem.X.to_numpy(float)))[:MAX_SEARCHED_COLUMNS]
    names = problem.X.columns[np.sort(strongest)].tolist()
    actions = Actions(resolve_operators(PAPER_OPERATORS).values(), names)
    return Table(problem.X, infer_columns(problem.X)), actions


def _strengths(problem: Problem, matrix: np.ndarray) -> np.ndarray:
    test = f_regression if problem.is_regression else f_classif
    return np.nan_to_num(test(standardised(matrix), problem.y)[0]).round(6)


def _extended(table: Table, formulas: list[Formula]) -> np.ndarray:
    return np.hstack([table.frame.to_numpy(float), Evaluator(table).matrix(formulas).T])
