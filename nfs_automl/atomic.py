"""Write a file or a folder whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from nfs_automl.errors import InputError, listing


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a file or folder that could not be put in place."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist. Create it first.")
    if not all(os.access(place, os.W_OK) for place in (target.parent, target) if place.exists()):
        raise InputError(f"Cannot write {path}: permission denied. Choose another place.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` if the block ends without an error."""
    check_writable(path)
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".nfs-") as folder:
        scratch = Path(folder, target.name)
        yield scratch
        _flush(scratch)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def check_folder(path: str | os.PathLike[str], own: Collection[str]) -> None:
    """Refuse a folder that cannot be written, or that holds files not named in `own`."""
    check_writable(path)
    target = Path(path).resolve()
    if target.exists() and not target.is_dir():
        raise InputError(f"Cannot write {path}: it is a file. Name a folder.")
    if target.exists() and (others := sorted({f.name for f in target.iterdir()} - set(own))):
        raise InputError(
            f"{path} would be replaced, but it holds {listing(others, 5)}. "
            "Move those away, or name a new folder."
        )


@contextmanager
def replacing_folder(path: str | os.PathLike[str], own: Collection[str]) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block ends without an error."""
    check_folder(path, own)
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".nfs-") as folder:
        scratch, previous = Path(folder, "new"), Path(folder, "previous")
        scratch.mkdir()
        yield scratch
        for file in scratch.iterdir():
            _flush(file)
        try:
            if target.exists():  # a rename cannot replace a folder that holds files
                shutil.copymode(target, scratch)
                target.rename(previous)
            scratch.rename(target)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)


def _flush(file: Path) -> None:
    with file.open("rb+") as written:
        os.fsync(written.fileno())
