"""A folder of tables: `index.csv`, and a `NAME.csv.gz` with a `target` column for each row of it.

The index has the columns `name`, `task`, `categorical` and `datetime`. The last two list column
names, joined by `|`.
"""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

MAX_ROWS = 10_000


def read_index(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "index.csv", dtype=str, index_col="name").fillna("")


def load(folder: Path, name: str) -> tuple[pd.DataFrame, str]:
    """A table with its categories and dates typed, and its task."""
    entry = read_index(folder).loc[name]
    categories, dates = ([c for c in entry[k].split("|") if c] for k in ("categorical", "datetime"))
    frame = pd.read_csv(
        folder / f"{name}.csv.gz", keep_default_na=False, na_values=[""], parse_dates=dates
    )
    return frame.astype(dict.fromkeys(categories, "category")), entry["task"]


def split(frame: pd.DataFrame, task: str, seed: int = 0) -> list:
    """`X_train, X_test, y_train, y_test`: 75% and 25% of at most `MAX_ROWS` rows."""
    frame = frame.sample(min(len(frame), MAX_ROWS), random_state=seed).reset_index(drop=True)
    X, y = frame.drop(columns="target"), frame["target"]
    text = X.select_dtypes(exclude=["number", "bool", "datetime"])
    X = X.astype(dict.fromkeys(text, "category"))
    if task == "regression":
        return train_test_split(X, y.astype(float), test_size=0.25, random_state=seed)
    y = pd.Series(pd.factorize(y, sort=True)[0], name="target")
    return train_test_split(X, y, test_size=0.25, random_state=seed, stratify=y)


def dates_as_numbers(X: pd.DataFrame) -> pd.DataFrame:
    """Replace each date column with seconds since 1970, for code that takes no dates."""
    dates = X.select_dtypes("datetime")
    return X.assign(**{c: (X[c] - pd.Timestamp(0)).dt.total_seconds() for c in dates})
