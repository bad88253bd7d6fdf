"""What the library raises and warns of."""

from __future__ import annotations

from collections.abc import Iterable


class InputError(ValueError):
    """A table, file or setting that cannot be used. The message gives the cause and a remedy."""


class LeakWarning(UserWarning):
    """A column or a short formula all but fixes the target. The message names it."""


class NothingAddedWarning(UserWarning):
    """A fit ended without new features. The message says why."""


def listing(names: Iterable[object], most: int = 20) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
