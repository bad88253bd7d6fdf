"""Features as versioned JSON. Reading checks everything and runs nothing."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.atomic import replacing
from nfs_automl.errors import InputError
from nfs_automl.formulas.evaluation import fitted_parts
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import Formula, column
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.columns import TYPES, Column
from nfs_automl.table.frames import MAX_COLUMNS

FORMAT = "nfs-automl features"
VERSION = 1
MAX_BYTES = 2**30
MAX_NESTING = 64
_OPTIONAL_TEXT = (str, type(None))


def write_document(path: str | os.PathLike[str], content: Mapping[str, Any]) -> None:
    """Write `content` atomically, with its format version and a checksum."""
    document = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content), **content}
    lines = (f"{json.dumps(key)}: {_dump(value)}" for key, value in document.items())
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    if len(text) > MAX_BYTES:
        raise InputError(
            f"These features take {len(text):,} bytes and a saved file's limit is {MAX_BYTES:,}. "
            "Drop those that are grouped by keys with millions of values."
        )
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _dump(value: Any) -> str:
    """JSON with a line for each item of a list, so that a file can be read and compared."""
    if isinstance(value, list) and value:
        return "[\n  " + ",\n  ".join(map(json.dumps, value)) + "\n]"
    return json.dumps(value)


def _checksum(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@contextmanager
def read_features(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """`read_document`, for a file of features: a tuned model is easily mistaken for one."""
    folder = Path(path)
    if not folder.is_dir():
        with read_document(path) as document:
            if "library" not in document:
                yield document
                return
        folder = folder.parent
    raise InputError(
        f"{path} is not a file of features. If {folder} holds a tuned model, give that folder to "
        "nfs predict, or to the Optuna integration's load_model. Its features alone are "
        f"in {folder / 'features.json'}."
    )


@contextmanager
def read_document(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Yield a file's content. Whatever is then found wrong with it is reported as damage."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES:,} bytes for saved features.")
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
            raise InputError(f"{path} does not hold saved features. Make one with save or nfs fit.")
        version = _checked(document.pop("version"), int)
        if version > VERSION:
            raise InputError(
                f"{path} has format {version}, and this release reads up to format {VERSION}. "
                "Upgrade nfs-automl."
            )
        if document.pop("checksum") != _checksum(document) or version < 1:
            raise ValueError("its checksum does not match")
        yield document
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{path} is damaged, cut short or edited ({error}). Restore it or save it again; "
            "to remove a feature, use drop."
        ) from error


def encode_features(features: FeatureSet) -> dict[str, Any]:
    return {
        "columns": [asdict(entry) for entry in features.columns],
        "identity": features.identity,
        "deleted": features.deleted,
        "features": [
            {
                "name": feature.name,
                "text": to_text(feature.formula),
                "gain": feature.gain,
                "fill": feature.fill,
                "bounds": feature.bounds,
                "formula": _encode_formula(feature.formula),
            }
            for feature in features.features
        ],
        "statistics": [
            {
                "formula": _encode_formula(formula),
                # Text, because many JSON tools round integers past 2^53.
                "keys": tally.keys.astype(">u8").tobytes().hex(),
                "sums": tally.sums.tolist(),
            }
            for formula, tally in features.statistics.items()
        ],
    }


def _encode_formula(formula: Formula) -> Any:
    if formula.operator is None:
        return formula.name
    return [formula.name, [_encode_formula(a) for a in formula.arguments], *formula.constants]


def decode_features(document: Mapping[str, Any], operators: Mapping[str, Operator]) -> FeatureSet:
    """The features in a document from `read_document`, once they are seen to work."""
    decoded = FeatureSet(
        decode_columns(document["columns"]),
        tuple(_decode_feature(entry, operators) for entry in document["features"]),
        dict(_decode_statistic(entry, operators) for entry in document["statistics"]),
        _distinct_texts(document["identity"]),
        _distinct_texts(document.get("deleted", [])),
    )
    inputs = [entry.name for entry in decoded.columns]
    _distinct_texts([*inputs, *decoded.names])
    used = decoded.needed
    fitted = set(fitted_parts(decoded.formulas))
    if used.union(decoded.deleted).difference(inputs) or fitted.difference(decoded.statistics):
        raise ValueError("a formula needs a column or statistic that is not there")
    # One blank row shows whether each operator can take its arguments and its statistic.
    decoded.compute(pd.DataFrame([[None] * len(used)], columns=list(used)))
    return decoded


def decode_columns(entries: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    if not 0 < len(entries) <= MAX_COLUMNS:
        raise ValueError(f"it has {len(entries):,} columns, and must have 1 to {MAX_COLUMNS:,}")
    columns = tuple(Column(**{**c, "levels": _distinct_texts(c["levels"])}) for c in entries)
    _distinct_texts([entry.name for entry in columns])
    for entry in columns:
        _checked(entry.textual, bool)
        _checked(entry.zone, _OPTIONAL_TEXT)
        _checked(entry.ignored, _OPTIONAL_TEXT)
        if entry.type not in TYPES or not _number(entry.ticks) >= 1:
            raise ValueError(f"column {entry.name!r} has no known type")
    return columns


def _decode_feature(entry: Mapping[str, Any], operators: Mapping[str, Operator]) -> Feature:
    fill, bounds = entry["fill"], entry["bounds"]
    if bounds is not None:
        low, high = map(_number, bounds)
        bounds = low, high
    return Feature(
        entry["name"],
        _decode_formula(entry["formula"], operators),
        _number(entry["gain"]),
        None if fill is None else _number(fill),
        bounds,
    )


def _decode_statistic(
    entry: Mapping[str, Any], operators: Mapping[str, Operator]
) -> tuple[Formula, Tally]:
    formula = _decode_formula(entry["formula"], operators)
    keys = np.frombuffer(bytes.fromhex(entry["keys"]), ">u8").astype(np.uint64)
    sums = np.array(entry["sums"], dtype=float).reshape(len(entry["sums"]), len(keys))
    if not (formula.operator and formula.operator.summarise) or (keys[1:] <= keys[:-1]).any():
        raise ValueError(f"the statistic of {to_text(formula)} is malformed")
    return formula, Tally(keys, sums)


def _decode_formula(entry: Any, operators: Mapping[str, Operator], depth: int = 0) -> Formula:
    if isinstance(entry, str):
        return column(entry)
    if depth >= MAX_NESTING:
        raise ValueError(f"a formula is nested past the limit of {MAX_NESTING}")
    name, arguments, *constants = entry
    if name not in operators:
        raise InputError(
            f"The saved features use an operator named {name!r}, which is not built in. "
            "Pass its function: load(path, operators=[...])."
        )
    operator = operators[name]
    repeats = len(arguments) if operator.weighted else 1
    if (len(arguments), len(constants)) != (
        repeats * operator.arity,
        repeats * len(operator.constants),
    ):
        raise ValueError(f"{name!r} has the wrong number of arguments")
    return Formula(
        operator,
        tuple(_decode_formula(a, operators, depth + 1) for a in arguments),
        tuple(
            _checked(value, str) if kind is str else _number(value)
            for value, kind in zip(constants, operator.constants * repeats)
        ),
    )


def _checked(value: Any, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{value!r:.40} is not the kind of value that belongs there")
    return value


def _number(value: Any) -> float:
    return float(_checked(value, (int, float)))


def _distinct_texts(values: Any) -> tuple[str, ...]:
    texts = tuple(_checked(value, str) for value in _checked(values, list))
    if len(set(texts)) < len(texts):
        raise ValueError("a name occurs twice")
    return texts
