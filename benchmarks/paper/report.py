"""Turn the finished runs into Markdown tables and plots."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.paper import plots


def write_report(index: pd.DataFrame, out: Path) -> None:
    """Write `report.md` and `paper_search.png` in `out`, from whichever runs it holds."""
    runs = pd.DataFrame(json.loads(path.read_text()) for path in sorted(out.glob("*.json")))
    if runs.empty:
        raise SystemExit(f"{out} holds no finished run. Run an experiment first.")
    experiments = dict(list(runs.groupby("experiment")))
    text = "\n".join(f"## {title}\n\n{body}\n" for title, body in _sections(index, experiments))
    (out / "report.md").write_text(text)
    plots.draw(experiments, out / "paper_search.png")
    print(text)


def _sections(
    index: pd.DataFrame, experiments: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, str]]:
    for number, published in (("1", index.paper_nfs), ("2", index.paper_nfs_table2)):
        if f"table{number}" in experiments:
            runs = experiments[f"table{number}"].set_index("table")
            runs = runs.loc[index.index.intersection(runs.index)]
            baselines = experiments.get(f"baselines{number}")
            yield f"Table {number}", _comparison(runs, baselines, published)
    if "unseen" in experiments:
        yield "Unseen rows", _unseen(experiments["unseen"].set_index("table"), index)
    if "policy" in experiments:
        yield "Without the warm start, at equal samples", _sweep(experiments["policy"])
    if "learners" in experiments:
        scores = experiments["learners"].set_index("table")[["raw", "score"]]
        yield "Lasso and logistic regression", _markdown(_with_mean(scores))
    for name in ("order", "decay", "samples"):
        if name in experiments:
            yield f"Sweep of {name}", _sweep(experiments[name])


def _comparison(runs: pd.DataFrame, baselines: pd.DataFrame | None, published: pd.Series) -> str:
    table = runs[["raw"]]
    if baselines is not None:
        table = table.join(baselines.pivot(index="table", columns="variant", values="score"))
    table = table.assign(paper=published, search=runs.score)
    matched = (table.search.round(3) >= table.paper).sum()
    warm = runs.stage_scores.str.get("warm start").astype(float)
    return (
        f"{_markdown(_with_mean(table))}\n\n"
        f"Matched or beaten, to the paper's three decimals: {matched} of {len(table)}. "
        f"The epochs improved on the warm start on {(runs.searched_score > warm).sum()}, "
        f"and added {(runs.searched_score - warm).mean():.4f} on average. {_cost(runs)}"
    )


def _unseen(runs: pd.DataFrame, index: pd.DataFrame) -> str:
    runs = runs.loc[index.index.intersection(runs.index)]
    table = pd.DataFrame({"searched": runs.searched_score, "raw": runs.raw, "unseen": runs.score})
    by_task = table.groupby(index.task).mean()
    return f"{_markdown(pd.concat([_with_mean(table), by_task]))}\n\n{_cost(runs)}"


def _sweep(runs: pd.DataFrame) -> str:
    scores = runs.pivot(index="table", columns="variant", values="score")
    scores = scores[sorted(scores.columns, key=lambda variant: variant.zfill(4))]
    scores.insert(0, "raw", runs.groupby("table").raw.first())
    epochs = runs.sample_scores.map(len).median()
    return f"{_markdown(_with_mean(scores))}\n\nMedian epochs: {epochs:g}. {_cost(runs)}"


def _cost(runs: pd.DataFrame) -> str:
    return (
        f"A search took {runs.wall.min():.0f} to {runs.wall.max():.0f} s, "
        f"and all took {runs.wall.sum():.0f} s ({runs.cpu.sum():.0f} CPU s)."
    )


def _with_mean(table: pd.DataFrame) -> pd.DataFrame:
    """A mean is given only for a full column, since others would be over different tables."""
    return pd.concat([table, table.mean(skipna=False).to_frame("mean").T])


def _markdown(table: pd.DataFrame) -> str:
    cells = table.map(lambda score: "" if pd.isna(score) else f"{score:.3f}")
    rows = [("table", *table.columns), ("---",) * (table.shape[1] + 1), *cells.itertuples()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
