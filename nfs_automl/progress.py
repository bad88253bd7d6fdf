"""A progress bar that follows a clock."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from nfs_automl.clock import Clock


@contextmanager
def progress_bar(clock: Clock, shown: bool) -> Iterator[None]:
    """Show the current phase on standard error, with the share of any budget that is spent."""
    if not shown:
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def render() -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(clock.budget if clock.limited else None, clock.elapsed, width=30)
        row.add_row(bar, f"{clock.elapsed:.0f} s", "".join(list(clock.spent)[-1:]))
        return row

    with Live(
        console=Console(stderr=True), get_renderable=render, transient=True, redirect_stdout=False
    ):
        yield
