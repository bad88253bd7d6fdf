"""Learn a file's decimal mark and order of day and month from the values that can tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.files.dates import parse_dates
from nfs_automl.files.numbers import parse_numbers
from nfs_automl.files.options import DateOrder, Decimal
from nfs_automl.files.source import Source
from nfs_automl.files.texts import matches, sample
from nfs_automl.files.units import without_units

_EITHER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
_ANY_ORDER = r"^[A-Za-z, ]*(?P<day>\d\d?[-/. ]+\d\d?[-/. ]+\d+)"


class Notation:
    """Looks at the columns in `positions` when first asked, and only as far as it must.

    Each answer holds for the whole file, so that a row reads the same in any chunk.
    """

    def __init__(self, source: Source, positions: Sequence[int]) -> None:
        self._source = source
        self._positions = positions
        self.units = source.options.units

    @cached_property
    def decimal(self) -> Decimal | None:
        """The decimal mark, or None if no value tells: 1,234 does not, and 1,23 does."""
        if self._source.options.decimal:
            return self._source.options.decimal
        for texts in self._texts(r"\d[.,]\d"):
            texts = sample(texts.filter(pc.invert(matches(texts, _EITHER_MARK))))
            texts = without_units(texts, self.units)
            point = parse_numbers(texts, Decimal.POINT).is_valid().true_count
            comma = parse_numbers(texts, Decimal.COMMA).is_valid().true_count
            # Beside decimal points, between commas, "1,2" is more likely a list than a number.
            if point > comma or (point and self._source.separator == ","):
                return Decimal.POINT
            if comma > point:
                self._source.note("Numbers are read with a decimal comma.")
                return Decimal.COMMA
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
        for texts in self._texts(_ANY_ORDER):
            days = pc.extract_regex(texts, _ANY_ORDER).field("day").unique()
            for order in read:
                read[order] += parse_dates(days, order).is_valid().true_count
            best, second, _ = sorted(read, key=lambda order: -read[order])
            if read[best] > read[second]:
                return best
        return None

    def _texts(self, pattern: str) -> Iterator[pa.Array]:
        """For each chunk, the texts that match."""
        for chunk in self._source.chunks():
            columns = (self._source.cells(chunk, position) for position in self._positions)
            texts = pa.chunked_array(
                [c for c in columns if c.type == "large_string"], "large_string"
            )
            yield texts.filter(matches(texts, pattern)).combine_chunks()
