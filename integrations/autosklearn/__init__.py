"""The search as a component of auto-sklearn 0.15."""

from importlib.util import find_spec

if find_spec("autosklearn") is None:
    raise ModuleNotFoundError(
        "auto-sklearn is not installed. It needs Python 3.9: in a clone of nfs-automl, run "
        '`make autosklearn`, or `pip install ".[autosklearn]"` on that Python.',
        name="autosklearn",
    )

from nfs_automl.integrations.autosklearn.ensemble import formulas
from nfs_automl.integrations.autosklearn.first_trials import features_first
from nfs_automl.integrations.autosklearn.registration import register

__all__ = ["features_first", "formulas", "register"]
