"""A comparison in words, for the page and the terminal."""

from __future__ import annotations

from nfs_automl.report.charts import number
from nfs_automl.report.comparison import CONFIDENCE, Comparison, Gain


def headline(comparison: Comparison, changed: bool) -> str:
    """The verdict. `changed` is whether the search adds or deletes any column."""
    gain, metric = comparison.gain, comparison.metric.name
    if not changed:
        return "There are no new features"
    if gain is None:
        return "The new features were not tested"
    if gain.direction == "unclear":
        return f"These rows cannot tell whether the new features improve {metric}"
    verb = "improve" if gain.direction == "better" else "worsen"
    return f"The new features {verb} {metric} by {amount(comparison, abs(gain.value), False)}"


def in_a_line(comparison: Comparison, changed: bool) -> str:
    """The verdict with its figures."""
    opening, gain = headline(comparison, changed), comparison.gain
    if not changed:
        return f"{opening}."
    if gain is None:
        return f"{opening}: {comparison.obstacle}."
    return (
        f"{opening}: {number(comparison.before, 4)} without and {number(comparison.after, 4)} "
        f"with ({CONFIDENCE:.0%} interval of the gain: {interval(comparison, gain)})."
    )


def amount(comparison: Comparison, change: float, signed: bool = True) -> str:
    """A change as a share of a loss or, since other scores have no natural zero, as it is."""
    sign = "−" if change < 0 else "+" * signed
    if comparison.metric.is_loss and comparison.before > 0:
        return f"{sign}{abs(change) / comparison.before:.1%}"
    return sign + number(abs(change), 2)


def interval(comparison: Comparison, gain: Gain) -> str:
    return f"{amount(comparison, gain.low)} to {amount(comparison, gain.high)}"
