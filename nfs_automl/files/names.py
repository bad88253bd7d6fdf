"""Match the column names that are asked for with those in a file."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from nfs_automl.errors import InputError, listing


def fold(text: str) -> str:
    """Text without the differences that a reader overlooks: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def locate(wanted: Iterable[str], names: Sequence[str], file: object) -> dict[str, int]:
    """The position in `names` of each wanted name. An exact match goes before a folded one."""
    alike = defaultdict(list)
    for position, name in enumerate(names):
        alike[fold(name)].append(position)
    wanted = dict.fromkeys(wanted)
    positions, missing = {}, []
    for name in wanted:
        near = alike[fold(name)]
        found = [p for p in near if names[p] == name] or [p for p in near if names[p] not in wanted]
        if len(found) > 1:
            raise InputError(f"Several columns of {file} are named {name!r}. Rename them.")
        if found:
            positions[name] = found[0]
        else:
            missing.append(name)
    if missing:
        raise InputError(
            f"{file} has no column named {listing(missing)}. Its columns are {listing(names)}."
        )
    return positions
