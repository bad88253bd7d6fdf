import re
import runpy
import time
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_example_recovers_from_its_drift(capsys, machine):
    runpy.run_path(str(EXAMPLES / "06_lifelong.py"))
    before, during, after = map(float, re.findall(r"AUC ([\d.]+)", capsys.readouterr().out))
    assert during < min(before, after) - 0.1


@pytest.mark.parametrize("counts", [[1, 2, 2, 1], [1, 2, 0, 0], [0, 0, 2, 0]])
def test_the_submission_counts_wall_time(make_batch, counts):
    def batch(number):
        X, y = make_batch(number)
        seconds = X.placed.to_numpy().astype("datetime64[s]").astype(float)
        F = {
            "numerical": np.c_[seconds, X.x, X.z][:, : sum(counts[:2])],
            "CAT": X[["shop", "city"]].set_axis([0, 1], axis=1) if counts[2] else [],
            "MV": X[["tags"]].set_axis([0], axis=1) if counts[3] else [],
        }
        return F, y[:, None].astype(float)

    info = {"time_budget": 1000, "loaded_feat_types": counts}
    started = [time.time() - 5000, time.time() - 997]
    model = runpy.run_path(str(EXAMPLES / "submission" / "model.py"))["Model"](info, started)
    assert model.classifier.seconds_spent_ >= 997
    model.fit(*batch(0), info, started)
    F, y = batch(1)
    assert roc_auc_score(y, model.predict(F, info, started)) > 0.65
    model.fit(F, y, info, started)
    assert model.classifier.history_.trained_rows.tolist() == [500, 0]
