"""Draw mean gain against mean CPU time, from files that `gain.py --out` wrote.

    python benchmarks/chart.py gain.png "nfs-automl=default.csv" "OpenFE=openfe.csv"

Only the tables and seeds that every file has are used. A label that starts with `nfs` is one of
ours, and these are joined by a line. For a peer, a harmed table counts as 0.
"""

import sys

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

OURS, PEERS = "#1f6f8b", "#b5542c"


def means(files: dict[str, str]) -> tuple[pd.DataFrame, int]:
    runs = {label: pd.read_csv(path, index_col=["table", "seed"]) for label, path in files.items()}
    by_table = pd.concat(runs, axis=1, join="inner").groupby("table").mean()
    points = pd.DataFrame(
        {
            "ours": (ours := label.startswith("nfs")),
            "gain": by_table[label, "gain"].clip(lower=None if ours else 0).mean(),
            "seconds": by_table[label, "cpu_s"].mean(),
            "label": label,
        }
        for label in files
    )
    return points.sort_values("seconds"), len(by_table)


if __name__ == "__main__":
    points, tables = means(dict(entry.rsplit("=", 1) for entry in sys.argv[2:]))
    print(points.round(2).to_string(index=False))
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot("seconds", "gain", "o-", data=points[points.ours], color=OURS)
    axes.plot("seconds", "gain", "s", data=points[~points.ours], color=PEERS)
    for point in points.itertuples():
        style = {"textcoords": "offset points", "ha": "center", "va": "center"}
        colour = OURS if point.ours else PEERS
        offset = (0, -12 if point.Index % 2 else 12)  # so that neighbours' labels do not collide
        axes.annotate(point.label, (point.seconds, point.gain), offset, color=colour, **style)
    axes.set(xscale="log", xlim=(1, 100), ylim=(0, 1.2 * points.gain.max()))
    axes.set(xlabel="CPU seconds a table", ylabel="Held-out loss removed, %")
    axes.set_title(f"Mean over {tables} public tables", loc="left")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(sys.argv[1], dpi=130)
