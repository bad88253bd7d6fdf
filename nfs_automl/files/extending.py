"""Copy a table to a new file, with more columns after its own."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from nfs_automl.errors import InputError, listing
from nfs_automl.files.formats import is_parquet
from nfs_automl.files.names import locate
from nfs_automl.files.numbers import plain_numbers
from nfs_automl.files.texts import matches
from nfs_automl.files.typed import TypedReader
from nfs_automl.files.writing import write_table

_SPOILT_AS_A_NUMBER = r"^(\+|0\d|-?\d{16})"  # +4712345678, 007, 038.9 and long ids


def extend(
    reader: TypedReader,
    names: Sequence[str],
    compute: Callable[[pd.DataFrame], np.ndarray],
    out: Path,
    deleted: Collection[str] = (),
) -> int:
    """Add the columns `names`, which `compute` makes from each typed chunk. Count the rows."""
    source = reader.source
    if taken := sorted(set(names).intersection(source.names)):
        raise InputError(
            f"{source.path} already has {listing(taken)}, which would be added. "
            "Remove or rename those columns."
        )
    left_out = set(locate(deleted, source.names, source.path).values())
    own = {p: field for p, field in enumerate(source.schema) if p not in left_out}
    retyped = _number_types(reader, own) if source.separator and is_parquet(out) else {}
    fields = [field.with_type(retyped.get(p, field.type)) for p, field in own.items()]
    schema = pa.schema([*fields, *((name, pa.float64()) for name in names)], source.schema.metadata)

    def tables() -> Iterator[pa.Table]:
        for chunk, frame in reader:
            kept = [
                source.values(chunk, p).cast(retyped[p]) if p in retyped else chunk.table.column(p)
                for p in own
            ]
            new = [pa.array(values, from_pandas=True) for values in compute(frame).T]
            yield pa.Table.from_arrays([*kept, *new], schema=schema)

    decimal = None if source.separator in (None, ",") else reader.notation.decimal
    return write_table(out, schema, tables(), source.separator, decimal)


def _number_types(reader: TypedReader, positions: Collection[int]) -> dict[int, pa.DataType]:
    """The CSV columns that are plain numbers throughout, and so lose nothing as Parquet numbers."""
    types = dict.fromkeys(set(positions) - reader.text_positions, pa.int64())
    for chunk in reader.source.chunks():
        for position in list(types):
            texts = reader.source.values(chunk, position)
            numbers = plain_numbers(texts)
            if (
                numbers is None
                or not (numbers.type == "int64" or reader.notation.reads_plainly)
                or matches(texts, _SPOILT_AS_A_NUMBER).true_count
            ):
                del types[position]
            elif numbers.type != "int64":
                types[position] = numbers.type
    return types
