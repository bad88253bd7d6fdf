"""How long a search may take, in a trial and in `refit`."""

from __future__ import annotations

import math
import signal
import time

SHARE_OF_TRIAL = 0.4
_ROWS_PER_SECOND = 1000
_LEAST_SECONDS, _MOST_SECONDS = 3.0, 30.0


def seconds_wanted(n_rows: int, effort: float) -> float:
    """The time that a search is worth. Outside a trial, nothing else bounds it."""
    return effort * min(max(n_rows / _ROWS_PER_SECOND, _LEAST_SECONDS), _MOST_SECONDS)


class TrialShare:
    """The first part of what is left of a trial, which all of its searches must fit in.

    Cross-validation fits the component once a fold. If each took a fresh share of the rest,
    together they would leave the learner no time.
    """

    def __init__(self) -> None:
        self._trial_end = self._share_end = -math.inf

    def seconds_left(self) -> float:
        """Infinite outside a trial, where auto-sklearn has set no alarm."""
        now, until_alarm = time.monotonic(), signal.getitimer(signal.ITIMER_REAL)[0]
        if not until_alarm:
            return math.inf
        if abs(now + until_alarm - self._trial_end) > 1:  # a new alarm, so a new trial
            self._trial_end = now + until_alarm
            self._share_end = now + SHARE_OF_TRIAL * until_alarm
        return max(self._share_end - now, 0.0)
