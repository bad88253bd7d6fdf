"""Features as versioned JSON. Reading checks everything and runs nothing."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nfs_automl.atomic import replacing
from nfs_automl.errors import InputError
from nfs_automl.formulas.arithmetic import LINEAR
from nfs_automl.formulas.evaluation import fitted_parts
from nfs_automl.formulas.features import Feature, FeatureSet
from nfs_automl.formulas.formula import Formula, column
from nfs_automl.formulas.operator import Operator
from nfs_automl.formulas.printing import to_text
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.columns import Column

FORMAT = "nfs-automl features"
VERSION = 1
MAX_BYTES = 2**30
MAX_NESTING = 64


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
def read_document(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Yield a file's content. Whatever is then found wrong with it is reported as damage."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES:,} bytes for saved features.")
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
            raise InputError(f"{path} does not hold saved features. Make one with save or nfs fit.")
        version = document.pop("version")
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
    columns = tuple(Column(**{**c, "levels": tuple(c["levels"])}) for c in document["columns"])
    features = tuple(
        Feature(
            entry["name"],
            _decode_formula(entry["formula"], operators),
            entry["gain"],
            entry["fill"],
            entry["bounds"] and tuple(entry["bounds"]),
        )
        for entry in document["features"]
    )
    statistics = {
        _decode_formula(entry["formula"], operators): _decode_tally(entry)
        for entry in document["statistics"]
    }
    identity, deleted = tuple(document["identity"]), tuple(document.get("deleted", ()))
    decoded = FeatureSet(columns, features, statistics, identity, deleted)
    needed = {*identity, *deleted}.union(*(formula.columns for formula in decoded.formulas))
    if needed - {c.name for c in columns} or set(fitted_parts(decoded.formulas)) - set(statistics):
        raise ValueError("a formula needs a column or statistic that is not there")
    return decoded


def _decode_tally(entry: Mapping[str, Any]) -> Tally:
    keys = np.frombuffer(bytes.fromhex(entry["keys"]), ">u8").astype(np.uint64)
    return Tally(keys, np.array(entry["sums"], dtype=float).reshape(len(entry["sums"]), len(keys)))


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
    repeats = len(arguments) if operator == LINEAR else 1
    if (len(arguments), len(constants)) != (
        repeats * operator.arity,
        repeats * len(operator.constants),
    ):
        raise ValueError(f"{name!r} has the wrong number of arguments")
    return Formula(
        operator,
        tuple(_decode_formula(a, operators, depth + 1) for a in arguments),
        tuple(constants),
    )
