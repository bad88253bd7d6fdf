"""Learn a file's decimal mark and order of day and month from the values that can tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.dates import are_dates, parse_dates
from nfs_automl.files.numbers import parse_numbers
from nfs_automl.files.options import DateOrder, Decimal
from nfs_automl.files.source import Source


class Notation:
    """Looks at the columns in `positions` when first asked, and only as far as it must.

    Each answer holds for the whole file, so that a row reads the same in any chunk.
    """

    def __init__(self, source: Source, positions: Sequence[int]) -> None:
        self._source = source
        self._positions = positions

    @cached_property
    def decimal(self) -> Decimal | None:
        """The decimal mark, or None if no value tells: 1,234 does not, and 1,23 does."""
        if self._source.options.decimal:
            return self._source.options.decimal
        for texts in self._texts(r"^\PL*\d[.,]\d[^\pL.,]*([.,]\PL*)?([eE][-+]?\d+)?$"):
            point, comma = (
                _count(parse_numbers(texts, mark)) for mark in (Decimal.POINT, Decimal.COMMA)
            )
            if point != comma:
                return Decimal.POINT if point > comma else Decimal.COMMA
        return None

    @property
    def reads_plainly(self) -> bool:
        """Whether 1.234 has a decimal point. Only semicolons raise a doubt that nothing settles."""
        return self.decimal == Decimal.POINT or (not self.decimal and self._source.separator != ";")

    @cached_property
    def date_order(self) -> DateOrder | None:
        """The order of a date's numbers, or None if no value tells: 31/01/2024 does."""
        if self._source.options.date_order:
            return self._source.options.date_order
        read = dict.fromkeys(DateOrder, 0)
        for texts in self._texts(r"^\D*\d\d?[-/. ]+\d\d?[-/. ]+\d\d"):
            dates = texts.filter(are_dates(texts))
            for order in read:
                read[order] += _count(parse_dates(dates, order))
            best, second, _ = sorted(read, key=lambda order: -read[order])
            if read[best] > read[second]:
                return best
        return None

    def _texts(self, pattern: str) -> Iterator[pa.Array]:
        """For each chunk, the distinct texts that match."""
        for chunk in self._source.chunks():
            columns = (self._source.cells(chunk, position) for position in self._positions)
            texts = pa.chunked_array(
                [c for c in columns if c.type == "large_string"], "large_string"
            )
            yield texts.filter(pc.match_substring_regex(texts, pattern)).unique()


def _count(values: pa.Array) -> int:
    return len(values) - values.null_count
