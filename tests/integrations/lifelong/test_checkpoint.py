import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nfs_automl import InputError
from nfs_automl.integrations.lifelong import LifelongClassifier

DATA = Path(__file__).parent / "data"


def test_a_resumed_stream_goes_on_as_if_never_stopped(quick, make_batch, booster, tmp_path):
    def text(X, y):
        return X.set_axis(range(X.shape[1]), axis=1), np.where(y, "yes", "no")

    path, batches = tmp_path / "state", [text(*make_batch(number, 300)) for number in range(4)]
    settings = {"column_types": {3: "categorical"}, "exclude": [1], "checkpoint": path}
    model = quick(booster=booster("classification", reg_lambda=2.5), **settings)
    model.partial_fit(*batches[0]).partial_fit(*batches[1])
    resumed = LifelongClassifier.load(path)
    assert resumed.n_batches_seen_ == 2
    assert resumed.history_.seconds.sum() <= resumed.seconds_spent_ <= model.seconds_spent_
    for X, y in batches[2:]:
        np.testing.assert_array_equal(resumed.predict_proba(X), model.predict_proba(X))
        model.partial_fit(X, y), resumed.partial_fit(X, y)
    assert LifelongClassifier.load(path).n_batches_seen_ == 4


def test_a_stream_that_has_seen_one_class_resumes(quick, make_batch, tmp_path):
    X, y = make_batch(0, 50)
    quick().partial_fit(X, y > 1).save(tmp_path / "state")
    resumed = LifelongClassifier.load(tmp_path / "state")
    assert not resumed.predict(X).any()
    assert resumed.partial_fit(X, y > 0).classes_.tolist() == [False, True]


def test_format_1_still_opens_and_learns():
    """The files were written by the first release with checkpoints. Never regenerate them."""
    model = LifelongClassifier.load(DATA / "format_1.npz")
    X = pd.read_csv(DATA / "format_1.csv", parse_dates=["placed"])
    y, expected = X.pop("label"), X.pop("expected")
    assert model.features_.searched.any()
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected, atol=1e-6)
    assert model.set_params(search=False).partial_fit(X, y).history_.trained_rows.iloc[-1] == 360


def test_a_failed_save_leaves_the_last_checkpoint(quick, make_batch, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"PK")
        raise OSError("no space")

    model = quick(checkpoint=tmp_path / "state").partial_fit(*make_batch(0, 50))
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        model.partial_fit(*make_batch(1, 50))
    assert LifelongClassifier.load(*tmp_path.iterdir()).n_batches_seen_ == 1


def test_a_new_stream_does_not_overwrite_a_checkpoint(quick, make_batch, tmp_path):
    (tmp_path / "state").write_text("precious")
    with pytest.raises(InputError, match="would overwrite it"):
        quick(checkpoint=tmp_path / "state").partial_fit(*make_batch(0))


def test_damage_is_reported_or_harmless(tmp_path):
    content, path = (DATA / "format_1.npz").read_bytes(), tmp_path / "state"
    expected, refused = LifelongClassifier.load(DATA / "format_1.npz").features_, 0
    for at in range(0, len(content), len(content) // 40):
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
            path.write_bytes(damaged)
            try:
                pd.testing.assert_frame_equal(LifelongClassifier.load(path).features_, expected)
            except InputError:
                refused += 1
    assert refused > 70


@pytest.mark.parametrize("fault", ["newer", "pickled"])
def test_a_newer_format_and_a_pickle_are_refused(tmp_path, fault):
    with np.load(DATA / "format_1.npz") as saved:
        arrays = dict(saved)
    if fault == "newer":
        state = {**json.loads(arrays["state"].tobytes()), "version": 2}
        arrays["state"] = np.frombuffer(json.dumps(state).encode(), np.uint8)
    else:
        arrays["labels"] = arrays["labels"].astype(object)
    np.savez(tmp_path / "state.npz", **arrays)
    with pytest.raises(InputError, match="Upgrade" if fault == "newer" else "is damaged"):
        LifelongClassifier.load(tmp_path / "state.npz")
