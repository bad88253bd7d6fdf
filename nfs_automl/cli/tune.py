"""`nfs tune`: tune a feature search and a booster on a table, and save the best."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Optional

from typer import Option

from nfs_automl.atomic import check_folder
from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say, show_columns, show_features, warnings_as_remarks
from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, LeakWarning
from nfs_automl.files.options import ReadOptions
from nfs_automl.progress import progress_bar

if TYPE_CHECKING:
    from nfs_automl.integrations.optuna import NFSSearchCV

# Held back from a budget for Python to start, and to draw, save, print and exit.
_OVERHEAD_SECONDS = 2.0

Folder = Annotated[Path, Option("--out", metavar="DIR", help="The folder to save the model in.")]
Trials = Annotated[
    Optional[int],
    Option("--trials", metavar="N", min=1, help="The most trials: 30 if there is no time budget."),
]
Scoring = Annotated[
    Optional[str], Option("--scoring", metavar="NAME", help="A scikit-learn metric, like roc_auc.")
]
Storage = Annotated[
    Optional[str],
    Option("--storage", metavar="FILE|URL", help="A journal or database, to resume or share."),
]


@options.reads_table
def tune(
    data: options.Data,
    target: options.Target,
    out: Folder,
    reading: ReadOptions,
    model: options.Model = options.ModelName.LIGHTGBM,
    time_budget: options.TimeBudget = None,
    trials: Trials = None,
    scoring: Scoring = None,
    storage: Storage = None,
    task: options.Task = options.TaskName.AUTO,
    exclude: options.Unused = None,
    types: options.Types = None,
    group: options.Group = None,
    time: options.Time = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    max_order: options.MaxOrder = 5,
    max_features: options.MaxFeatures = 40,
) -> None:
    """Tune new features and a booster together, and save the best model.

    With --storage, the same command takes up a study that was stopped.
    """
    clock = Clock(time_budget)
    with progress_bar(clock, shown=True), clock.phase("reading"):
        from nfs_automl.cli.training import load_training
        from nfs_automl.integrations.boosting.boosters import library_named
        from nfs_automl.integrations.optional import require
        from nfs_automl.integrations.optuna.search_cv import SAVED_FILES, NFSSearchCV
        from nfs_automl.table.target import read_target

        check_folder(out, SAVED_FILES)
        if storage and out.resolve() in Path(storage.removeprefix("sqlite:///")).resolve().parents:
            raise InputError(f"{out} will be replaced. Keep --storage outside it.")
        library, optuna = library_named(model.value), require("optuna", extra="optuna")
        optuna.logging.set_verbosity(optuna.logging.WARNING)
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
        booster = library.booster(read_target(training.y, len(training.y), training.task).task)
    search = NFSSearchCV(
        booster,
        time_budget=max(clock.remaining - _OVERHEAD_SECONDS, 0) if clock.limited else None,
        n_trials=trials,
        scoring=scoring,
        cv=training.splits(),
        max_order=max_order,
        max_features=max_features,
        exclude=training.exclude,
        column_types=training.column_types,
        storage=storage,
        n_jobs=jobs,
        random_state=seed,
        verbose=1,
    )
    with warnings_as_remarks(LeakWarning):  # the summary tells of leaks
        search.fit(training.X, training.y, groups=training.groups)
    search.save(out)
    _summarise(search, len(training.y))
    say(f"Saved to {out}.")


def _summarise(search: "NFSSearchCV", rows: int) -> None:
    best = search.best_estimator_
    say(f"Read {rows:,} rows for {best.search_.summary_.task}.")
    show_columns(best.encoding_.columns)
    if not math.isnan(search.best_score_):
        trials = len(search.study_.get_trials(deepcopy=False))
        say(f"Best of {trials} trial(s): {search.metric_name} {search.best_score_:.5g}, with")
        for name, value in search.best_params_.items():
            say(f"  {name}: {value:.3g}" if isinstance(value, float) else f"  {name}: {value}")
    if search.features_.empty:
        say("The model uses no new features.")
    else:
        show_features(search.features_)
    for leak in best.search_.summary_.leaks:
        remark(leak.message)
