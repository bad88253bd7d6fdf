"""Draw a study's score over T and λ."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from optuna import Study


def best_scores(study: Study) -> tuple[pd.DataFrame, float | None]:
    """The best score at each T and λ that was tried, and the best without new features."""
    scored = [t for t in study.get_trials(deepcopy=False) if t.state.name == "COMPLETE"]
    rows = [
        (t.params["max_order"], round(t.params["trace_decay"], 1), t.value)
        for t in scored
        if t.params["max_features"]
    ]
    pairs = pd.DataFrame(rows, columns=["max_order", "trace_decay", "score"], dtype=float)
    plain = [t.values[0] for t in scored if not t.params["max_features"]]
    best = pairs.groupby(["max_order", "trace_decay"], as_index=False).max()
    return best, max(plain, default=None)


def draw_scores(study: Study, metric: str, max_order: int, path: Path) -> None:
    """Write the picture, without touching pyplot's global state."""
    from matplotlib.figure import Figure  # slow to import

    pairs, plain = best_scores(study)
    figure = Figure((6.4, 4.4))
    figure.subplots_adjust(top=0.86, bottom=0.12, right=0.96)
    axes = figure.subplots()
    axes.scatter(
        pairs.max_order, pairs.trace_decay, 400, pairs.score, cmap="Blues", edgecolors="black"
    )
    for order, decay, score in pairs.itertuples(index=False):
        weight = "bold" if score == pairs.score.max() else "normal"
        axes.text(order, decay + 0.07, f"{score:.5g}", ha="center", weight=weight)
    if pairs.empty:
        axes.text((max_order + 1) / 2, 0.5, "No trial with new features finished.", ha="center")
    without = "not scored" if plain is None else f"{plain:.5g}"
    axes.set_title(f"Best {metric} (higher and darker is better)\nWithout new features: {without}")
    axes.set(xlabel="T (max_order)", xticks=range(1, max_order + 1), xlim=(0.4, max_order + 0.6))
    axes.set(ylabel="λ (trace_decay)", ylim=(-0.1, 1.17))
    figure.savefig(path, dpi=120)
