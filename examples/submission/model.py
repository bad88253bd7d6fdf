"""A submission to the lifelong AutoML challenge (AutoML3). It needs nfs-automl to be installed."""

import time

import numpy as np
import pandas as pd

from nfs_automl.integrations.lifelong import LifelongClassifier

TYPES = ("time", "continuous", "categorical", "multi_value")


class Model:
    """The challenge makes one for each data set, and gives no number of batches."""

    def __init__(self, datainfo, timeinfo):
        types = np.repeat(TYPES, datainfo["loaded_feat_types"]).tolist()
        self.classifier = LifelongClassifier(
            time_budget=float(datainfo["time_budget"]),
            column_types=dict(enumerate(types)),
            n_jobs=-1,
            random_state=0,
        )
        self._catch_up(timeinfo)  # start-up, apart from the first batch's reading, which recurs

    def fit(self, F, y, datainfo, timeinfo):
        X = _table(F)
        self._catch_up(timeinfo)
        self.classifier.partial_fit(X, np.ravel(y), classes=[0, 1])

    def predict(self, F, datainfo, timeinfo):
        X = _table(F)
        self._catch_up(timeinfo)
        return self.classifier.predict_proba(X)[:, 1]

    def _catch_up(self, timeinfo):
        """The budget is wall time since the data set's start, reading included."""
        self.classifier.spend(max(time.time() - timeinfo[1] - self.classifier.seconds_spent_, 0))


def _table(F):
    """Time, numerical, categorical and multi-value columns, named by their positions."""
    parts = [pd.DataFrame(F[kind]) for kind in ("numerical", "CAT", "MV") if np.size(F[kind])]
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1, ignore_index=True)
