"""Copy a table to a new file, with more columns after its own."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nfs_automl.errors import InputError, listing
from nfs_automl.files.formats import is_parquet
from nfs_automl.files.notation import Notation
from nfs_automl.files.numbers import first_code, plain_numbers
from nfs_automl.files.source import Source
from nfs_automl.files.typed import TypedReader
from nfs_automl.files.writing import write_table


def extend(
    reader: TypedReader,
    names: Sequence[str],
    compute: Callable[[pd.DataFrame], np.ndarray],
    out: Path,
) -> int:
    """Add the columns `names`, which `compute` makes from each typed chunk. Count the rows."""
    source = reader.source
    if taken := sorted(set(names).intersection(source.names)):
        raise InputError(
            f"{source.path} already has {listing(taken)}, which would be added. "
            "Remove or rename those columns."
        )
    from_text, own = source.separator is not None, list(source.schema)
    retyped = _number_types(source, reader.notation) if from_text and is_parquet(out) else {}
    for position, kind in retyped.items():
        own[position] = own[position].with_type(kind)
    schema = pa.schema([*own, *((name, pa.float64()) for name in names)], source.schema.metadata)

    def tables() -> Iterator[pa.Table]:
        for chunk, frame in reader:
            kept = chunk.table.columns
            for position, kind in retyped.items():
                kept[position] = source.cells(chunk, position).cast(kind)
            new = [pa.array(values, from_pandas=True) for values in compute(frame).T]
            yield pa.Table.from_arrays([*kept, *new], schema=schema)

    decimal = None if source.separator in (None, ",") else reader.notation.decimal
    return write_table(out, schema, tables(), source.separator, decimal)


def _number_types(source: Source, notation: Notation) -> dict[int, pa.DataType]:
    """The CSV columns that are plain numbers throughout, and so lose nothing as Parquet numbers."""
    types = dict.fromkeys(range(len(source.names)), pa.int64())
    for chunk in source.chunks():
        for position in list(types):
            texts = source.cells(chunk, position)
            numbers = plain_numbers(texts)
            plain = numbers is not None and (numbers.type == "int64" or notation.reads_plainly)
            if numbers is None or not plain or first_code(texts) is not None:
                del types[position]
            elif numbers.type != "int64":
                types[position] = numbers.type
    return types
