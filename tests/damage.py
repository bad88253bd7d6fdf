"""Hypothesis strategies that spoil saved files."""

import copy
import hashlib
import json

from hypothesis import strategies as st

_ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 1.5, 10**400, float("nan"), float("inf"), "", "x", [], [[]], [0], {}]
)


@st.composite
def damaged(draw, content):
    """The bytes with a stretch replaced, or cut short."""
    start = draw(st.integers(0, len(content) - 1))
    end = start + draw(st.sampled_from([0, 1, 2, 64, len(content)]))
    return content[:start] + draw(st.binary(max_size=4)) + content[end:]


@st.composite
def edited(draw, document):
    """A JSON document with one value removed, made odd, or replaced by another of its own."""
    document = copy.deepcopy(document)
    parent, key = _place(draw, document)
    if (edit := draw(st.sampled_from(["remove", "odd", "odd", "move"]))) == "remove":
        del parent[key]
    elif edit == "odd":
        parent[key] = draw(_ODD_VALUES)
    else:
        other, other_key = _place(draw, document)
        parent[key] = copy.deepcopy(other[other_key])
    return document


def _place(draw, parent):
    while True:
        key = draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
        child = parent[key]
        if not (child and isinstance(child, (dict, list)) and draw(st.integers(0, 7)) < 7):
            return parent, key
        parent = child


def save_with_checksum(document, path):
    """Save a document as someone would who knows how its checksum is made."""
    content = {k: v for k, v in document.items() if k not in ("format", "version", "checksum")}
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps({**document, "checksum": checksum}))
    return path
