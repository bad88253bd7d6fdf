"""What each experiment runs, and what is measured of a run."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any, Callable, NamedTuple

from benchmarks.paper import baselines
from benchmarks.paper.protocol import SEED, Problem
from nfs_automl import PaperFeatureSearch

Record = dict[str, Any]

_MOST_SECONDS = 300
_SMALL_ROWS = 1250


class Effort(NamedTuple):
    """What a run may spend."""

    seconds: float  # on a small table
    epochs: int  # where samples are to be equal, which rules out a time budget
    jobs: int

    def allowance(self, problem: Problem) -> int:
        """Seconds for a table, growing with the square root of its rows."""
        growth = max(1, len(problem.y) / _SMALL_ROWS) ** 0.5
        return round(min(self.seconds * growth, _MOST_SECONDS))


class Experiment(NamedTuple):
    tables: str  # the column of the index that lists its tables, or "" for the four small ones
    variants: Mapping[str, Callable[[Problem, Effort], Record]]


def search(
    problem: Problem, effort: Effort, folds: int = 5, linear: bool = False, **settings: Any
) -> Record:
    """Search all rows, and cross-validate the output on the folds that the search used."""
    fitted, record = _fit(problem, effort, folds, linear, **settings)
    score = problem.cross_validate(fitted.transform(problem.X), folds, linear, effort.jobs)
    raw = record["stage_scores"].get("input")
    if raw is None or problem.X.shape[1] > fitted.max_columns:
        raw = problem.cross_validate(problem.X, folds, linear, effort.jobs)
    return {"score": score, "raw": raw, **record}


def equal_samples(problem: Problem, effort: Effort, strategy: str) -> Record:
    """Search from the raw columns for a fixed number of epochs."""
    return search(
        problem,
        effort,
        warm_start=False,
        strategy=strategy,
        n_epochs=effort.epochs,
        time_budget=None,
    )


def unseen(problem: Problem, effort: Effort) -> Record:
    """Search some rows, train a forest on them, and score it on the others."""
    seen, other = problem.hold_out()
    fitted, record = _fit(seen, effort, folds=5, linear=False)

    def score(prepare: Callable[[Any], Any]) -> float:
        forest = problem.learner().fit(prepare(seen.X), seen.y)
        return float(problem.scorer(forest, prepare(other.X), other.y))

    return {"score": score(fitted.transform), "raw": score(lambda X: X), **record}


def baseline(
    problem: Problem, effort: Effort, extend: Callable[[Problem], Any], folds: int
) -> Record:
    return {"score": problem.cross_validate(extend(problem), folds, jobs=effort.jobs)}


def _fit(
    problem: Problem, effort: Effort, folds: int, linear: bool, **settings: Any
) -> tuple[PaperFeatureSearch, Record]:
    settings = {"time_budget": effort.allowance(problem), **settings}
    fitted = PaperFeatureSearch(
        estimator=problem.learner(linear),
        cv=problem.splitter(folds),
        n_jobs=effort.jobs,
        random_state=SEED,
        **settings,
    )
    wall, cpu = time.perf_counter(), time.process_time()
    fitted.fit(problem.X, problem.y)
    parts = (part for formula in fitted.feature_set_.formulas for part in formula.parts())
    return fitted, {
        "allowance": fitted.time_budget,
        "wall": time.perf_counter() - wall,
        "cpu": time.process_time() - cpu,  # of this process, so not of joblib's workers
        "searched_score": fitted.score_,
        "stage_scores": fitted.stage_scores_,
        "sample_scores": fitted.sample_scores_.round(4).tolist(),
        "evaluations": fitted.n_evaluations_,
        "formulas": fitted.features_.formula.tolist(),
        "deleted": len(fitted.deleted_),
        "operators": Counter(part.name for part in parts if part.operator),
    }


def _baselines(folds: int) -> dict[str, Callable[[Problem, Effort], Record]]:
    return {
        "random": partial(baseline, extend=baselines.at_random, folds=folds),
        "exp-red": partial(baseline, extend=baselines.expand_and_reduce, folds=folds),
    }


def _sweep(setting: str, values: Any, **fixed: Any) -> Experiment:
    return Experiment("", {str(v): partial(search, **{setting: v}, **fixed) for v in values})


EXPERIMENTS = {
    "table1": Experiment("paper_nfs", {"nfs": search}),
    "unseen": Experiment("paper_nfs", {"nfs": unseen}),
    "baselines1": Experiment("paper_nfs", _baselines(folds=5)),
    "table2": Experiment("paper_nfs_table2", {"nfs": partial(search, folds=10)}),
    "baselines2": Experiment("paper_nfs_table2", _baselines(folds=10)),
    "policy": Experiment("", {s: partial(equal_samples, strategy=s) for s in ("neural", "random")}),
    "learners": Experiment("", {"linear": partial(search, linear=True)}),
    "order": _sweep("max_order", range(1, 11)),
    # λ and m act on the controller alone, so the warm start would hide their effect.
    "decay": _sweep("trace_decay", (0.2, 0.3, 0.4, 0.5, 0.6), warm_start=False),
    "samples": _sweep("n_samples", (1, 4, 16, 32, 64), warm_start=False, n_epochs=3200),
}
