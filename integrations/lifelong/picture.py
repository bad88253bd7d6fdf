"""Draw each batch's score and time."""

from __future__ import annotations

from pathlib import Path

import pandas as pd

from nfs_automl.atomic import replacing


def draw_batches(results: pd.DataFrame, budget: float, path: Path) -> None:
    """Write the picture, without touching pyplot's global state."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure((6.4, 4.8))
    scores, seconds = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    scores.plot(results.batch, results.score, marker="o")
    if len(drifted := results[results.drift]):
        scores.plot(drifted.batch, drifted.score, "o", color="tab:red", label="drift detected")
        scores.legend(frameon=False)
    total = f"{results.seconds.sum():.0f} of {budget:.0f} seconds"
    scores.set(title=f"Mean score {results.score.mean():.3f}, in {total}", ylabel="2·AUC − 1")
    seconds.bar(results.batch, results.seconds, color="tab:gray")
    seconds.set(xlabel="batch (0 is for training)", ylabel="seconds")
    seconds.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (scores, seconds):
        axes.spines[["top", "right"]].set_visible(False)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=120)
