"""Steering the search for tree models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from nfs_automl.formulas.formula import Formula
from nfs_automl.formulas.simplify import rank_equivalents
from nfs_automl.search import design
from nfs_automl.search.booster import Booster
from nfs_automl.search.guide import ERROR_PICKS, Guide, Source
from nfs_automl.search.indices import indices
from nfs_automl.search.pairs import pairs
from nfs_automl.search.proxy import HistogramProxy
from nfs_automl.search.validation import Validation
from nfs_automl.search.workbench import Workbench

_SAME_RANKS, _COVERED = 0.995, 0.8  # a copy is alike, on at least this share of its rows
_LABEL_PICKS, _LABEL_TURNS = 6, 6
_RIVAL_SHARE, _MOST_CREDIT = 0.97, 0.95
_CROWD = 10


class TreeGuide(Guide):
    """Follows LightGBM, which also stands in for other tree models."""

    def __init__(self, booster: Booster, bench: Workbench, validation: Validation) -> None:
        self._booster = booster
        self._bench = bench
        self._validation = validation
        rows = validation.searched
        constant = booster.objective.constant(rows, len(rows))
        self._label = booster.objective.derivatives(constant, rows)
        self._ranked_label = booster.objective.label_signal(rows)

    def sources(self, kept: Sequence[Formula], afresh: bool) -> list[Source]:
        """The full model's errors, and an additive model's, which show half-learnt interactions.

        The label itself is for a formula that sums up the whole signal.
        """
        rows, objective = self._validation.searched, self._booster.objective
        additive = objective.derivatives(self._booster.additive(kept, rows), rows)
        full = self._booster.errors(kept, self._validation)
        sources = [_histograms(*errors, ERROR_PICKS) for errors in (additive, full)]
        label = _histograms(*self._ranked_label, _LABEL_PICKS)._replace(turns=_LABEL_TURNS)
        return [label, *sources] if afresh else sources

    def trials(
        self, kept: Sequence[Formula], new: Sequence[Formula], afresh: bool
    ) -> Iterator[list[Formula]]:
        """The leading formula alone if it rivals the whole model, and then the most used.

        Target encodings are noisy, and many of them can crowd out exact formulas. Then the most
        used of the others are a set of their own.
        """
        new = [*map(self._upright, new)]
        leader = self._distinct(new[:1] if afresh else kept[:1])
        if afresh and leader and self._rivals_model(*leader):
            yield leader
        candidates = self._distinct([*leader, *kept, *self._standard, *new])
        used = self._most_used(candidates, leader)
        yield used
        plain = [formula for formula in candidates if not formula.uses_target]
        if min(len(plain), sum(formula.uses_target for formula in used[: _CROWD * 3])) >= _CROWD:
            yield self._most_used(plain, leader)

    @cached_property
    def _standard(self) -> list[Formula]:
        return [*indices(self._bench, *self._label), *pairs(self._bench)]

    def _most_used(self, formulas: list[Formula], leader: Sequence[Formula]) -> list[Formula]:
        """Rank by use in many small trees, each of which is offered a part of the columns.

        Trees gain from variety, and this finds more of it than the gain of splits does.
        """
        if not formulas:
            return []
        uses = self._booster.uses(formulas, self._validation.searched)
        used = [formulas[i] for i in np.argsort(-uses, kind="stable") if uses[i]]
        # The leader needs the finest bins, or its near copies would take its credit.
        return sorted(used, key=lambda formula: formula not in leader)

    def _rivals_model(self, formula: Formula) -> bool:
        """Whether one formula tells about as much of the label as a model of all the inputs."""
        if self._booster.objective.outputs > 1:
            return False
        model = self._booster.out_of_fold([], self._validation.folds)[self._validation.searched]
        values = np.r_[self._bench.values([formula]), model.T.astype(np.float32)]
        own, whole = HistogramProxy(*self._ranked_label).score(values)
        return bool(own > _RIVAL_SHARE * whole)

    def worth(self, formulas: Sequence[Formula]) -> dict[Formula, float]:
        fits = self._booster.cross_validate(formulas, self._validation.folds)
        gains = np.sum([fit.importances for fit in fits], axis=0)
        gains = gains[len(gains) - len(formulas) :]
        if len(formulas) > 1 and self._rivals_model(formulas[0]):
            # Its near copies would take its credit in every tree that is not offered it.
            share = self._share_alone(formulas)
            gains = (1 - share) * gains + share * gains.sum() * (np.arange(len(gains)) == 0)
        return dict(zip(formulas, gains))

    def _share_alone(self, formulas: Sequence[Formula]) -> float:
        """How much of the loss that the formulas remove their first removes on its own."""
        before, alone, together = (
            np.concatenate(self._booster.losses(features, self._validation.folds)).sum()
            for features in ([], formulas[:1], formulas)
        )
        return np.clip((before - alone) / max(before - together, 1e-12), 0, _MOST_CREDIT)

    def _upright(self, formula: Formula) -> Formula:
        """Of a ratio's spellings that trees cannot tell apart, one that rises with the label."""
        options = self._bench.permitted(rank_equivalents(formula))
        if len(options) < 2:
            return formula
        own, *ranks = design.standard_ranks(self._bench.values([formula, *options]))
        label = self._label[0][: len(own), 0]
        rising = (o for o, r in zip(options, ranks) if abs(r @ own) > 0.9999 and r @ label > 0)
        return next(rising, formula)

    def _distinct(self, candidates: Sequence[Formula]) -> list[Formula]:
        """Drop formulas whose ranks nearly repeat an input's, or an earlier formula's."""
        formulas = list(dict.fromkeys([*self._bench.inputs, *candidates]))
        values = self._bench.values(formulas)
        ranks = design.standard_ranks(values)
        # Compared where both are defined, or 1 / x would pass for new wherever x has zeros.
        defined = 1.0 - np.isnan(values[:, : ranks.shape[1]])
        shared = ranks**2 @ defined.T
        alike = np.abs(ranks @ ranks.T) > _SAME_RANKS * np.sqrt(shared * shared.T)
        alike &= defined @ defined.T >= _COVERED * defined.sum(axis=1, keepdims=True)
        known = len(self._bench.inputs)
        taken = list(range(known))
        for row in range(known, len(formulas)):
            if ranks[row].any() and not alike[row, taken].any():
                taken.append(row)
        return [formulas[row] for row in taken[known:]]


def _histograms(gradients: np.ndarray, hessians: np.ndarray, picks: int) -> Source:
    return Source(lambda rows: HistogramProxy(gradients[:rows], hessians[:rows]), picks)
