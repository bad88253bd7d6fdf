"""Print results. Names and values come from users' files, so they are never markup or escapes."""

from __future__ import annotations

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from nfs_automl.errors import listing

if TYPE_CHECKING:
    import pandas as pd

    from nfs_automl.table.columns import Column

_UNWRAPPED = 10_000  # the width of output that goes to a file or a pipe


def say(message: str) -> None:
    print(_printable(message, sys.stdout))


def remark(message: str) -> None:
    print(_printable(message, sys.stderr), file=sys.stderr)


@contextmanager
def warnings_as_remarks(*ignored: type[Warning]) -> Iterator[None]:
    """After a block, print each of its warnings once, without Python's file name and line."""
    with warnings.catch_warnings(record=True) as caught:
        for category in ignored:
            warnings.simplefilter("ignore", category)
        yield
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        remark(message)


def show_columns(columns: Iterable[Column]) -> None:
    """List the columns by the type that they were given, so that a wrong one is noticed."""
    names = defaultdict(list)
    for column in columns:
        names[f"not used ({column.ignored})" if column.ignored else column.type].append(column.name)
    for kind in sorted(names, key=lambda kind: (kind.startswith("not used"), kind)):
        say(f"  {kind}: {listing(sorted(names[kind]))}")


def show_features(features: pd.DataFrame) -> None:
    """Print an estimator's `features_` as a table."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    table.add_column("gain", justify="right")
    table.add_column("formula", overflow="fold")
    table.add_column("name", overflow="fold")
    for feature in features.itertuples():
        cells = (f"{feature.gain:.0%}", feature.formula, feature.name)
        table.add_row(*(Text(_printable(cell, sys.stdout)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else _UNWRAPPED).print(table)


def _printable(text: str, stream: TextIO) -> str:
    """Spell out control characters, and any that the stream's encoding lacks."""
    visible = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    encoding = stream.encoding or "utf-8"  # a progress bar's stand-in for the stream has none
    return visible.encode(encoding, "backslashreplace").decode(encoding)
