"""Import what only an extra installs, when it is first needed."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from nfs_automl.errors import InputError


class MissingExtra(ImportError, InputError):
    """An optional dependency is not installed. The message gives the command that installs it."""


def require(module: str, extra: str) -> Any:
    """Import `module`, or say how to install the extra that has it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"This needs {error.name}, which is not installed. "
            f"Run: pip install 'nfs-automl[{extra}]'"
        ) from error
