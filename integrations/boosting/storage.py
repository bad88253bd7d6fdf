"""A fitted model as a folder: its features, its booster, and a document that ties them together."""

from __future__ import annotations

import hashlib
import os
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from nfs_automl import load
from nfs_automl.errors import InputError, listing
from nfs_automl.formulas.storage import decode_columns, read_document, write_document

from .boosters import library_named
from .encoding import Encoding
from .model import BoostedClassifier, BoostedModel, BoostedRegressor, boosted

MODEL, FEATURES = "model.json", "features.json"
FILES = (MODEL, FEATURES, "booster.txt", "booster.ubj")


def write_model(model: BoostedModel, folder: Path) -> None:
    """Write a model's files into a folder that exists."""
    library, encoding = model.library_, model.encoding_
    classes = model.classes_.tolist() if hasattr(model, "classes_") else None
    if not _are_plain(classes):
        raise InputError(
            f"Labels like {listing(classes or (), 1)} cannot be saved. Make them text."
        )
    model.search_.save(folder / FEATURES)
    (folder / library.file_name).write_bytes(library.dump(model.booster_))
    write_document(
        folder / MODEL,
        {
            "estimator": type(model).__name__,
            "library": library.name,
            "files": {name: _digest(folder / name) for name in (FEATURES, library.file_name)},
            "classes": classes,
            "named_input": hasattr(model, "feature_names_in_"),
            "columns": [asdict(column) for column in encoding.columns],
            "categories": {
                name: [f"{key:016x}" for key in keys.tolist()]
                for name, keys in encoding.categories.items()
            },
        },
    )


def load_model(folder: str | os.PathLike[str]) -> BoostedClassifier | BoostedRegressor:
    """Return the fitted model that `NFSSearchCV.save` or `nfs tune` wrote. No code in it is run.

    Parameters
    ----------
    folder : path-like
    """
    folder = Path(folder)
    if not (folder / MODEL).is_file():
        raise InputError(f"{folder} is not a folder with a {MODEL}. Make one with nfs tune.")
    with read_document(folder / MODEL) as document:
        library, classes = library_named(document["library"]), document["classes"]
        # Checked first, because a booster's own parser may crash on a damaged file.
        for name in (FEATURES, library.file_name):
            if not (folder / name).is_file() or _digest(folder / name) != document["files"][name]:
                raise InputError(
                    f"{folder / name} is missing, or is not the file that was saved with {MODEL}. "
                    "Restore it, or tune again."
                )
        encoding = Encoding(
            decode_columns(document["columns"]),
            {
                name: np.array([int(key, 16) for key in keys], np.uint64)
                for name, keys in document["categories"].items()
            },
        )
        search = load(folder / FEATURES)
        model = boosted(library.booster(search.summary_.task), search)
        if not _are_plain(classes):
            raise TypeError("a class is neither text nor a number")
        labels = None if classes is None else pd.Series(classes).to_numpy()
        model._set_inputs(search, encoding, labels, document["named_input"])
        blank = pd.DataFrame({column.name: [None] for column in encoding.columns})
        try:
            model.booster_ = library.parse((folder / library.file_name).read_bytes())
            model.predict(blank)  # shows that the three files fit together
        except Exception as error:  # each library has errors of its own
            raise ValueError(error) from error
    return model


def _are_plain(classes: list[object] | None) -> bool:
    return all(isinstance(label, (str, int, float)) for label in classes or ())


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
