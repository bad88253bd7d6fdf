"""The arguments and options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Optional

from typer import Argument, BadParameter, Option

from nfs_automl.files import options as reading


class TaskName(str, Enum):
    AUTO = "auto"
    CLASSIFICATION = "classification"
    REGRESSION = "regression"


class ModelName(str, Enum):
    LIGHTGBM = "lightgbm"
    XGBOOST = "xgboost"


def _some_threads(jobs: int) -> int:
    if jobs == 0:
        raise BadParameter("Give at least 1, or -1 for every core.")
    return jobs


Data = Annotated[Path, Argument(metavar="DATA", help="A CSV or Parquet file.")]

# Commands that learn.
Target = Annotated[str, Option("--target", metavar="COLUMN", help="The column to predict.")]
TimeBudget = Annotated[
    Optional[float],
    Option("--time-budget", metavar="SECONDS", min=0, help="Wall time for the whole command."),
]
Task = Annotated[TaskName, Option("--task", help="What kind of target it is.")]
Exclude = Annotated[
    Optional[list[str]],
    Option("--exclude", metavar="COLUMN", help="Keep a column out of every formula. Repeatable."),
]
Unused = Annotated[
    Optional[list[str]],
    Option("--exclude", metavar="COLUMN", help="Keep a column out of the model. Repeatable."),
]
Model = Annotated[ModelName, Option("--model", help="The booster.")]
Types = Annotated[
    Optional[list[str]],
    Option(
        "--type",
        metavar="COLUMN=TYPE",
        help="Set a column's type: continuous, binary, ordinal, categorical, multi_value or time. "
        "Repeatable.",
    ),
]
Group = Annotated[
    Optional[str],
    Option("--group", metavar="COLUMN", help="Validate on groups that were not trained on."),
]
Time = Annotated[
    Optional[str],
    Option("--time", metavar="COLUMN", help="Validate on rows later than those trained on."),
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="Seeds every random choice.")]
Jobs = Annotated[
    int,
    Option(
        "--jobs", metavar="N", min=-1, callback=_some_threads, help="Threads, or -1 for every core."
    ),
]
MaxOrder = Annotated[
    int, Option("--max-order", metavar="N", min=1, max=20, help="The most steps in a formula.")
]
MaxFeatures = Annotated[
    int, Option("--max-features", metavar="N", min=0, help="The most new columns.")
]

# Commands that read a table.
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="A CSV file's encoding.")]
Decimal = Annotated[
    Optional[reading.Decimal],
    Option("--decimal", help="The decimal mark, if the values do not show it."),
]
DateOrder = Annotated[
    Optional[reading.DateOrder],
    Option("--date-order", help="How to read 01/02/03, if the values do not show it."),
]
Missing = Annotated[
    Optional[list[str]],
    Option("--missing", metavar="TEXT", help="A text that means no value. Repeatable."),
]
SkipRows = Annotated[
    Optional[list[int]],
    Option("--skip-row", metavar="NUMBER", help="Leave out a row, such as units. Repeatable."),
]
Units = Annotated[
    Optional[list[str]],
    Option("--unit", metavar="TEXT", help="A unit to ignore beside numbers, like %. Repeatable."),
]


def _read_options(
    encoding: Encoding = "utf-8",
    decimal: Decimal = None,
    date_order: DateOrder = None,
    missing: Missing = None,
    skip_rows: SkipRows = None,
    units: Units = None,
) -> reading.ReadOptions:
    return reading.ReadOptions(
        encoding, decimal, date_order, missing or (), skip_rows or (), units or ()
    )


def reads_table(command: Callable[..., None]) -> Callable[..., None]:
    """Offer the options for reading a table in place of a command's `reading` parameter."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    shared = inspect.signature(_read_options).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in shared}
        command(reading=_read_options(**chosen), **given)

    run.__signature__ = inspect.Signature([*own, *shared.values()])  # type: ignore[attr-defined]
    return run
