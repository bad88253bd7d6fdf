"""What a file's name says of its format."""

from __future__ import annotations

from pathlib import Path

from nfs_automl.errors import InputError

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_UNSUPPORTED = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".json", ".jsonl", ".feather", ".arrow")


def compression(path: Path) -> str | None:
    return _CODECS.get(path.suffix.lower())


def extension(path: Path) -> str:
    """The extension in lower case, looking past that of any compression."""
    return (path.with_suffix("") if compression(path) else path).suffix.lower()


def is_parquet(path: Path) -> bool:
    """Whether a table's file is Parquet and not CSV. A format that is neither is refused."""
    if extension(path) in _UNSUPPORTED:
        raise InputError(
            f"{path}: tables in {extension(path)} files are not supported. "
            "Use .csv, .tsv, .csv.gz or .parquet."
        )
    return extension(path) in (".parquet", ".pq")
