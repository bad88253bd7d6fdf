"""The search itself: sample rules, score each step, and follow the policy gradient."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.search.paper.actions import DELETED, Actions, Plan, adds_feature, states
from nfs_automl.search.paper.judge import Judge
from nfs_automl.search.paper.proposals import Proposer
from nfs_automl.search.paper.screen import Screen
from nfs_automl.search.paper.settings import PaperSettings
from nfs_automl.search.paper.warm_start import EDITS_PER_ROUND, climb
from nfs_automl.search.returns import lambda_returns
from nfs_automl.search.traits import is_tree_model

if TYPE_CHECKING:
    from nfs_automl.search.paper.controller import Controller

# Of the time left, for the climb and then for judging its finalists. The epochs get the rest.
_CLIMB_SHARE, _FINALS_SHARE = 0.7, 0.5
_FINALISTS = 64
_JUDGED_PER_EPOCH = 2


def step_returns(scores: np.ndarray, trace_decay: float, literal: bool) -> np.ndarray:
    """Equations 1 to 3, from the score of each sample's states, its first included."""
    returns = lambda_returns(np.diff(scores), trace_decay, complete=not literal)
    if literal:
        return returns
    advantages = returns - returns.mean(axis=0) * (len(returns) > 1)
    return advantages / (np.sqrt(np.mean(advantages**2)) or 1)


class Search:
    """Looks for the plan that `judge` scores best. `best` is whole whenever it is cut short."""

    def __init__(
        self,
        actions: Actions,
        judge: Judge,
        screen: Screen,
        settings: PaperSettings,
        clock: Clock,
        rng: np.random.Generator,
    ) -> None:
        self.best = actions.raw_plan
        self._actions, self._judge, self._screen = actions, judge, screen
        self._settings, self._clock, self._rng = settings, clock, rng
        self._screened = is_tree_model(settings.estimator)

    def is_allowed(self, plan: Plan) -> bool:
        added = sum(map(adds_feature, plan))
        return added <= self._settings.max_features and set(plan) != {DELETED}

    def warm_start(self, proposer: Proposer) -> None:
        """Climb by the proxy's edits, and cross-validate the best plans on the way."""
        clock, judge, settings = self._clock, self._judge, self._settings
        edits = settings.n_epochs * settings.n_samples
        rounds = itertools.count() if clock.limited else range(math.ceil(edits / EDITS_PER_ROUND))
        # A plan has up to twice the columns, and the first finalist must be scored in full.
        climbing = self._part_of_clock(_CLIMB_SHARE, reserve=2.5 * judge.seconds)
        referee = self._screen if self._screened else judge
        finalists = climb(
            self.best, proposer, self._screen, referee, self.is_allowed, rounds, climbing
        )
        judging = self._part_of_clock(_FINALS_SHARE)
        for plan in finalists[:_FINALISTS]:
            self._challenge(plan)
            if judging.remaining <= 0:
                return

    def run_epoch(self, controller: Controller | None) -> np.ndarray:
        """Sample, score and learn. Without a controller, sample uniformly. Return the scores."""
        settings, rng = self._settings, self._rng
        shape = (settings.n_samples, len(self.best), settings.max_order)
        if controller:
            actions = controller.sample(settings.n_samples)
        else:
            actions = rng.integers(len(self._actions), size=shape)
        if settings.literal:
            start, written = self._actions.raw_plan, np.tile(np.arange(shape[1]), (shape[0], 1))
        else:
            start, written = self.best, rng.integers(shape[1], size=(shape[0], 1))
        paths = [states(start, *sample) for sample in zip(actions.tolist(), written.tolist())]
        measure = self._score_all if settings.literal else self._score_promising
        score_of = measure(list(dict.fromkeys(itertools.chain(*paths))))
        scores = np.array([[score_of[plan] for plan in path] for path in paths])
        if controller:
            returns = np.zeros(shape)
            steps = step_returns(scores, settings.trace_decay, settings.literal)
            returns[np.arange(shape[0])[:, None], written] = steps.reshape(*written.shape, -1)
            controller.learn(actions, returns)
        return scores[:, -1]

    def _score_all(self, plans: Sequence[Plan]) -> dict[Plan, float]:
        scores = self._judge.scores
        try:
            return dict(zip(plans, self._judge.merits(plans)))
        finally:
            scored = (plan for plan in plans if plan in scores and self.is_allowed(plan))
            self.best = max([self.best, *scored], key=scores.__getitem__)

    def _score_promising(self, plans: Sequence[Plan]) -> dict[Plan, float]:
        """Cross-validate what may beat the best plan, and estimate the rest from early results."""
        if not self._screened:
            return {plan: self._challenge(plan) for plan in plans}
        holder = self.best
        leads = {plan: self._screen.lead(plan, holder) for plan in plans}
        scores = {plan: self._judge.scores[holder] + lead for plan, lead in leads.items()}
        hopeful = [plan for plan in plans if leads[plan] > 0 and self.is_allowed(plan)]
        for plan in sorted(hopeful, key=lambda plan: -leads[plan])[:_JUDGED_PER_EPOCH]:
            scores[plan] = self._challenge(plan)
        self._screen.reseed()
        return scores

    def _challenge(self, plan: Plan) -> float:
        """The score of a plan raced fold by fold against the best, whose place it may take."""
        lead = self._judge.lead(plan, self.best)
        score = self._judge.scores[self.best] + lead
        if lead > 1e-12 and self.is_allowed(plan):
            self.best = plan
        return score

    def _part_of_clock(self, share: float, reserve: float = 0.0) -> Clock:
        clock = self._clock
        return clock.less(max((1 - share) * clock.remaining, reserve) if clock.limited else 0)
