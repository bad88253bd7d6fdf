"""`nfs transform`: add saved features to a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nfs_automl.cli import options
from nfs_automl.cli.display import remark, say
from nfs_automl.clock import Clock
from nfs_automl.errors import listing
from nfs_automl.files.options import ReadOptions
from nfs_automl.progress import progress_bar

if TYPE_CHECKING:
    from nfs_automl.formulas.features import FeatureSet


@options.reads_table
def transform(
    features: Annotated[Path, typer.Argument(metavar="FEATURES", help="A file from nfs fit.")],
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV or Parquet file to write.")],
    reading: ReadOptions,
) -> None:
    """Add saved features to a table of any length.

    The output has the table's own columns, unchanged, and then the new ones.
    """
    clock = Clock()
    with progress_bar(clock, shown=True), clock.phase("transforming"):
        from nfs_automl.files.extending import extend
        from nfs_automl.files.reading import open_table
        from nfs_automl.files.typed import TypedReader
        from nfs_automl.files.writing import check_output

        check_output(out, inputs=[features, data])
        fitted = _read_features(features)
        source = open_table(data, [column.name for column in fitted.columns], reading)
        reader = TypedReader.for_features(source, fitted)
        rows = extend(reader, fitted.names, fitted.compute, out, fitted.deleted)
    for note in source.notes:
        remark(note)
    if fitted.deleted:
        remark(f"Left out, because the search deleted them: {listing(fitted.deleted)}.")
    say(f"Wrote {rows:,} row(s) with {len(fitted.names)} new column(s) to {out}.")


def _read_features(path: Path) -> "FeatureSet":
    """Not through `load`, whose import of scikit-learn takes longer than all else on most files."""
    from nfs_automl.formulas.registry import operators_for_loading
    from nfs_automl.formulas.storage import decode_features, read_features

    with read_features(path) as document:
        return decode_features(document, operators_for_loading(None))
