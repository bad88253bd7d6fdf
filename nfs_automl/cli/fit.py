"""`nfs fit`: search a table for features, and save them."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say, show_columns, show_features
from nfs_automl.cli.failures import INTERRUPTED
from nfs_automl.clock import Clock
from nfs_automl.errors import NothingAddedWarning
from nfs_automl.files.options import ReadOptions
from nfs_automl.progress import progress_bar

if TYPE_CHECKING:
    from nfs_automl import NeuralFeatureSearch

# Held back from a budget for Python to start, and to save, print and exit.
_OVERHEAD_SECONDS = 1.0


def fit(
    data: options.Data,
    target: options.Target,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to save features in.")],
    time_budget: options.TimeBudget = None,
    task: options.Task = options.TaskName.AUTO,
    exclude: options.Exclude = None,
    types: options.Types = None,
    group: options.Group = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    max_order: options.MaxOrder = 5,
    max_features: options.MaxFeatures = 40,
    encoding: options.Encoding = "utf-8",
    decimal: options.Decimal = None,
    date_order: options.DateOrder = None,
    missing: options.Missing = None,
    skip_rows: options.SkipRows = None,
) -> None:
    """Search a table for new features, and save them.

    Ctrl-C stops the search and saves the best so far.
    """
    clock = Clock(time_budget)
    with progress_bar(clock, shown=True), clock.phase("reading"):
        from nfs_automl import NeuralFeatureSearch
        from nfs_automl.cli.training import load_training
        from nfs_automl.files.writing import check_output

        check_output(out, inputs=[data])
        training = load_training(
            data,
            ReadOptions(encoding, decimal, date_order, missing or (), skip_rows or ()),
            target=target,
            task=task.value,
            exclude=exclude or (),
            types=types or (),
            group=group,
            time=time,
        )
    search = NeuralFeatureSearch(
        time_budget=max(clock.remaining - _OVERHEAD_SECONDS, 0) if clock.limited else None,
        max_order=max_order,
        max_features=max_features,
        cv=training.cv,
        exclude=training.exclude,
        task=training.task,
        column_types=training.column_types,
        n_jobs=jobs,
        random_state=seed,
        verbose=1,
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NothingAddedWarning)  # the summary says so
            search.fit(training.X, training.y, groups=training.groups)
    except KeyboardInterrupt:
        # An empty result is not worth the loss of an earlier one.
        if not hasattr(search, "summary_") or (search.features_.empty and out.exists()):
            raise
        _save(search, out, len(training.y))
        remark("Interrupted: these are the best features so far.")
        raise typer.Exit(INTERRUPTED) from None
    _save(search, out, len(training.y))


def _save(search: "NeuralFeatureSearch", out: Path, rows: int) -> None:
    search.save(out)
    say(f"Read {rows:,} rows for {search.summary_.task}.")
    show_columns(search.feature_set_.columns)
    say(search.summary_.message)
    if not search.features_.empty:
        show_features(search.features_)
    say(f"Saved to {out}.")
