"""Edits worth trying on a plan: rules that the proxy likes, and deletions of weak columns."""

from __future__ import annotations

import numpy as np

from nfs_automl.clock import Clock
from nfs_automl.formulas.evaluation import Evaluator
from nfs_automl.search.paper.actions import (
    DELETED,
    UNCHANGED,
    Actions,
    Plan,
    Rule,
    adds_feature,
    with_rule,
)
from nfs_automl.search.paper.screen import Screen
from nfs_automl.search.proxy import HistogramProxy
from nfs_automl.search.rules import Rules, Vocabulary
from nfs_automl.table.table import Table

_PROXY_ROWS = 8000
_BEAM = 3
_REWRITE_SHARE = 0.75
_DOUBTFUL_MARGIN = 0.4
_STEP_SHARE, _STEP_CHARGE = 0.02, 1.0  # what a longer rule must add to the proxy's score


class Proposer:
    """Draws plans that differ a little from a given one."""

    def __init__(
        self,
        table: Table,
        actions: Actions,
        screen: Screen,
        max_order: int,
        clock: Clock,
        rng: np.random.Generator,
    ) -> None:
        self._screen, self._max_order, self._clock, self._rng = screen, max_order, clock, rng
        self._rows = rng.permutation(np.flatnonzero(screen.weights))[:_PROXY_ROWS]
        values = Evaluator(table.take(self._rows)).matrix(actions.columns).astype(np.float32)
        self._vocabulary = Vocabulary(actions.operators, actions.columns, values)
        self._choices = np.array(list(actions.steps))
        self._steps = np.array([actions.steps.get(a, (0, 0)) for a in range(len(actions))])

    def prune(self, plan: Plan) -> Plan:
        """Delete a good share of the columns at once, weakest first."""
        weakest = self._weakest_first(plan)
        for position in weakest[: round(len(weakest) * self._rng.uniform(0.2, 0.6))]:
            plan = with_rule(plan, position, DELETED)
        return plan

    def edit(self, plan: Plan) -> Plan:
        """Change one column's rule."""
        rng = self._rng
        live = [position for position, rule in enumerate(plan) if rule != DELETED]
        position = int(rng.choice(live) if rng.random() < 0.7 else rng.integers(len(plan)))
        rule = plan[position]
        if rng.random() > _REWRITE_SHARE:
            others = [other for other in (DELETED, UNCHANGED) if other != rule]
            return with_rule(plan, position, others[rng.integers(len(others))])
        stem = rule[: rng.integers(len(rule) + 1)] if adds_feature(rule) else ()
        if not stem and rng.random() < 0.5:  # or else the same few rules would come again
            stem = (int(rng.choice(self._choices)),)
        return with_rule(plan, position, self._extend(position, stem, self._proxy(plan)))

    def shake(self, plan: Plan) -> Plan:
        """Forget about half of the rules, to get away from a local best."""
        return tuple(UNCHANGED if self._rng.random() < 0.5 else rule for rule in plan)

    def _weakest_first(self, plan: Plan) -> list[int]:
        strengths = np.add(*self._screen.importances(plan))
        return [int(position) for position in np.argsort(strengths) if plan[position] != DELETED]

    def _proxy(self, plan: Plan) -> HistogramProxy:
        """A proxy for the label, for what the forest misses of it, or for something between."""
        screen, rng = self._screen, self._rng
        weights = screen.weights
        if not screen.is_regression and rng.random() < 0.4:  # only close votes can be turned
            weights = weights * (
                np.exp(-0.5 * (screen.margins(plan) / _DOUBTFUL_MARGIN) ** 2) + 0.02
            )
        missed = screen.goals - rng.choice([0, 0.5, 1, 1]) * screen.predictions(plan)
        gradients = (missed - np.average(missed, axis=0, weights=weights)) * weights[:, None]
        return HistogramProxy(gradients[self._rows], weights[self._rows])

    def _extend(self, position: int, stem: Rule, proxy: HistogramProxy) -> Rule:
        """The best rule that a beam search finds by adding actions to `stem`."""
        beam = np.array([stem[: self._max_order - 1]], dtype=int)
        best, bar = stem, -np.inf
        while beam.shape[1] < self._max_order:
            self._clock.check()
            rules = np.c_[
                beam.repeat(len(self._choices), axis=0), np.tile(self._choices, len(beam))
            ]
            batch = Rules(np.full(len(rules), position), *np.moveaxis(self._steps[rules], 2, 0))
            *_, results = self._vocabulary.run(batch, self._max_order)
            scores = proxy.score(results.values)[results.of_rule]
            distinct = np.unique(-scores, return_index=True)[1]  # equal scores: equal rankings
            beam, top = rules[distinct[:_BEAM]], scores[distinct[0]]
            if top > bar:
                best, bar = tuple(beam[0].tolist()), top + _STEP_SHARE * abs(top) + _STEP_CHARGE
        return best
