"""Gather what the page shows, and write it."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from functools import partial

from nfs_automl.atomic import replacing
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.report import charts, verdict
from nfs_automl.report.comparison import CONFIDENCE, Comparison
from nfs_automl.report.rendering import render
from nfs_automl.report.summary import Summary
from nfs_automl.report.trial import Trial


def write_page(
    path: str | os.PathLike[str],
    title: str,
    target_name: str,
    fitted: FeatureSet,
    summary: Summary,
    trial: Trial,
    comparison: Comparison,
) -> str:
    """Write the report, whole or not at all, and return its verdict in a line."""
    changed, unseen = bool(fitted.features or fitted.deleted), trial.unseen
    parts = (part for formula in fitted.formulas for part in formula.parts())
    html = render(
        "page.html",
        title,
        fitted,
        summary,
        target_name=target_name,
        trial=trial,
        comparison=comparison,
        changed=changed,
        headline=verdict.headline(comparison, changed),
        confidence=CONFIDENCE,
        amount=partial(verdict.amount, comparison),
        interval=partial(verdict.interval, comparison),
        number=charts.number,
        plots=[charts.target_chart(x, trial.target[unseen]) for x in trial.features[unseen].T],
        learning=charts.learning_chart(summary.curves),
        operators=Counter(part.name for part in parts if part.operator).most_common(),
        **_columns_by_use(fitted),
    )
    with replacing(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="backslashreplace")
    return verdict.in_a_line(comparison, changed)


def _columns_by_use(fitted: FeatureSet) -> dict[str, dict[str, list[str]]]:
    typed: dict[str, list[str]] = defaultdict(list)
    ignored: dict[str, list[str]] = defaultdict(list)
    for column in fitted.columns:
        (ignored[column.ignored] if column.ignored else typed[column.type]).append(column.name)
    return {"typed": typed, "ignored": ignored}
