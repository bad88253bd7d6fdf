"""The paper's Figures 3, 4 and 5, side by side."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nfs_automl.search.paper.settings import PAPER_OPERATORS


def draw(experiments: dict[str, pd.DataFrame], path: Path) -> None:
    """Draw a panel for each experiment that has one."""
    panels = {"policy": _against_random, "order": _by_order, "table1": _operators}
    names = [name for name in panels if name in experiments]
    if names:
        figure = Figure(figsize=(4 * len(names), 3.2), layout="constrained")
        for name, axes in zip(names, figure.subplots(1, len(names), squeeze=False)[0]):
            panels[name](axes, experiments[name])
        figure.savefig(path, dpi=80)


def _against_random(axes: Axes, runs: pd.DataFrame) -> None:
    pairs = runs.pivot(index="table", columns="variant", values="sample_scores")
    pairs = pairs.reindex(columns=["neural", "random"]).dropna()
    for top in (1, 5, 15):
        leads = [_best(neural, top) - _best(random, top) for neural, random in pairs.to_numpy()]
        mean = pd.DataFrame(leads).mean()
        axes.plot(mean.index + 1, mean, label=f"best {top} of an epoch")
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(title="Policy gradient against random search", xlabel="epoch", ylabel="lead in score")
    axes.legend(fontsize="small", framealpha=0.5)


def _best(sample_scores: list[list[float]], top: int) -> np.ndarray:
    return np.sort(sample_scores, axis=1)[:, -top:].mean(axis=1)


def _by_order(axes: Axes, runs: pd.DataFrame) -> None:
    runs = runs.assign(order=runs.variant.astype(int), gain=100 * (runs.score / runs.raw - 1))
    for table, sweep in runs.sort_values("order").groupby("table"):
        axes.plot([0, *sweep.order], [0, *sweep.gain], marker=".", label=table)
    axes.set(title="Longer rules", xlabel="max_order", ylabel="gain over raw columns, %")
    axes.legend(fontsize="small", framealpha=0.5)


def _operators(axes: Axes, runs: pd.DataFrame) -> None:
    counts = pd.DataFrame(runs.operators.tolist(), columns=PAPER_OPERATORS).sum().sort_values()
    axes.barh(counts.index, counts)
    axes.set(title="Operators in Table I's features", xlabel="uses")
