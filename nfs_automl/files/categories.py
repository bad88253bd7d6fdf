"""Categories that are spelt in more than one way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nfs_automl.files.names import fold
from nfs_automl.formulas.features import MOST_RECORDED_CATEGORIES
from nfs_automl.table.values import hash_texts


def respell(cells: pd.Series, spellings: Sequence[str]) -> pd.Series:
    """Give a value the first of `spellings` that it resembles, unless it is one of them."""
    standard = {fold(spelling): spelling for spelling in reversed(spellings)}
    others = set(cells.dropna().unique()).difference(spellings)
    changes = {text: standard[fold(text)] for text in others if fold(text) in standard}
    return replaced(cells, changes)


def replaced(cells: pd.Series, changes: Mapping[str, str]) -> pd.Series:
    """Like `Series.replace`, which would pass over the cells once for each change."""
    return cells.map(changes).fillna(cells) if changes else cells


def recognise(cells: pd.Series, known: np.ndarray) -> dict[str, str]:
    """The known spelling of each value that is unknown as it stands.

    Saved features hold only hashes of categories, so the likely spellings are tried in turn.
    """
    if len(known) >= MOST_RECORDED_CATEGORIES:  # a model keeps no more, so it may be cut short
        return {}
    texts = cells.dropna().unique()
    unknown = np.asarray(texts, dtype=object)[~np.isin(hash_texts(texts), known)]
    plain = [fold(text.rstrip(".")) for text in unknown]
    found: dict[str, str] = {}
    for case in (str.upper, str.title, str.capitalize, str.lower):
        spelt = np.array([case(text) for text in plain], dtype=object)
        hits = np.isin(hash_texts(spelt), known)
        found.update(zip(unknown[hits], spelt[hits]))
    return found


def merge_two(cells: pd.Series) -> pd.Series:
    """Give a two-valued column its commonest spellings.

    Among more values, case may be all that tells two apart, as with the genotypes Aa and aa.
    """
    distinct = _by_frequency(cells)
    usual = {fold(text): text for text in reversed(distinct)}
    return respell(cells, list(usual.values())) if len(usual) == 2 else cells


def rival_spelling(cells: pd.Series) -> str | None:
    """A remark on a value that resembles a commoner one, if there is any."""
    usual: dict[str, str] = {}
    for text in _by_frequency(cells):
        if (rival := usual.setdefault(fold(text.rstrip(".")), text)) != text:
            return (
                f"Column {cells.name!r}, row {cells.eq(text).idxmax()}: {text!r} resembles "
                f"{rival!r}, but is a category of its own. If they are one, spell them alike."
            )
    return None


def _by_frequency(cells: pd.Series) -> list[str]:
    counts = cells.value_counts()
    return counts.index.tolist() if len(counts) <= MOST_RECORDED_CATEGORIES else []
