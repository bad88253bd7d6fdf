"""The models whose held-out loss measures a set of features."""

from __future__ import annotations

import lightgbm as lgb
import numpy as np
import pandas as pd
import tables
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

NAMES = ("lightgbm", "forest", "xgboost", "linear")
RECIPE = {
    "learning_rate": 0.05,
    "num_leaves": 31,
    "feature_fraction": 0.8,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "seed": 0,
    "verbose": -1,
}


def estimator(learner: str, task: str):
    """What the search is given as `estimator`: nothing for the LightGBM recipe."""
    regression = task == "regression"
    if learner == "linear":
        model = Ridge() if regression else LogisticRegression(max_iter=300)
        return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), model)
    if learner == "forest":
        kind = RandomForestRegressor if regression else RandomForestClassifier
        return kind(50, min_samples_leaf=3, max_features="sqrt", random_state=0)
    if learner == "xgboost":
        import xgboost

        kind = xgboost.XGBRegressor if regression else xgboost.XGBClassifier
        return kind(n_estimators=100, learning_rate=0.1, n_jobs=1)
    return None


def numbered(X: pd.DataFrame) -> pd.DataFrame:
    plain = tables.dates_as_numbers(X).reset_index(drop=True)
    return plain.set_axis([f"c{i}" for i in range(X.shape[1])], axis=1)


def held_out_loss(learner: str, X_train, X_test, y_train, y_test, task: str) -> float:
    """RMSE or log loss."""
    X_train, X_test, y_train = numbered(X_train), numbered(X_test), np.asarray(y_train)
    classes = 0 if task == "regression" else int(y_train.max()) + 1
    model = estimator(learner, task)
    if model is None:
        predictions = _recipe_predictions(X_train, X_test, y_train, classes)
    else:
        encode = _indicators if learner == "linear" else _codes
        model.fit(encode(X_train), y_train)
        predictions = (model.predict_proba if classes else model.predict)(encode(X_test))
    if classes:
        return log_loss(y_test, predictions, labels=range(classes))
    return np.sqrt(np.mean((predictions - y_test) ** 2))


def _codes(X: pd.DataFrame) -> np.ndarray:
    return X.assign(**{c: X[c].cat.codes for c in X.select_dtypes("category")}).to_numpy(float)


def _indicators(X: pd.DataFrame) -> np.ndarray:
    """One column for each category. A column of over 100 would overfit, and is left out."""
    crowded = [c for c in X.select_dtypes("category") if len(X[c].cat.categories) > 100]
    return pd.get_dummies(X.drop(columns=crowded)).to_numpy(float)


def _recipe_predictions(X_train, X_test, y_train, classes: int) -> np.ndarray:
    """The average of five early-stopped models."""
    objective = {"objective": "binary" if classes else "l2"}
    if classes > 2:
        objective = {"objective": "multiclass", "num_class": classes}
    folds = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=0)
    models = (
        lgb.train(
            {**RECIPE, **objective},
            lgb.Dataset(X_train.iloc[fit], y_train[fit]),
            num_boost_round=2000,
            valid_sets=[lgb.Dataset(X_train.iloc[stop], y_train[stop])],
            callbacks=[lgb.early_stopping(50, verbose=False)],
        )
        for fit, stop in folds.split(X_train, y_train)
    )
    return np.mean([model.predict(X_test, num_threads=1) for model in models], axis=0)
