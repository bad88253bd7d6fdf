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


def strategy_within(memory_limit: int | None) -> str:
    """The best search strategy that loads within a trial's limit, given in MB."""
    if memory_limit is None or memory_limit >= GPU_BUILD_MEGABYTES or not _torch_is_a_gpu_build():
        return "neural"
    cause = f"This torch is a GPU build, which does not fit in a memory_limit of {memory_limit} MB."
    remedy = (
        f"Install torch's CPU build, or pass memory_limit={GPU_BUILD_MEGABYTES} to both "
        "register() and auto-sklearn."
    )
    if "torch" in sys.modules:
        raise InputError(f"{cause} It is already imported, so every trial would fail. {remedy}")
    warnings.warn(f"{cause} Trials will search with strategy='random'. {remedy}", stacklevel=3)
    return "random"


def _torch_is_a_gpu_build() -> bool:
    """Read torch's record of its build, since an import cannot be undone."""
    spec = find_spec("torch")
    if spec is None or spec.origin is None:
        return False
    return bool(_GPU_VERSION.search(Path(spec.origin).with_name("version.py").read_text()))
