"""What the library raises and warns of."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_muted: ContextVar[tuple[type[Warning], ...]] = ContextVar("muted", default=())


class InputError(ValueError):
    """A table, file or setting that cannot be used. The message gives the cause and a remedy."""


class LeakWarning(UserWarning):
    """A column or a short formula all but fixes the target. The message names it."""


class NothingAddedWarning(UserWarning):
    """A fit ended without new features. The message says why."""


def warn(message: str, category: type[Warning] = UserWarning, stacklevel: int = 1) -> None:
    """`warnings.warn`, unless the category is `muted`."""
    if not issubclass(category, _muted.get()):
        warnings.warn(message, category, stacklevel=stacklevel + 1)


@contextmanager
def muted(*categories: type[Warning]) -> Iterator[None]:
    """Silence `warn` in this thread. Filters are shared, and threads would leave them changed."""
    token = _muted.set(_muted.get() + categories)
    try:
        yield
    finally:
        _muted.reset(token)


def listing(names: Iterable[object], most: int = 20) -> str:
    """Quote names for a message, cutting a long list short."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
