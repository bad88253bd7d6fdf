"""Keep torch out of trials whose memory limit it would break."""

from __future__ import annotations

import re
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

from nfs_automl.errors import InputError

# auto-sklearn limits address space, and a CUDA build maps over 5 GB as it is imported.
GPU_BUILD_MEGABYTES = 8192
_GPU_VERSION = re.compile(r"""^(cuda|hip|xpu)\b.*= ['"]""", re.MULTILINE)
_CAUSE = "This torch is a GPU build, which does not fit in auto-sklearn's memory_limit."
_REMEDY = (
    f"Install torch's CPU build, or pass memory_limit={GPU_BUILD_MEGABYTES} to both register() "
    "and auto-sklearn."
)


def strategy_within(memory_limit: int | None) -> str:
    """The best search strategy that loads within a trial's limit, given in MB."""
    if memory_limit is None or memory_limit >= GPU_BUILD_MEGABYTES or not _torch_is_a_gpu_build():
        return "neural"
    refuse_imported_torch()
    warnings.warn(f"{_CAUSE} Trials will search with strategy='random'. {_REMEDY}", stacklevel=3)
    return "random"


def refuse_imported_torch() -> None:
    """Raise if this process holds torch, since each trial forked from it would hang or crash."""
    if "torch" in sys.modules:
        raise InputError(f"{_CAUSE} It is already imported, so every trial would fail. {_REMEDY}")


def _torch_is_a_gpu_build() -> bool:
    """Read torch's record of its build, since an import cannot be undone."""
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        return False
    return bool(_GPU_VERSION.search(Path(spec.origin).with_name("version.py").read_text()))
