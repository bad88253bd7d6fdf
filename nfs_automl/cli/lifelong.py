"""`nfs lifelong`: predict each batch of a stream, and then learn from it."""

import hashlib
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

from typer import Argument, Option

from nfs_automl.atomic import check_writable
from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say, warnings_as_remarks
from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, listing
from nfs_automl.files.options import ReadOptions

if TYPE_CHECKING:
    from nfs_automl.integrations.lifelong import LifelongClassifier
    from nfs_automl.integrations.lifelong.run import Batches, CutTable

_DEFAULT_BUDGET, _DEFAULT_BATCHES = 600.0, 10
# Held back from a budget for Python to start and exit, and to draw.
_OVERHEAD_SECONDS, _DRAWING_SECONDS, _LEAST_BUDGET_TO_DRAW = 0.8, 2.0, 8.0
_CHECKPOINTS = "checkpoint-*.npz"

Data = Annotated[
    Path, Argument(metavar="DATA", help="A challenge's data set folder, or a CSV or Parquet file.")
]
Folder = Annotated[Path, Option("--out", metavar="DIR", help="The folder for the results.")]
Target = Annotated[
    Optional[str], Option("--target", metavar="COLUMN", help="A file's column to predict.")
]
Count = Annotated[
    Optional[int],
    Option("--batches", metavar="N", min=2, help="How many to cut a file into: 10 by default."),
]
Time = Annotated[
    Optional[str], Option("--time", metavar="COLUMN", help="Sort a file's rows by this column.")
]
Search = Annotated[bool, Option("--search/--no-search", help="Search for features.")]
Context = Annotated[
    bool, Option("--context/--no-context", help="Let a batch's other rows feed a row's features.")
]


@options.reads_table
def lifelong(
    data: Data,
    out: Folder,
    time_budget: options.TimeBudget = None,
    target: Target = None,
    batches: Count = None,
    time: Time = None,
    model: options.Model = options.ModelName.LIGHTGBM,
    search: Search = True,
    context: Context = True,
    exclude: options.Unused = None,
    types: options.Types = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    *,
    reading: ReadOptions,
) -> None:
    """Predict each batch of a drifting stream, and then learn from it.

    The time budget is the folder's own, or else 600 seconds. The same command takes up a run that
    was stopped, at the next batch.
    """
    clock = Clock()
    _check_out(out, data)
    from nfs_automl.integrations.boosting.boosters import library_named
    from nfs_automl.integrations.lifelong import LifelongClassifier
    from nfs_automl.integrations.lifelong.challenge import ChallengeFolder

    booster = library_named(model.value).booster("classification")
    for_files = {"--target": target, "--batches": batches, "--time": time, "--type": types}
    if data.is_dir():
        if given := [name for name, value in for_files.items() if value]:
            raise InputError(f"{data} is a challenge folder. Leave out {listing(given)}.")
        folder = ChallengeFolder(data)
        stream: Batches = folder
        first_file, budget = folder.first_file, folder.time_budget or _DEFAULT_BUDGET
    else:
        stream, exclude = _cut_table(data, reading, target, batches, time, exclude, types)
        first_file, budget = data, _DEFAULT_BUDGET
    budget = budget if time_budget is None else time_budget

    status = first_file.stat()
    problem = (status.st_size, status.st_mtime_ns, stream.name, len(stream), stream.column_types)
    choices = (for_files, reading, model.value, search, context, exclude, seed)
    checkpoint = _checkpoint_path(out, repr((problem, choices)))
    if checkpoint.exists():
        classifier = LifelongClassifier.load(checkpoint)
        remark(f"Resuming at batch {classifier.n_batches_seen_}.")
    else:
        classifier = LifelongClassifier(
            booster,
            n_batches=len(stream),
            search=search,
            context=context,
            exclude=exclude,
            column_types=stream.column_types,
            checkpoint=checkpoint,
            random_state=seed,
        )
    closing = _OVERHEAD_SECONDS + (_DRAWING_SECONDS if budget >= _LEAST_BUDGET_TO_DRAW else 0)
    classifier.set_params(time_budget=max(budget - closing, 0), n_jobs=jobs)
    _run(classifier, stream, out, budget, clock)
    checkpoint.unlink()


def _check_out(out: Path, data: Path) -> None:
    from nfs_automl.files.writing import check_output
    from nfs_automl.integrations.lifelong.run import SCORES

    check_writable(out)
    if out.is_dir():
        check_output(out / SCORES, inputs=[data])
    elif out.exists():
        raise InputError(f"Cannot write into {out}: it is a file. Name a folder.")


def _cut_table(
    path: Path,
    reading: ReadOptions,
    target: Optional[str],
    count: Optional[int],
    time: Optional[str],
    exclude: Optional[list[str]],
    types: Optional[list[str]],
) -> tuple["CutTable", list[str]]:
    """The file's batches, and the excluded columns as it names them."""
    from nfs_automl.cli.splits import instants_of
    from nfs_automl.cli.training import load_training
    from nfs_automl.integrations.lifelong.run import CutTable

    if target is None:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        raise InputError(f"{path} is a file, so name the column to predict with --target.")
    table = load_training(
        path, reading, target=target, task="classification", exclude=exclude, types=types, time=time
    )
    if table.times is not None:
        table = table.take(instants_of(table.times).argsort(kind="stable"))
    name = path.name.partition(".")[0] or "stream"
    batches = CutTable(name, table.X, table.y, count or _DEFAULT_BATCHES, table.column_types)
    return batches, table.exclude


def _checkpoint_path(out: Path, problem: str) -> Path:
    """It is named for the data and the options, so that no other run takes it up."""
    path = out / _CHECKPOINTS.replace("*", hashlib.sha256(problem.encode()).hexdigest()[:12])
    if others := set(out.glob(_CHECKPOINTS)) - {path}:
        raise InputError(
            f"{out} holds an unfinished run on other data or with other options. Repeat that "
            f"command, choose another --out, or delete {min(others)}."
        )
    return path


def _run(
    classifier: "LifelongClassifier", stream: "Batches", out: Path, budget: float, clock: Clock
) -> None:
    import pandas as pd

    from nfs_automl.integrations.lifelong.picture import draw_batches
    from nfs_automl.integrations.lifelong.run import PICTURE, run

    results: list[dict[str, Any]] = []
    with warnings_as_remarks():
        for result in run(classifier, stream, out, clock):
            if not results:
                say("batch       rows   score  seconds")
            results.append(result)
            say(_line(result))
    table = pd.DataFrame(results)
    if budget - classifier.seconds_spent_ > _DRAWING_SECONDS:
        draw_batches(table, budget, out / PICTURE)
    else:
        (out / PICTURE).unlink(missing_ok=True)
        remark(f"The budget left no time to draw {PICTURE}.")
    mean = _score(table.score.mean())
    say(f"Mean score (2·AUC − 1): {mean}, in {table.seconds.sum():.1f} of {budget:g} seconds.")
    say(f"Saved to {out}.")


def _line(result: dict[str, Any]) -> str:
    notes = ", ".join(filter(None, ["drift" if result["drift"] else "", result["work"]]))
    figures = f"{result['rows']:>10,} {_score(result['score']):>7} {result['seconds']:>8.1f}"
    return f"{result['batch']:>5} {figures}  {notes}".rstrip()


def _score(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"
