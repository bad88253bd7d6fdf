"""`nfs predict`: apply a tuned model to a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Optional

from typer import Argument, Option

from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say
from nfs_automl.clock import Clock
from nfs_automl.errors import InputError, listing
from nfs_automl.files.options import ReadOptions
from nfs_automl.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from nfs_automl.files.source import Source


@options.reads_table
def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A folder from nfs tune.")],
    data: options.Data,
    out: Annotated[Path, Option(metavar="FILE", help="The CSV or Parquet file of predictions.")],
    reading: ReadOptions,
    keep: Annotated[
        Optional[list[str]],
        Option("--keep", metavar="COLUMN", help="Copy a column, such as an id. Repeatable."),
    ] = None,
) -> None:
    """Predict each row of a table of any length.

    The output has a column named prediction and, for classes, one with the probability of each.
    """
    clock = Clock()
    with progress_bar(clock, shown=True), clock.phase("predicting"):
        from nfs_automl.files.reading import open_table
        from nfs_automl.files.writing import check_output
        from nfs_automl.integrations.boosting.storage import FILES, load_model

        model = load_model(folder)
        check_output(out, inputs=[data, *(folder / name for name in FILES)])
        source = open_table(data, [column.name for column in model.encoding_.columns], reading)
        rows = _write(model, source, keep or [], out)
    for note in source.notes:
        remark(note)
    say(f"Wrote {rows:,} prediction(s) to {out}.")


def _write(model: Any, source: "Source", keep: list[str], out: Path) -> int:
    import pyarrow as pa

    from nfs_automl.files.formats import is_parquet
    from nfs_automl.files.names import locate
    from nfs_automl.files.typed import TypedReader
    from nfs_automl.files.writing import inert, write_table

    reader = TypedReader(source, model.encoding_.used, model.encoding_.categories)
    kept = list(locate(keep, source.names, source.path).values())
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []
    labels = [inert(c) if isinstance(c, str) and not is_parquet(out) else c for c in classes]
    if labels != classes:
        source.note("Labels that a spreadsheet would run as formulas have an apostrophe in front.")
    added = {"prediction": pa.array(labels).type if classes else pa.float64()}
    added.update({f"probability_{label}": pa.float64() for label in classes})
    if taken := [source.names[position] for position in kept if source.names[position] in added]:
        raise InputError(f"The output has its own {listing(taken)}. Leave that out of --keep.")
    schema = pa.schema([*(source.schema[position] for position in kept), *added.items()])

    def tables() -> Iterator[pa.Table]:
        for chunk, frame in reader:
            own = [chunk.table.column(position) for position in kept]
            yield pa.Table.from_arrays(
                [*own, *_predictions(model, frame, pa.array(labels))], schema=schema
            )

    return write_table(out, schema, tables())


def _predictions(model: Any, frame: "pd.DataFrame", labels: "pa.Array") -> list[Any]:
    # The file need not have the columns that the model does not use.
    frame = frame.reindex(columns=[column.name for column in model.encoding_.columns])
    if not hasattr(model, "classes_"):
        return [model.predict(frame)]
    chances = model.predict_proba(frame)
    return [labels.take(chances.argmax(axis=1)), *chances.T]
