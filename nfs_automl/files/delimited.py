"""CSV files. Every cell is read as text, so that nothing is lost before its type is known."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from nfs_automl.errors import InputError
from nfs_automl.files.formats import compression
from nfs_automl.files.header import find_header
from nfs_automl.files.options import ReadOptions
from nfs_automl.files.source import Chunk, Source
from nfs_automl.files.texts import normalize

MAX_ROW_BYTES = 4 * 2**20  # also the size of a chunk, of which Arrow reads up to 32 ahead
_START_CHARACTERS = 2**16
# What programs write for no value. "None" and "-" are often real categories.
_NULLS = pa.array(["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"])
_PADDING = " \t\r\n\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}\N{BYTE ORDER MARK}"


class CsvSource(Source):
    """A CSV file whose header holds the `expected` names."""

    separator: str

    def __init__(self, path: Path, options: ReadOptions, expected: Iterable[str]) -> None:
        header = find_header(_start(path, options.encoding), expected)
        if header is None:
            raise InputError(f"{path} has no header. Its first row should name the columns.")
        super().__init__(path, options, pa.schema((name, pa.string()) for name in header.names))
        self.names = [name.strip() for name in header.names]
        self.separator = header.separator
        self._header_line = header.line
        if header.line > 1:
            self.note(f"The header is row {header.line}. The rows above it are left out.")

    def values(self, chunk: Chunk, position: int) -> pa.Array:
        texts = chunk.table.column(position).cast(pa.large_string()).combine_chunks()
        texts = pc.utf8_trim_whitespace(normalize(texts, "NFC"))
        return pc.if_else(pc.is_in(texts, _NULLS), None, texts)

    def _blocks(self) -> Iterator[Chunk]:
        # Under a header of one name, or of numbers, a row of data could look just like it.
        wordy = len(self.names) > 1 and any(name[:1].isalpha() for name in self.names)
        last, empty, repeats = None, 0, 0
        for block in self._parse():
            blank = _rows_of(block.table, [""] * len(self.names))
            header = _rows_of(block.table, self.names) & wordy
            empty, repeats = empty + blank.sum(), repeats + header.sum()
            if len(data := np.flatnonzero(~blank & ~header)):
                last = block.take(data)
                yield last
        if last is not None:
            self._refuse_open_quote(last)
        if empty:
            self.note(f"Empty rows left out: {empty:,}.")
        if repeats:
            self.note(f"Repeats of the header left out: {repeats:,}.")

    def _parse(self) -> Iterator[Chunk]:
        uneven: list[csv.InvalidRow] = []

        def set_aside(row: csv.InvalidRow) -> str:
            uneven.append(row)
            return "skip" if self._is_filler(row) else "error"

        keys = [str(position) for position in range(len(self.names))]
        reading = csv.ReadOptions(
            use_threads=False,  # or rows are not numbered
            block_size=MAX_ROW_BYTES,
            skip_rows=self._header_line,
            column_names=keys,
            encoding=self.options.encoding,
        )
        parsing = csv.ParseOptions(
            delimiter=self.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        converting = csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()))
        previous = self._header_line
        with _explained(self.path, self.options.encoding):
            try:
                for batch in csv.open_csv(_open(self.path), reading, parsing, converting):
                    uneven[:] = [row for row in uneven if row.number > previous]
                    skipped = [row.number for row in uneven]
                    rows = previous + 1 + np.arange(len(batch) + len(skipped))
                    rows = rows[~np.isin(rows, skipped)][: len(batch)]
                    previous = rows.max(initial=previous)
                    yield Chunk(pa.Table.from_arrays(batch.columns, schema=self.schema), rows)
            except pa.ArrowInvalid as error:
                if uneven and not self._is_filler(uneven[-1]):
                    raise self._uneven(uneven[-1]) from error
                if "Empty CSV file" not in str(error) and "Could not skip" not in str(error):
                    raise  # those two mean that nothing follows the header

    def _is_filler(self, row: csv.InvalidRow) -> bool:
        return row.number in self.options.skip_rows or not row.text.strip(f" \t{self.separator}")

    def _uneven(self, row: csv.InvalidRow) -> InputError:
        return InputError(
            f"Row {row.number} of {self.path} has {row.actual_columns} cell(s) and the header has "
            f"{row.expected_columns}: {row.text[:80]!r}. Check its separators and quotes, or "
            f"leave it out with --skip-row {row.number}."
        )

    def _refuse_open_quote(self, last: Chunk) -> None:
        """The parser takes all that follows an unclosed quote for the file's last cell."""
        cell = last.table.column(len(self.names) - 1)[-1].as_py()
        width, swallowed = len(self.names), cell.splitlines()[1:]
        like_rows = sum(line.count(self.separator) >= max(width - 1, 1) for line in swallowed)
        if 2 * like_rows > len(swallowed) and (cell.endswith(("\n", "\r")) or like_rows > 2):
            raise InputError(
                f"Row {last.rows[-1]} of {self.path} opens a quote in column {self.names[-1]!r} "
                f"that never closes: {cell[:40]!r}. Close or remove it."
            )


def _open(path: Path) -> pa.NativeFile:
    return pa.input_stream(path, compression=compression(path))


def _start(path: Path, encoding: str) -> str:
    """The first lines of a file, whole."""
    with _explained(path, encoding), io.TextIOWrapper(_open(path), encoding, newline="") as text:
        start, rest_of_line = text.read(_START_CHARACTERS), text.readline(MAX_ROW_BYTES)
    if len(rest_of_line) == MAX_ROW_BYTES:
        raise _too_long(path)
    return (start + rest_of_line).removeprefix("\ufeff")


def _rows_of(table: pa.Table, texts: Sequence[str]) -> np.ndarray:
    """Whether each row holds just these texts."""
    same = np.ones(len(table), dtype=bool)
    for column, text in zip(table.itercolumns(), texts):
        same &= pc.equal(pc.utf8_trim(column, _PADDING), text).to_numpy()
        if not same.any():
            break
    return same


@contextmanager
def _explained(path: Path, encoding: str) -> Iterator[None]:
    try:
        yield
    except (UnicodeError, pa.ArrowInvalid, OSError, LookupError) as error:
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise InputError(
                f"{path} is not {encoding} text. Save it as UTF-8, or name its encoding: Excel "
                "on Windows needs --encoding cp1252, or --encoding utf-16 for Unicode text."
            ) from error
        if "straddl" in str(error):
            raise _too_long(path) from error
        raise InputError(f"Cannot read {path}: {error}") from error


def _too_long(path: Path) -> InputError:
    return InputError(
        f"A row of {path} is past the limit of {MAX_ROW_BYTES:,} bytes. Look for a quote that "
        "never closes, or use Parquet."
    )
