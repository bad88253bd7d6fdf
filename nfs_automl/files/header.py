"""Find a CSV file's header, and with it the separator, by the names that it should hold."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from nfs_automl.files.names import fold

SEPARATORS = ",;\t|"
MAX_HEADER_ROW = 100


class Header(NamedTuple):
    names: list[str]
    separator: str
    line: int  # the line on which it ends, from 1


def find_header(start: str, expected: Iterable[str]) -> Header | None:
    """The row in the `start` of a file that holds the most expected names, if any row has text."""
    wanted = set(map(fold, expected))

    def likeness(header: Header) -> tuple[int, int, bool]:
        # Data has numbers where a header has words, and a title leaves most cells blank.
        names = [fold(name) for name in header.names]
        return (
            len(wanted.intersection(names)),
            sum(not name[:1].isdigit() for name in names),
            2 * names.count("") < len(names),
        )

    rows = [row for separator in SEPARATORS for row in _first_rows(start, separator)]
    return max(sorted(rows, key=lambda row: row.line), key=likeness, default=None)


def _first_rows(start: str, separator: str) -> Iterator[Header]:
    reader = csv.reader(io.StringIO(start, newline=""), delimiter=separator)
    with suppress(csv.Error):  # the wrong separator can make one endless cell
        for names in islice(reader, MAX_HEADER_ROW):
            if any(map(str.strip, names)):
                yield Header(names, separator, reader.line_num)
