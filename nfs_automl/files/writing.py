"""Write a table in chunks, whole or not at all."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nfs_automl.atomic import check_writable, replacing
from nfs_automl.errors import InputError
from nfs_automl.files.formats import compression, extension, is_parquet
from nfs_automl.files.options import Decimal

# A column with more distinct values than fit here gains nothing from a dictionary, and giving up
# this early halves the time to write.
_DICTIONARY_BYTES = 2**16
_FORMULA = re.compile(r"\s*(=.|[-+@].*([A-Za-z]\(|\|.*!))", re.DOTALL)


def check_output(path: Path, inputs: Iterable[Path], option: str = "--out") -> None:
    """Refuse, before any work is done, a file that cannot be written or must not be."""
    if path.exists() and not path.is_file():
        raise InputError(f"Cannot write {path}: it is not a file. Give {option} a file's name.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is an input, and would be overwritten. Choose another {option}.")
    check_writable(path)


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. "-1" and "A+" need none."""
    return f"'{text}" if _FORMULA.match(text) else text


def write_table(
    path: Path,
    schema: pa.Schema,
    tables: Iterable[pa.Table],
    separator: str | None = None,
    decimal: Decimal | None = None,
) -> int:
    """Write `tables` one after another in the format that `path` names, and count their rows.

    For CSV, pass the input's `separator` and `decimal` mark so that the output is like it.
    """
    if extension(path) == ".tsv":
        separator = "\t"
    elif separator is None or (separator == "\t" and extension(path) == ".csv"):
        separator = ","
    rows = 0
    with replacing(path) as scratch:
        writer = (
            pq.ParquetWriter(scratch, schema, dictionary_pagesize_limit=_DICTIONARY_BYTES)
            if is_parquet(path)
            else _CsvWriter(
                pa.output_stream(scratch, compression(path)), schema, separator, decimal
            )
        )
        with closing(writer):
            for table in tables:
                writer.write_table(table)
                rows += len(table)
    return rows


class _CsvWriter:
    """Quotes only the cells that need it. Arrow's own writer would quote every one that is text."""

    def __init__(
        self, stream: pa.NativeFile, schema: pa.Schema, separator: str, decimal: Decimal | None
    ) -> None:
        self._stream, self._separator, self._decimal = stream, separator, decimal
        self._write([pa.array([name]) for name in schema.names])

    def write_table(self, table: pa.Table) -> None:
        self._write([column.combine_chunks() for column in table.itercolumns()])

    def close(self) -> None:
        self._stream.close()

    def _write(self, columns: list[pa.Array]) -> None:
        lines = pc.binary_join_element_wise(*map(self._cells, columns), self._separator)
        if len(columns) == 1:  # readers pass over an empty line
            lines = pc.if_else(pc.equal(lines, ""), '""', lines)
        self._stream.write(_joined(lines, "\n"))
        self._stream.write(b"\n" if len(lines) else b"")

    def _cells(self, values: pa.Array) -> pa.Array:
        texts = _as_text(values).fill_null("")
        if pa.types.is_floating(values.type) and self._decimal == Decimal.COMMA:
            texts = pc.replace_substring(texts, ".", ",")
        special = f'"\r\n{self._separator}'
        # Searching all the cells at once is many times quicker, and most columns need no quotes.
        together = _joined(texts, "").to_pybytes()
        if not any(byte in together for byte in special.encode()):
            return texts
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(texts, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(texts, f"[{special}]"), quoted, texts)


def _joined(texts: pa.Array, separator: str) -> pa.Buffer:
    as_one_list = pa.ListArray.from_arrays([0, len(texts)], texts)
    return pc.binary_join(as_one_list, separator)[0].as_buffer()


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        items = _as_text(values.values).fill_null("")
        lists = type(values).from_arrays(values.offsets, items)
        return pc.if_else(values.is_valid(), pc.binary_join(lists, ","), None)
    if pa.types.is_duration(values.type):  # in seconds, as formulas read them
        values = pa.array(values.to_pandas().dt.total_seconds())
    try:
        return values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise InputError(
            f"CSV cannot hold a column of type {values.type}. Write a .parquet file instead."
        ) from error
