"""End a command that fails or is stopped with one message and a status that says which."""

from __future__ import annotations

import functools
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import typer

from nfs_automl.cli.display import remark
from nfs_automl.errors import InputError

FAILED, INTERRUPTED, TERMINATED = 1, 130, 143


def reported(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command so that its user never sees a traceback, unless NFS_DEBUG is set."""

    @functools.wraps(command)
    def run(**options: Any) -> None:
        # Left to its default, SIGTERM would end the process before scratch files are removed.
        previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(TERMINATED))
        try:
            command(**options)
        except (typer.Exit, typer.BadParameter, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            _stop("Interrupted.", INTERRUPTED)
        except Exception as error:
            if os.environ.get("NFS_DEBUG"):
                raise
            _stop(f"Error: {_describe(error)}", FAILED)
        finally:
            signal.signal(signal.SIGTERM, previous)

    return run


def _describe(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use a sample of the rows, or fewer columns."
    return f"Unexpected {type(error).__name__}: {error}. Set NFS_DEBUG=1 to see where."


def _stop(message: str, status: int) -> NoReturn:
    remark(message)
    raise typer.Exit(status)
