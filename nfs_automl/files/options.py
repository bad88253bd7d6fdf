"""What a user can say about a file that does not speak for itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum


class Decimal(str, Enum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(str, Enum):
    DMY = "dmy"
    MDY = "mdy"
    YMD = "ymd"


@dataclass(frozen=True)
class ReadOptions:
    encoding: str = "utf-8"
    decimal: Decimal | None = None  # None leaves it to the file's own values
    date_order: DateOrder | None = None
    missing: Sequence[str] = ()  # more texts that mean "no value"
    skip_rows: Sequence[int] = ()  # numbered as in messages
    units: Sequence[str] = ()  # texts to ignore beside a number
