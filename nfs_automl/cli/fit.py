"""`nfs fit`: search a table for features, and save them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

import typer

from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say, show_columns, show_features, warnings_as_remarks
from nfs_automl.cli.failures import INTERRUPTED
from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, LeakWarning, NothingAddedWarning
from nfs_automl.files.options import ReadOptions
from nfs_automl.progress import progress_bar

if TYPE_CHECKING:
    from nfs_automl import NeuralFeatureSearch

# Held back from a budget for Python to start, and to save, print and exit.
_OVERHEAD_SECONDS = 1.0
_REPORT_SHARE = 0.25  # of a budget


@options.reads_table
def fit(
    data: options.Data,
    target: options.Target,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to save features in.")],
    reading: ReadOptions,
    report: Annotated[
        Optional[Path],
        typer.Option(
            metavar="FILE",
            help="Test the features on a fifth of the rows, set aside, and write an HTML page.",
        ),
    ] = None,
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
        if report:
            check_output(report, inputs=[data], option="--report")
            if report.resolve() == out.resolve():
                raise InputError(f"--report and --out are both {out}. Name two files.")
        training = load_training(
            data,
            reading,
            target=target,
            task=task.value,
            exclude=exclude,
            types=types,
            group=group,
            time=time,
        )
        read = f"Read {len(training.y):,} rows"
        if report:
            training, unseen = training.for_report(seed)
            read += f", of which {len(training.y):,} were searched and {len(unseen.y):,} set aside,"
    search = NeuralFeatureSearch(
        time_budget=_seconds_left(clock, 1 - _REPORT_SHARE if report else 1),
        max_order=max_order,
        max_features=max_features,
        cv=training.splits(),
        exclude=training.exclude,
        task=training.task,
        column_types=training.column_types,
        n_jobs=jobs,
        random_state=seed,
        verbose=1,
    )
    try:
        with warnings_as_remarks(LeakWarning, NothingAddedWarning):  # the summary tells of these
            search.fit(training.X, training.y, groups=training.groups)
    except KeyboardInterrupt:
        # An empty result is not worth the loss of an earlier one.
        if not hasattr(search, "summary_") or (search.features_.empty and out.exists()):
            raise
        _save(search, out, read)
        unwritten = ", and no report" if report else ""
        remark(f"Interrupted: these are the best features so far{unwritten}.")
        raise typer.Exit(INTERRUPTED) from None
    _save(search, out, read)
    if report:
        with progress_bar(clock, shown=True), clock.phase("reporting"):
            verdict = search.report(
                report,
                unseen.X,
                unseen.y,
                groups=unseen.groups,
                train=(training.X, training.y, None, training.groups),
                time_budget=_seconds_left(clock),
            )
        say(verdict)
        say(f"Wrote {report}.")


def _seconds_left(clock: Clock, share: float = 1) -> Optional[float]:
    return share * max(clock.remaining - _OVERHEAD_SECONDS, 0) if clock.limited else None


def _save(search: "NeuralFeatureSearch", out: Path, read: str) -> None:
    search.save(out)
    say(f"{read} for {search.summary_.task}.")
    show_columns(search.feature_set_.columns)
    say(search.summary_.message)
    if not search.features_.empty:
        show_features(search.features_)
    for leak in search.summary_.leaks:
        remark(leak.message)
    say(f"Saved to {out}.")
