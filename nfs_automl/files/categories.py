"""Categories that are spelt in more than one way."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from nfs_automl.files.names import fold

_MOST_CHECKED = 1000  # past this many values a column holds codes, whose case may matter


def respell(cells: pd.Series, spellings: Sequence[str]) -> pd.Series:
    """Give a value the first of `spellings` that it resembles, unless it is one of them."""
    standard = {fold(spelling): spelling for spelling in reversed(spellings)}
    others = set(cells.dropna().unique()).difference(spellings)
    changes = {text: standard[fold(text)] for text in others if fold(text) in standard}
    return cells.replace(changes) if changes else cells


def reconcile(cells: pd.Series) -> tuple[pd.Series, str | None]:
    """Merge the spellings of a two-valued column, and remark on those of any column.

    Only a two-valued column's values are saved, so no other could be merged alike in later files.
    """
    distinct = cells.value_counts().index
    if len(distinct) > _MOST_CHECKED:
        return cells, None
    usual = {fold(text.rstrip(".")): text for text in reversed(distinct)}
    odd = next((text for text in distinct if usual[fold(text.rstrip("."))] != text), None)
    if odd is None:
        return cells, None
    found = (
        f"Column {cells.name!r}, row {cells.eq(odd).idxmax()}: {odd!r} resembles "
        f"{usual[fold(odd.rstrip('.'))]!r}"
    )
    if len(set(map(fold, distinct))) == len(usual) == 2:
        return respell(cells, list(usual.values())), f"{found}, and is read as that."
    return cells, f"{found}, but is a category of its own. If they are one, spell them alike."
