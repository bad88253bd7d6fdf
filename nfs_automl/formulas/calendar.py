"""Operators on times."""

from __future__ import annotations

import numpy as np

from nfs_automl.formulas.operator import Operator
from nfs_automl.table.values import DAY, Kind, Times


def _date(times: Times) -> np.ndarray:
    return times.days


def _time_of_day(times: Times) -> np.ndarray:
    return (times.local - DAY * _date(times)) / 3600


def _hour(times: Times) -> np.ndarray:
    return np.floor(_time_of_day(times))


def _weekday(times: Times) -> np.ndarray:
    days = _date(times) + 3  # 1970 began on a Thursday
    return days - 7 * np.floor(days / 7)


def _count_within(times: Times, unit: str, period: str | None) -> np.ndarray:
    """Whole `unit`s since the start of the enclosing `period`, or since 1970."""
    codes, dates = times.dates
    start = dates.astype(f"datetime64[{period}]") if period else np.datetime64("1970")
    counts = (dates.astype(f"datetime64[{unit}]") - start).astype(float)
    return np.where(np.isnat(dates), np.nan, counts).take(codes)


def _day(times: Times) -> np.ndarray:
    return _count_within(times, "D", "M") + 1


def _day_of_year(times: Times) -> np.ndarray:
    return _count_within(times, "D", "Y") + 1


def _month(times: Times) -> np.ndarray:
    return _count_within(times, "M", "Y") + 1


def _year(times: Times) -> np.ndarray:
    return _count_within(times, "Y", None) + 1970


def _days_between(end: Times, start: Times) -> np.ndarray:
    return (end.instant - start.instant) / DAY


CALENDAR_PARTS = tuple(
    Operator(part.__name__.lstrip("_"), part, (Kind.TIMES,))
    for part in (_hour, _weekday, _month, _day, _year, _day_of_year, _time_of_day, _date)
)
DAYS_BETWEEN = Operator("days_between", _days_between, (Kind.TIMES,) * 2, "days({0} - {1})")
