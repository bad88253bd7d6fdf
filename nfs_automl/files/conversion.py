"""Turn a column of text into numbers or dates, or say which cell stands in the way."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nfs_automl.errors import InputError
from nfs_automl.files.dates import COMPACT_DATE, are_dates, parse_dates, plain_dates
from nfs_automl.files.notation import Notation
from nfs_automl.files.numbers import are_numbers, parse_numbers, plain_numbers
from nfs_automl.files.options import DateOrder, Decimal
from nfs_automl.files.units import commonest_unit, without_units
from nfs_automl.table.columns import MISSING_MARKS

_MISSING = pa.array(sorted(MISSING_MARKS | {"--", "\N{EN DASH}", "\N{EM DASH}", "."}))
_SPREADSHEET_DAYS = (20_000, 80_000)  # counted from 1900, these are the years 1954 to 2119


def without_missing_marks(texts: pa.Array) -> pa.Array:
    """Blank the texts that mean "no value" among numbers or dates."""
    marked = pc.is_in(pc.ascii_lower(pc.utf8_trim_whitespace(texts)), _MISSING)
    return pc.if_else(marked, None, texts)


@dataclass(frozen=True)
class TextColumn:
    """A column's cells in one chunk, with what is needed to read them and to point at one."""

    name: str
    texts: pa.Array
    rows: np.ndarray
    notation: Notation
    advice: str = ""  # a further remedy, for a value that cannot be read

    def numbers(self) -> pa.Array:
        texts = without_missing_marks(without_units(self.texts, self.notation.units))
        plain = plain_numbers(texts)
        if plain is not None and (plain.type == "int64" or self.notation.reads_plainly):
            return plain
        decimal = self.notation.decimal
        numbers = parse_numbers(texts, decimal or Decimal.POINT)
        if decimal is None:
            self._refuse(
                pc.not_equal(numbers, parse_numbers(texts, Decimal.COMMA)),
                "could have a decimal mark or a thousands mark. Say which the file uses for "
                "decimals: --decimal point or --decimal comma.",
            )
        unread = pc.and_(texts.is_valid(), numbers.is_null())
        if pc.any(unread).as_py():
            self._refuse(
                pc.and_(unread, are_numbers(texts)),
                f"is not a number with a decimal {(decimal or Decimal.POINT).value}, as the "
                f"others are read. Correct it, or set --decimal.{self.advice}",
            )
            unit, count = commonest_unit(texts)
            if count == unread.true_count > len(texts.drop_null()) / 2:
                remedy = f"To read the numbers without it, pass --unit {shlex.quote(unit)}."
                self._refuse(unread, f"has a unit. {remedy}{self.advice}")
            self._refuse_unread(unread, "a plain number")
        return numbers

    def times(self) -> pa.Array:
        """Dates, or the numbers of a Unix time."""
        texts = without_missing_marks(self.texts)
        if (plain := plain_dates(texts)) is not None:
            return plain
        texts = pc.replace_substring_regex(texts, COMPACT_DATE, r"\1-\2-\3")
        if (numbers := plain_numbers(texts)) is not None:
            low, high = pc.min_max(numbers).as_py().values()
            if _SPREADSHEET_DAYS[0] < low <= high < _SPREADSHEET_DAYS[1]:
                self._refuse(
                    texts.is_valid(),
                    "looks like a spreadsheet's count of days. Format the column as dates and "
                    "save it again.",
                )
            return numbers
        dates = parse_dates(texts, None)
        if pc.any(pc.and_(dates.is_null(), are_dates(texts))).as_py():
            dates = self._ordered_dates(texts, dates)
        self._refuse_unread(pc.and_(texts.is_valid(), dates.is_null()), "a date such as 2024-01-31")
        return dates

    def _ordered_dates(self, texts: pa.Array, clear: pa.Array) -> pa.Array:
        if self.notation.date_order:
            return parse_dates(texts, self.notation.date_order)
        for order in DateOrder:
            self._refuse(
                pc.and_(clear.is_null(), parse_dates(texts, order).is_valid()),
                "does not show which number is the day. Give the order: --date-order dmy, mdy "
                f"or ymd.{self.advice}",
            )
        return clear

    def _refuse_unread(self, unread: pa.Array, what: str) -> None:
        if not unread.true_count:
            return
        row = self.rows[pc.index(unread, True).as_py()]
        self._refuse(
            unread,
            f"is not {what}. Correct it, count that text as blank with --missing, or leave the "
            f"row out with --skip-row {row}.{self.advice}",
        )

    def _refuse(self, faulty: pa.Array, problem: str) -> None:
        first = pc.index(faulty, True).as_py()
        if first >= 0:
            value = self.texts[first].as_py()[:80]
            raise InputError(f"Column {self.name!r}, row {self.rows[first]}: {value!r} {problem}")
