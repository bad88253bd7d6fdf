"""A stream's state as one versioned file: a zip of JSON and plain arrays. Reading runs nothing."""

from __future__ import annotations

import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nfs_automl.atomic import check_writable, replacing
from nfs_automl.errors import InputError
from nfs_automl.formulas.features import FeatureSet
from nfs_automl.formulas.registry import BUILT_IN
from nfs_automl.formulas.storage import decode_columns, decode_features, encode_features
from nfs_automl.formulas.tally import Tally
from nfs_automl.table.target import Target

from ..boosting.boosters import chosen_parameters, library_named, library_of
from .batch import Schema
from .budget import Costs, Ledger
from .learner import Learner, Step
from .memory import Memory
from .model import Model, Recipe
from .running import Running
from .signals import Signal, keys_among
from .stream import Stream
from .window import Window

FORMAT = "nfs-automl lifelong checkpoint"
VERSION = 1
_PLAIN_FIELDS = (
    "expected", "drifted", "designed_rows", "search_after", "study", "digests", "rhythm",
)  # fmt: skip
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError,
    ValueError, TypeError, LookupError, AttributeError,
)  # fmt: skip


def check_path(path: Path, resumed: bool) -> None:
    """Refuse, before any work is done, a checkpoint that cannot be written or must not be."""
    check_writable(path)
    if path.exists() and not resumed:
        raise InputError(
            f"{path} exists, and a new stream would overwrite it. Resume with "
            "LifelongClassifier.load(path), or delete it."
        )


def write(path: Path, parameters: Mapping[str, Any], stream: Stream, ledger: Ledger) -> None:
    learner, booster = stream.learner, parameters["booster"]
    model, memory, window = learner.model, learner.memory, learner.memory.window
    assert window is not None
    library = library_named("lightgbm") if booster is None else library_of(booster)
    state = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": {
            **parameters,
            # As pairs, since the keys of a JSON object could only be text.
            "booster": None if booster is None else _pairs(chosen_parameters(booster)),
            "column_types": parameters["column_types"] and _pairs(parameters["column_types"]),
            "checkpoint": parameters["checkpoint"] is not None,
            "random_state": None,
        },
        "library": library.name,
        "ledger": {"spent": ledger.spent, "closed": ledger.closed, "rates": ledger.costs.rates},
        "seed": stream.seed,
        "named": stream.named,
        "steps": [asdict(step) for step in stream.steps],
        "learner": {name: getattr(learner, name) for name in _PLAIN_FIELDS},
        "classes": learner.classes,
        "schema": asdict(learner.schema),
        "recipe": {**vars(learner.recipe), "formulas": None},  # those of the model
        "model": {**vars(model), "features": encode_features(model.features), "booster": None},
        "signals": {name: memory.signals[name] for name in window.signals},
        "rated": memory.rated,
        "rows": memory.rows,
        "tallies": list(memory.running.tallies),
    }
    trees = b"" if model.booster is None else library.dump(model.booster)
    arrays = {
        "state": np.frombuffer(json.dumps(state, default=_as_json).encode(), np.uint8),
        "booster": np.frombuffer(trees, np.uint8),
        "signals": window.signals.to_numpy(np.float32),
        "labels": window.target.values,
        "weights": window.target.weights,
        "arrivals": window.arrivals,
    }
    for index, tally in enumerate(memory.running.tallies.values()):
        arrays.update({f"keys{index}": tally.keys, f"sums{index}": tally.sums})
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **arrays)


def read(path: Path, make: Callable[..., Any]) -> Any:
    """The classifier that was saved, built by `make`."""
    with path.open("rb") as file:
        try:
            # The zip's checksums are verified, before a booster's parser can crash on damage.
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            state = json.loads(arrays["state"].tobytes())
            if state["format"] != FORMAT:
                raise ValueError("it has another format")
            if state["version"] > VERSION:
                raise InputError(
                    f"{path} has format {state['version']}, and this release reads up to format "
                    f"{VERSION}. Upgrade nfs-automl."
                )
            classifier = make(**_parameters(state, path))
            classifier.stream_, ledger = _stream(state, arrays), state["ledger"]
            classifier.ledger_ = Ledger(ledger["spent"], ledger["closed"], Costs(ledger["rates"]))
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, cut short or not a checkpoint ({error}). Restore it, or "
                "delete it and start the stream again."
            ) from error
    return classifier


def _parameters(state: Mapping[str, Any], path: Path) -> dict[str, Any]:
    given = dict(state["parameters"])
    if given["booster"] is not None:
        booster = library_named(state["library"]).booster("classification")
        given["booster"] = booster.set_params(**_from_pairs(given["booster"]))
    return {
        **given,
        "column_types": given["column_types"] and _from_pairs(given["column_types"]),
        "checkpoint": path if given["checkpoint"] else None,
    }


def _stream(state: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Stream:
    classes, saved, trees = _labels(state["classes"]), state["model"], arrays["booster"].tobytes()
    model = Model(
        _labels(saved["classes"]),
        np.array(saved["shares"]),
        decode_features(saved["features"], BUILT_IN) if trees else FeatureSet(()),
        library_named(state["library"]).parse(trees) if trees else None,
        saved["rounds"],
        saved["rows"],
        {int(position): np.array(known) for position, known in saved["categories"].items()},
    )
    formulas = tuple(formula for formula in model.features.formulas if formula.operator)
    recipe = {**state["recipe"], "formulas": formulas, "dropped": tuple(state["recipe"]["dropped"])}
    schema = Schema(decode_columns(state["schema"]["columns"]), tuple(state["schema"]["rounded"]))
    memory = _memory(state, arrays, classes)
    learner = Learner(classes, model, schema, memory, Recipe(**recipe), **state["learner"])
    steps = tuple(Step(**step) for step in state["steps"])
    return Stream(learner, state["seed"], state["named"], steps)


def _memory(
    state: Mapping[str, Any], arrays: Mapping[str, np.ndarray], classes: np.ndarray
) -> Memory:
    signals = {
        name: Signal(kind, tuple(columns), tuple(settings))
        for name, (kind, columns, settings) in state["signals"].items()
    }
    tallies = {
        tuple(names): Tally(arrays[f"keys{index}"], arrays[f"sums{index}"])
        for index, names in enumerate(state["tallies"])
    }
    window = Window(
        pd.DataFrame(arrays["signals"], columns=list(signals), copy=False),
        Target(arrays["labels"], arrays["weights"], classes),
        arrays["arrivals"],
        keys_among(signals),
    )
    return Memory(signals, tuple(state["rated"]), Running(tallies), window, state["rows"])


def _labels(labels: list[Any]) -> np.ndarray:
    return pd.Series(labels).to_numpy()


def _pairs(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    return {"pairs": [(k, _pairs(v) if isinstance(v, Mapping) else v) for k, v in mapping.items()]}


def _from_pairs(saved: Mapping[str, Any]) -> dict[Any, Any]:
    return {k: _from_pairs(v) if isinstance(v, dict) else v for k, v in saved["pairs"]}


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, (set, frozenset, range)):
        return list(value)
    raise InputError(f"A checkpoint holds only data, and {value!r} is not. Give a plain value.")
