"""Set up the paper's search, run its stages within the budget, and record the best found."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Callable

import numpy as np
from joblib import Parallel

from nfs_automl.clock import Clock, OutOfTime
from nfs_automl.errors import InputError
from nfs_automl.search.launch import warm_up
from nfs_automl.search.paper.actions import Actions, adds_feature
from nfs_automl.search.paper.judge import Judge
from nfs_automl.search.paper.layout import Layout
from nfs_automl.search.paper.proposals import Proposer
from nfs_automl.search.paper.screen import Screen
from nfs_automl.search.paper.search import Search
from nfs_automl.search.paper.settings import PaperOutcome, PaperSettings
from nfs_automl.search.threads import one_thread, worker_pool
from nfs_automl.search.validation import Split
from nfs_automl.table.columns import Column
from nfs_automl.table.table import Table

ScreenMaker = Callable[[Sequence[Column], Actions], Screen]


def run_paper_search(
    table: Table,
    splits: list[Split],
    settings: PaperSettings,
    clock: Clock,
    rng: np.random.Generator,
    outcome: PaperOutcome,
) -> None:
    """Search until the epochs are done or `clock` runs out, leaving the best in `outcome`."""
    assert table.target is not None
    outcome.reason = "the time budget allows too few cross-validations. Give it more time"
    with ExitStack() as stack:
        stack.enter_context(suppress(OutOfTime))
        parallel = stack.enter_context(Parallel(settings.jobs))
        pool = stack.enter_context(worker_pool(settings.jobs))
        map_folds = pool.map if settings.jobs > 1 else map
        make_screen = partial(
            Screen,
            table,
            estimator=settings.estimator,
            splits=splits,
            clock=clock,
            rng=rng,
            map_folds=map_folds,
        )

        with clock.phase("scoring the input"), one_thread():
            clock.check()
            columns, actions, weak = _strongest(table, settings, make_screen)
            layout = Layout(table, columns, actions, settings.estimator)
            judge = Judge(
                settings.estimator, settings.scorer, layout, table.target, splits, clock, parallel
            )
            if clock.limited:
                judge.probe(actions.raw_plan)
            outcome.scores["input"] = _checked(judge.merit(actions.raw_plan))
            outcome.score, outcome.deleted = outcome.scores["input"], weak
            screen = make_screen(columns, actions)
            screen.feature_importances(actions.raw_plan)  # compiles now what `_record` will need
        search = Search(actions, judge, screen, settings, clock, rng)
        stack.callback(_record, search, actions, judge, screen, outcome)

        if settings.warm_start and not settings.literal:
            with clock.phase("warm start"), one_thread():
                warm_up(clock, neural=False)
                try:
                    search.warm_start(
                        Proposer(table, actions, screen, settings.max_order, clock, rng)
                    )
                finally:
                    outcome.scores["warm start"] = judge.scores[search.best]
        if settings.neural:
            with clock.phase("loading libraries"):
                warm_up(clock)
        with clock.phase("epochs"), one_thread():
            controller = None
            if settings.neural:
                from nfs_automl.search.paper.controller import Controller

                controller = Controller(len(actions.names), len(actions), settings.max_order, rng)
                if search.best != actions.raw_plan:
                    controller.imitate(search.best, clock.check)
            for _ in range(settings.n_epochs):
                clock.check()
                outcome.epochs.append(search.run_epoch(controller))


def _strongest(
    table: Table, settings: PaperSettings, make_screen: ScreenMaker
) -> tuple[list[Column], Actions, list[str]]:
    """The columns that the estimator sees, the actions on them, and the names of those cut by β."""
    # Constant columns change a forest's draws, so the score is that of `transform` only with them.
    columns = [c for c in table.columns.values() if c.ignored in (None, "constant")]
    names = [column.name for column in table.usable if column.is_numeric]
    weak = []
    if len(names) > settings.max_columns:
        unchanged = Actions([], names)
        importances = make_screen(columns, unchanged).importances(unchanged.raw_plan)[0]
        weak = [names[i] for i in np.argsort(-importances, kind="stable")[settings.max_columns :]]
    cut = set(weak)
    actions = Actions(settings.operators.values(), [name for name in names if name not in cut])
    return [column for column in columns if column.name not in cut], actions, weak


def _checked(score: float) -> float:
    if not np.isfinite(score):
        raise InputError(
            f"The cross-validated score of the input columns is {score}, so nothing can be "
            "compared with it. Choose a scoring that is defined on every fold of cv."
        )
    return score


def _record(
    search: Search, actions: Actions, judge: Judge, screen: Screen, outcome: PaperOutcome
) -> None:
    best = search.best
    outcome.score, outcome.evaluations = judge.scores[best], len(judge.scores)
    outcome.deleted += actions.deleted(best)
    if len(judge.scores) > 1 or outcome.epochs:
        outcome.reason = "no new feature raised the cross-validated score"
    if any(map(adds_feature, best)):
        worth = screen.feature_importances(best)[list(map(adds_feature, best))]
        outcome.worth = dict(zip(actions.formulas(best), worth + np.finfo(float).tiny))
